"""The variables of the report's templates. Templates choose the wording; every value is computed here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ...stats.coupling.design import TermKind
from ...stats.plan import PRIMARY_FEATURES
from ..document.figure import Figure
from ..document.formatting import capitalize_first
from ..document.table import Table
from ..results.deidentification import DeidentifiedResults
from .coupling_findings import CouplingFindings, summarize_couplings
from .description import build_description
from .external_validation import build_external_validation
from .findings import ClassifierFindings, compare_interval, summarize_classifier
from .inline_results import build_classifier_results, build_coupling_results
from .method import summarize_method
from .plots import couplings as coupling_plots
from .plots import overview as overview_plots
from .plots import scores as score_plots
from .plots import signals as signal_plots
from .published_results import PUBLISHED_RESULTS
from .rows import Verdict
from .tables import couplings as coupling_tables
from .tables import sample as sample_tables
from .tables import scores as score_tables
from .tables import signals as signal_tables
from .task_results import WITHHELD_LABEL, DisplayTerms, TaskResults, format_condition, split_by_task

TABULATED_FEATURE_SETS = (PRIMARY_FEATURES, "static", "multi-lag")


@dataclass(frozen=True)
class TaskSection(TaskResults):
    """A task with its findings, tables and figures. One that is unavailable or not in a draft is None.

    Study templates use the field names, so they are stable.
    """

    title: str
    is_exploratory: bool  # absent from preregistration.yml, or defined otherwise there
    primary_test: Literal["coupling", "classifier"]
    verdict: Verdict  # of the primary test
    coupling: CouplingFindings
    found: ClassifierFindings | None
    shown: Mapping[str, Table | None]
    figures: Mapping[str, Figure | None]
    won: Mapping[str, score_tables.SelectedSettings | None]  # by feature set


def build_report_context(results: DeidentifiedResults) -> dict[str, Any]:
    """Build the variables that the report, the manuscript and the supplement are rendered with."""
    words, sessions = DisplayTerms.from_results(results), results.tables["sessions"]
    tasks = [_build_task_section(task, results) for task in split_by_task(results)]
    classifier_tasks = [task for task in tasks if task.found]
    tables = {"coverage": sample_tables.build_coverage_table(results.tables["coverage"], words)}
    figures = {"idea": overview_plots.build_illustration(words)}
    if binary_tasks := [task for task in tasks if task.is_binary]:
        samples = {
            task.name: task.list_sessions(task.primary_test).query("stage.isna()") for task in binary_tasks
        }
        conditions = sample_tables.count_conditions(sessions, samples, results.withheld_sessions)
        tables["conditions"] = sample_tables.build_conditions_table(conditions, samples)
        figures["outcomes"] = overview_plots.build_outcome_tree(conditions, words)
    if classifier_tasks:
        tables["baselines"] = score_tables.build_baselines_table(classifier_tasks)
    inline_results = {}
    for task in tasks:
        inline_results |= build_coupling_results(task, task.coupling)
        inline_results |= build_classifier_results(task, task.found) if task.found else {}
    return {
        "words": words,
        "tasks": tasks,
        "classifier_tasks": classifier_tasks,
        "recruited": len(sessions),
        "method": summarize_method(results, tasks),
        "description": build_description(results, tasks),
        "external": build_external_validation(tasks),
        "shown": tables,
        "figures": figures,
        "quotable": inline_results,
        "source": PUBLISHED_RESULTS,
        "withheld_label": WITHHELD_LABEL,
        "side": compare_interval,
        "condition_text": format_condition,
    }


def _build_task_section(task: TaskResults, results: DeidentifiedResults) -> TaskSection:
    primary = task.select_rows("primary").iloc[0]
    coupling = summarize_couplings(task)
    tables = _build_coupling_tables(task, coupling)
    figures = _build_coupling_figures(task, coupling, results.settings["signals"])
    findings, settings = None, {}
    if task.has_classifier:
        findings = summarize_classifier(task)
        tables |= _build_classifier_tables(task, findings)
        figures |= _build_classifier_figures(task, findings, results)
        settings = {name: score_tables.get_selected_settings(task, name) for name in TABULATED_FEATURE_SETS}
    unplanned = results.preregistration.exploratory_tasks if results.preregistration is not None else []
    is_exploratory = task.name in map(str.strip, unplanned)
    title = capitalize_first(task.name if results.tasks else f"all {task.words.session}s")
    return TaskSection(
        **vars(task),
        title=f"{title} (Exploratory)" if is_exploratory else title,
        is_exploratory=is_exploratory,
        primary_test=primary["test"],
        verdict=primary["verdict"],
        coupling=coupling,
        found=findings,
        shown=tables,
        figures=figures,
        won=settings,
    )


def _build_coupling_tables(task: TaskResults, findings: CouplingFindings) -> dict[str, Table | None]:
    build_effects_table = partial(coupling_tables.build_effects_table, task, findings)
    return {
        "couplings": build_effects_table("couplings", findings.family),
        "own_units": coupling_tables.build_own_units_table(task, findings),
        "hypotheses": coupling_tables.build_hypotheses_table(task, findings),
        "mean_couplings": build_effects_table("mean-couplings", findings.means),
        "reverse_couplings": build_effects_table("reverse-couplings", findings.reverse),
        "coupling_robustness": coupling_tables.build_robustness_table(task, findings),
    }


def _build_coupling_figures(
    task: TaskResults, findings: CouplingFindings, signals: list[str]
) -> dict[str, Figure | None]:
    build_map_figure = partial(coupling_plots.build_map_figure, task, findings, signals)
    return {
        "answer": coupling_plots.build_answer_figure(task, findings),
        "slopes": coupling_plots.build_slopes_figure(task, findings, "slopes", findings.featured),
        "coupling_map": build_map_figure("coupling-map", findings.effect_kind),
        "mean_map": build_map_figure("mean-map", TermKind.MEAN),
    }


def _build_classifier_tables(task: TaskResults, findings: ClassifierFindings) -> dict[str, Table | None]:
    return {
        **{name: score_tables.build_scores_table(task, name) for name in TABULATED_FEATURE_SETS},
        "differences": score_tables.build_comparisons_table(task),
        "confusion": score_tables.build_confusion_table(task, findings.model),
        "length": sample_tables.build_length_table(task),
        "weights": signal_tables.build_weights_table(task),
        "stability": signal_tables.build_stability_table(task, findings.model),
        "coordination": signal_tables.build_coordination_table(task),
        "checks": signal_tables.build_diagnostics_table(task),
    }


def _build_classifier_figures(
    task: TaskResults, findings: ClassifierFindings, results: DeidentifiedResults
) -> dict[str, Figure | None]:
    is_full, is_shared = not results.quick, results.share_session_data
    return {
        "shuffles": score_plots.build_permutation_figure(task, findings),
        "forest": score_plots.build_forest_figure(task),
        "pairs": signal_plots.build_anova_figure(task, findings),
        "roc": score_plots.build_roc_figure(task, findings.model) if is_full else None,
        "densities": signal_plots.build_density_figure(task, findings, is_shared) if is_full else None,
        "weights": signal_plots.build_weights_figure(task) if is_full else None,
        "robustness": score_plots.build_robustness_figure(task, findings),
    }
