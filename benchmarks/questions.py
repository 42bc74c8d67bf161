"""Agreement of `classify_questions` with the coders of the Switchboard Dialogue Act Corpus, and its speed.

Usage: questions.py UTTERANCES.csv [--development]
Calls with an even number were used to develop the rules. By default, only the odd ones are scored.
"""

import sys
import time

import pandas as pd
from sklearn.metrics import cohen_kappa_score
from turnlens.extract.questions import classify_questions

TYPE_BY_ACT = {
    **dict.fromkeys(["qw", "qo", "qw^d"], "wh"),
    **dict.fromkeys(["qy", "qy^d", "^g", "qr", "qrr"], "option_posing"),
    **dict.fromkeys(["sd", "sv"], "non_question"),
}


def sample_utterances(path: str, is_development: bool) -> pd.DataFrame:
    """Return every question of half the calls, with statements sampled to a third of the items."""
    utterances = pd.read_csv(path, keep_default_na=False)
    utterances = utterances.assign(expected=utterances["act"].map(TYPE_BY_ACT)).dropna(subset="expected")
    utterances = utterances.loc[(utterances["session"] % 2 == 0) == is_development]
    is_question = utterances["expected"] != "non_question"
    statements = utterances.loc[~is_question].sample(int(is_question.sum()) // 2, random_state=1)
    return pd.concat([utterances.loc[is_question], statements], ignore_index=True)


def main() -> None:
    utterances = sample_utterances(sys.argv[1], "--development" in sys.argv)
    texts, expected = utterances["text"], utterances["expected"]
    variants = {
        "as transcribed": texts,
        "without question marks": texts.str.replace("?", "."),
        "without punctuation": texts.str.replace(r"[?.,!]", "", regex=True).str.lower(),
    }
    for name, variant in variants.items():
        start = time.process_time()
        actual = pd.Series(classify_questions(variant), name="actual")
        rate = len(variant) / (time.process_time() - start)
        print(f"\n{name}: kappa {cohen_kappa_score(expected, actual):.3f}, n {len(actual)}, {rate:,.0f}/s")
        print(pd.crosstab(expected, actual))
        print("Errors by act:", utterances.loc[actual != expected, "act"].value_counts().to_dict())


if __name__ == "__main__":
    main()
