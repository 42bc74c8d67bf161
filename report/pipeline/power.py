"""Estimate the power of each task's primary test, for the design and the pilot data of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.signals import DEFAULT_SIGNALS
from ...runtime.options import check_choice, check_integer
from ...stats.coupling.design import PredictorKind, parse_hypotheses
from ...stats.power_analysis import (
    DEFAULT_PAIR_COUNT,
    DEFAULT_POSITIVE_SHARE,
    DEFAULT_STUDY_COUNT,
    MAX_SIGNAL_COUNT,
    PrimaryTest,
    estimate_power,
    estimate_required_sessions,
)
from ...stats.power_population import Population, attach_pilot
from ..inputs import Extraction, TaskDesign, extract_study
from ..inputs.designs import ALL_SESSIONS, build_task_designs
from ..inputs.extraction import raise_on_errors
from ..inputs.session_table import read_session_table
from ..storage.cache import list_files
from ..storage.checkpoint_store import CheckpointStore
from ..study import Study, TaskKind, TaskSettings, load_study
from ..study.yaml_loader import STUDY_FILE
from .analysis import make_plan

TARGET_COLUMNS = {0.8: "sessions_for_80", 0.9: "sessions_for_90"}
SESSION_COUNTS = (60, 100, 160, 240)
EXCHANGE_COUNTS = (25, 50)
EFFECTS = (0.1, 0.2, 0.3)
# With a pilot, the coupling test also tries the smaller sizes, and the larger ones where it needs them.
_SMALL_SESSION_COUNTS = (20, 30, 45)
_LARGE_SESSION_COUNTS = (360, 540, 800)


@dataclass(frozen=True)
class PowerOptions:
    """The flags of `turnlens power`. None takes the value from the study, or else the default."""

    task: str | None = None
    sessions: Sequence[int] | None = None
    exchanges: Sequence[int] | None = None
    effects: Sequence[float] = EFFECTS
    pairs: int | None = None
    positive_share: float | None = None
    signals: int | None = None
    studies: int = DEFAULT_STUDY_COUNT


@dataclass(frozen=True)
class TaskPower:
    """One task's rows of power.csv. `has_sheet` says whether its sessions were read or assumed."""

    table: pd.DataFrame
    population: Population
    has_sheet: bool


def estimate_study_power(directory: Path, options: PowerOptions) -> dict[str, TaskPower]:
    """Estimate each task's power from what `directory` has: transcripts, a sheet, study.yml or nothing."""
    study = load_study(directory) if (directory / STUDY_FILE).is_file() else None
    extraction = (
        extract_study(study) if study and (study.simulated or list_files(study.transcripts)) else None
    )
    designs = extraction.designs if extraction else _read_sheet_designs(study)
    study = study or Study.model_validate({"directory": directory.resolve()})
    store, results = CheckpointStore(study.results, "power-steps"), {}
    try:
        names = list(study.tasks or [ALL_SESSIONS])
        check_choice("--task", options.task or names[0], names)
        for name in [options.task] if options.task else names:
            task, design = study.tasks.get(name), designs.get(name)
            population = _describe_design(design) if design else _assume_design(study, task)
            population = _apply_options(population, study, task, extraction, options)
            if extraction and design:
                population = attach_pilot(
                    population, extraction.signals, design.phases, extraction.turn_covariates
                )
            table = _estimate_task_power(population, study, options, store)
            results[name] = TaskPower(table.assign(task=name), population, design is not None)
    except ValueError as error:
        raise InputError(
            Problem(ProblemKind.INVALID_SETTING, str(error), "See `turnlens power --help`.")
        ) from error
    store.drop_unused()
    return results


def _read_sheet_designs(study: Study | None) -> dict[str, TaskDesign]:
    """Build the designs from the sessions sheet alone, as if each session had every phase."""
    if study is None or not study.tasks:
        return {}
    sheet, problems = read_session_table(study)
    if sheet is None:
        return {}
    phases = [phase for task in study.tasks.values() for phase in task.phase_contrast or task.phases or [""]]
    turns = pd.DataFrame(product(sheet["session"], phases, [1]), columns=["session", "phase", "exchange"])
    designs, design_problems = build_task_designs(study, sheet, turns)
    raise_on_errors(problems + design_problems)
    return designs


def _describe_design(design: TaskDesign) -> Population:
    return Population(
        design.sessions, (), design.predictor, design.covariates, design.group, design.phase_contrast
    )


def _assume_design(study: Study, task: TaskSettings | None) -> Population:
    """Assume two classes, three equal classes for a `categorical` predictor, or else a normal predictor."""
    if task is None or task.kind is TaskKind.BINARY:
        values = np.arange(round(1 / DEFAULT_POSITIVE_SHARE)) == 0
    elif task.predictor in study.categorical:
        values = np.array(["first", "second", "third"])
    else:
        values = ndtri(np.linspace(0.025, 0.975, 20))
    sessions = pd.DataFrame({"session": range(len(values)), "predictor": values})
    phase_contrast = task.phase_contrast if task else None
    return Population(sessions, (), None if phase_contrast else "predictor", phase_contrast=phase_contrast)


def _apply_options(
    population: Population,
    study: Study,
    task: TaskSettings | None,
    extraction: Extraction | None,
    options: PowerOptions,
) -> Population:
    """Set the signals, hypotheses and class balance. The signals that hypotheses name come first."""
    hypotheses = tuple(parse_hypotheses(task.hypotheses if task else ()))
    named = dict.fromkeys(signal for hypothesis in hypotheses for signal in hypothesis[:2])
    available = extraction.signals["signal"].unique() if extraction else study.signals or DEFAULT_SIGNALS
    signals = list(named | dict.fromkeys(available))
    if options.signals is not None:
        check_integer(
            "--signals", options.signals, len(named) or 1, len(signals) if extraction else MAX_SIGNAL_COUNT
        )
        signals = [*signals, *map(str, range(options.signals))][: options.signals]
    if named and _choose_test(population, study) == "coupling":
        signals = list(named)  # No other signal enters the test.
    positive_share = options.positive_share if population.design.kind is PredictorKind.BINARY else None
    return replace(population, signals=tuple(signals), hypotheses=hypotheses, positive_share=positive_share)


def _choose_test(population: Population, study: Study) -> PrimaryTest:
    """Return the study's primary test, except that classifiers run for a Boolean predictor only."""
    is_boolean = population.predictor and population.sessions[population.predictor].dtype == bool
    return study.primary_test if is_boolean else "coupling"


def _estimate_task_power(
    population: Population, study: Study, options: PowerOptions, store: CheckpointStore
) -> pd.DataFrame:
    test = _choose_test(population, study)
    is_adaptive = population.pilot is not None and test == "coupling" and not options.sessions
    own_counts = [study.planned_sample_size, population.pilot and len(population.sessions)]
    session_counts = options.sessions or [
        *SESSION_COUNTS,
        *(_SMALL_SESSION_COUNTS if is_adaptive else ()),
        *(count for count in own_counts if count and count <= _LARGE_SESSION_COUNTS[-1]),
    ]
    default_exchange_counts = [None] if population.pilot else EXCHANGE_COUNTS
    estimate = partial(
        estimate_power,
        population,
        exchange_counts=sorted(set(options.exchanges)) if options.exchanges else default_exchange_counts,
        pair_count=options.pairs
        or len(population.hypotheses)
        or min(DEFAULT_PAIR_COUNT, len(population.signals)),
        study_count=options.studies,
        test=test,
        plan=make_plan(study),
        store=store,
    )
    table = _add_required_sessions(
        estimate(sorted(set(session_counts)), effects=sorted(set(options.effects)))
    )
    weak_effects = (
        table.loc[table[TARGET_COLUMNS[0.9]].isna() & (table["effect"] > 0), "effect"].unique().tolist()
    )
    larger_counts = [count for count in _LARGE_SESSION_COUNTS if count > max(session_counts)]
    if is_adaptive and weak_effects and larger_counts:
        table = pd.concat([table, estimate(larger_counts, effects=weak_effects)], ignore_index=True)
    return _add_required_sessions(table)


def _add_required_sessions(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    for (target, column), (_, curve) in product(
        TARGET_COLUMNS.items(), table.groupby(["effect", "exchanges"])
    ):
        table.loc[curve.index, column] = estimate_required_sessions(curve, target)
    return table.astype(dict.fromkeys(TARGET_COLUMNS.values(), "Int64"))
