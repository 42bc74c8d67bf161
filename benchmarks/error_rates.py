"""How often the classifier test rejects: with nothing to find, and against the size of a planted effect.

    python benchmarks/error_rates.py null|power

`null` also permutes the labels of examples/maptask, which needs that corpus. Each study is
simulated afresh and gets the default plan, with 199 permutations.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from studies import SimulatedTask, run_classifier_test, simulate_tasks, summarize_with_error
from turnlens.extract.simulate import PLANTED
from turnlens.report.inputs import build_task_labels, extract_study
from turnlens.report.study import load_study
from turnlens.stats import Plan, anova
from turnlens.stats.coordination import compare_pseudo_dyads
from turnlens.stats.jobs import run_jobs
from turnlens.stats.plan import ALPHA, compute_minimum_exchanges
from turnlens.stats.resampling import Sample, build_sample, shuffle_labels
from turnlens.stats.scoring.cross_validation import (
    cross_validate,
    make_permuted_models,
)
from turnlens.stats.scoring.metrics import compute_mean_scores
from turnlens.stats.scoring.task_features import build_granger_matrix
from turnlens.stats.series import build_session_series

PERMUTATIONS = 199
FIRST_SEED = 1000


def score_study(f: np.ndarray, sample: Sample, seed: int) -> dict[str, Any]:
    plan = Plan(permutations=PERMUTATIONS, seed=seed)
    matrix = build_granger_matrix(f, plan)
    test = run_classifier_test(matrix, sample, plan)
    published = cross_validate(matrix, sample, "published", 0, make_permuted_models(plan), seed).values()
    return {
        "rejects": test["p"] <= ALPHA,
        **{name: test[name] for name in ("auc_gnb", "auc_lsvm", "auc")},
        "published_f1": max(compute_mean_scores([run.predictions])[0] for run in published),
    }


def detect_anova_rejections(f: np.ndarray, sample: Sample, seed: int) -> dict[str, Any]:
    """Detect whether any of the 320 features is rejected, under each correction."""
    table = anova(pd.DataFrame(f), sample.labels, sample.groups, seed)
    return {f"any_{column}": (table[column] <= ALPHA).any() for column in ("q", "p_family")}


def run_null_study(seed: int) -> list[dict[str, Any]]:
    """Run one task of a null study, alternating between the tasks so that the rows are independent."""
    task, study = list(simulate_tasks(seed, effect=0).items())[seed % 2]
    f, pairs = study.compute_f(), compare_pseudo_dyads(study.series, study.sample, Plan(seed=seed))
    rejections = detect_anova_rejections(f, study.sample, seed) | {"coordination": pairs["p"][0] <= ALPHA}
    return [{"data": f"simulated, {task}"} | score_study(f, study.sample, seed) | rejections]


def run_permuted_study(name: str, f: np.ndarray, sample: Sample, seed: int) -> list[dict[str, Any]]:
    sample = shuffle_labels(sample, np.random.default_rng(seed))
    return [{"data": name} | score_study(f, sample, seed) | detect_anova_rejections(f, sample, seed)]


def load_map_task(study_directory: Path) -> tuple[np.ndarray, dict[str, Sample]]:
    study = load_study(study_directory)
    extraction = extract_study(study)
    labels = build_task_labels(study, extraction.sessions).set_index("session")
    series = build_session_series(extraction.signals)
    series = series.select_sessions(series.sessions[series.lengths >= compute_minimum_exchanges(5)])
    labels = labels.loc[series.sessions]
    within = build_sample(labels["label"].astype(int), labels["group"])
    among = build_sample(within.groups % 2, within.groups)
    samples = {"Map Task, permuted within quads": within, "Map Task, permuted among quads": among}
    return SimulatedTask(series, within).compute_f(), samples


def run_effect_study(effect: float, seed: int) -> list[dict[str, Any]]:
    rows = []
    for task, study in simulate_tasks(seed, effect).items():
        f, get_index = study.compute_f(), study.series.signals.get_loc
        family = (
            anova(pd.DataFrame(f), study.sample.labels, seed=seed)["p_family"]
            .to_numpy()
            .reshape(8, 8, 5)
            .min(axis=2)
        )
        planted = [
            family[get_index(p.adult_signal), get_index(p.child_signal)] for p in PLANTED if p.task == task
        ]
        rejections = {"planted_pairs_found": np.mean(np.array(planted) <= ALPHA)}
        rows.append({"data": f"{task}, effect {effect}"} | score_study(f, study.sample, seed) | rejections)
    return rows


if __name__ == "__main__":
    if sys.argv[1:2] == ["null"]:
        jobs = [partial(run_null_study, FIRST_SEED + index) for index in range(400)]
        features, samples = load_map_task(Path(__file__).parents[1] / "examples" / "maptask")
        for name, sample in samples.items():
            jobs += [partial(run_permuted_study, name, features, sample, FIRST_SEED + i) for i in range(200)]
    else:
        jobs = [partial(run_effect_study, e, FIRST_SEED + i) for e in (0.25, 0.5, 0.75, 1) for i in range(50)]
    results = run_jobs("Studies", dict(enumerate(jobs)))
    table = pd.DataFrame([row for rows in results.values() for row in rows]).set_index("data").astype(float)
    print(summarize_with_error(table.sort_index().reset_index(), ["data"]).to_string())
    print(summarize_with_error(table.assign(data="all").reset_index(drop=True), ["data"]).to_string())
