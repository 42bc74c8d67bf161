"""Coverage of the intervals on rate and odds ratios, in simulated studies with no difference.

Usage: productivity.py [STUDY_COUNT] [FIRST_SEED]
Children differ in talkativeness, in their don't-know rate, in length and in their mix of questions.
"""

import sys

import numpy as np
import pandas as pd
from turnlens.stats.description.productivity import describe_productivity

CLASS_SIZES = [(8, 22), (19, 41), (50, 110)]


def simulate_answers(class_sizes: tuple[int, int], seed: int) -> pd.DataFrame:
    """Simulate answers whose outcomes depend on the child, but not on the class or the question."""
    rng = np.random.default_rng(seed)
    classes = np.repeat(["a", "b"], class_sizes)
    session = np.repeat(np.arange(len(classes)), rng.integers(8, 80, len(classes)))
    talkativeness, reluctance, open_share = rng.normal(size=(3, len(classes)))[:, session]
    mean_words = np.exp(1.5 + 0.5 * talkativeness + rng.normal(0, 0.8, len(session)))
    is_open = rng.logistic(size=len(session)) < open_share - 1
    answers = {
        "class": classes[session],
        "question_type": np.where(is_open, "invitation", "option_posing"),
        "words": rng.poisson(mean_words),
        "dont_know": rng.logistic(size=len(session)) < reluctance - 2.5,
    }
    return pd.DataFrame({"session": session, "cluster": session, "yes_no": False, **answers})


def main() -> None:
    study_count, first_seed = [*map(int, sys.argv[1:]), *(300, 1000)[len(sys.argv) - 1 :]]
    for class_sizes in CLASS_SIZES:
        p_values = []
        for seed in range(first_seed, first_seed + study_count):
            answers = simulate_answers(class_sizes, seed)
            tables = {
                "question_type": describe_productivity(answers, "question_type", "option_posing"),
                "class": describe_productivity(answers, "class", "b", ["question_type"]),
            }
            p_values.append(pd.concat({name: t.filter(like="_p").iloc[0, -2:] for name, t in tables.items()}))
        p_values = pd.DataFrame(p_values).astype(float)
        print(class_sizes, (p_values.gt(0.05).sum() / p_values.count()).round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
