"""The settings and constants that the Method section quotes. Templates know them as `method`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...extract.signals import TIMING_SIGNALS
from ...stats import plan
from ...stats.classifiers.models import C_GRID, FOREST_SIZE
from ...stats.coupling.comparison import MIN_GROUP_COUNT
from ...stats.coupling.design import MIN_GROUPS_PER_CLASS
from ...stats.coupling.slopes import LAG_COUNT
from ..results.deidentification import DeidentifiedResults
from .findings import CHANCE_AUC
from .task_results import TaskResults, describe_pair

NORM_SOURCES = {
    "warriner2013": ("valence", "arousal"),
    "whissell2009": ("pleasantness", "imageability"),
    "kuperman2012": ("age_of_acquisition",),
    "brysbaert2014": ("concreteness",),
}


@dataclass(frozen=True)
class MethodSummary:
    """What ran. Study templates use the field names, so they are stable."""

    signals: list[str]
    norms: list[str]
    timings: list[str]
    other_signals: list[str]  # from the study's `turn_columns`
    covariates: list[str]
    turn_covariates: list[str]
    primary_tests: list[str]
    norm_sources: dict[str, list[str]]  # citation key -> default norms in use
    predicted: bool  # some ratings were predicted
    pairs: int
    tests: int  # Granger tests in each session
    minimum_exchanges: int
    models: list[str]
    shuffled_models: list[str]
    fewer_repeats: dict[str, int]  # model -> repeat count, where it is below the plan's
    humans: list[TaskResults]  # tasks with a human baseline
    any_false_alarm: float  # Bonferroni bound over the tasks
    planted: dict[str, dict[str, list[str]]]  # task -> class -> simulated couplings
    alpha: float = plan.ALPHA
    chance: float = CHANCE_AUC
    folds: int = plan.FOLD_COUNT
    inner_folds: int = plan.FOLD_COUNT - 1
    p_max_grid: tuple[float, ...] = plan.P_MAX_GRID
    c_grid: tuple[float, ...] = C_GRID
    forest_size: int = FOREST_SIZE
    max_gap_share: float = plan.MAX_GAP_SHARE
    bootstrap_draws: int = plan.BOOTSTRAP_DRAWS
    anova_shuffles: int = plan.ANOVA_PERMUTATIONS
    baseline_draws: int = plan.BASELINE_DRAWS
    coupling_lags: int = LAG_COUNT
    min_coupling_size: int = MIN_GROUP_COUNT
    min_coupling_class_size: int = MIN_GROUPS_PER_CLASS


def summarize_method(results: DeidentifiedResults, tasks: Sequence[TaskResults]) -> MethodSummary:
    """Derive the Method section's values from the settings and the results tables."""
    signals, norms = results.settings["signals"], set(results.tables["coverage"]["signal"])
    scores = results.tables.get("scores", pd.DataFrame(columns=["protocol", "model", "repeats", "null_mean"]))
    nested = scores.loc[scores["protocol"] == "nested"]
    repeats = nested.groupby("model", sort=False)["repeats"].max()
    sources = {key: [name for name in names if name in signals] for key, names in NORM_SOURCES.items()}
    has_default_norms = results.settings["norms"] == "default"
    return MethodSummary(
        signals=signals,
        norms=[name for name in signals if name in norms],
        timings=[name for name in signals if name in TIMING_SIGNALS],
        other_signals=[name for name in signals if name not in {*norms, *TIMING_SIGNALS, "word_count"}],
        covariates=results.settings["covariates"],
        turn_covariates=results.settings["turn_covariates"],
        primary_tests=sorted(set(results.tables["primary"]["test"])),
        norm_sources={key: names for key, names in sources.items() if names and has_default_norms},
        predicted=bool(results.tables["coverage"]["predicted"].any()),
        pairs=len(signals) ** 2,
        tests=len(signals) ** 2 * results.plan.max_lag,
        minimum_exchanges=plan.compute_minimum_exchanges(results.plan.max_lag),
        models=list(repeats.index),
        shuffled_models=list(nested.dropna(subset="null_mean")["model"].unique()),
        fewer_repeats={str(model): count for model, count in repeats.items() if count < results.plan.repeats},
        humans=[task for task in tasks if task.spec.human_accuracy and task.has_classifier],
        any_false_alarm=min(plan.ALPHA * len(tasks), 1),
        planted={task.name: _get_planted_pairs(task) for task in tasks} if results.simulated else {},
    )


def _get_planted_pairs(task: TaskResults) -> dict[str, list[str]]:
    """Return the pairs of signals that the simulator couples in `task`, by class."""
    from ...extract.simulate import PLANTED

    pairs: dict[str, list[str]] = {}
    for planted in PLANTED:
        if planted.task == task.name and task.is_binary:
            class_name = task.positive if planted.coupled_label else task.negative
            pairs.setdefault(class_name, []).append(describe_pair(planted.adult_signal, planted.child_signal))
    return pairs
