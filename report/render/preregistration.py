"""Write a study's preregistration: the record of its settings, and the document that describes them."""

from importlib.metadata import version
from pathlib import Path

from ...extract.atomic import write_atomically, write_text
from ...extract.norms import NORMS
from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.signals import DEFAULT_SIGNALS, SIGNALS, TIMING_SIGNALS
from ...extract.turns import MAX_GAP_SECONDS
from ...stats import plan
from ...stats.coupling.comparison import MIN_GROUP_COUNT
from ...stats.coupling.design import MIN_GROUPS_PER_CLASS
from ...stats.coupling.slopes import LAG_COUNT
from ..document.assets import ASSET_DIRECTORY
from ..document.docx_styles import build_reference_document
from ..document.jinja_environment import Safe, create_environment
from ..results.departures import compare_with_preregistration, deidentify_tasks, describe_settings
from ..storage.cache import compute_fingerprint, create_cache_directory
from ..storage.outputs import OUTPUT_DIRECTORY, check_outputs, lock_study, write_outputs
from ..study import Study
from ..study.preregistration import (
    PREREGISTRATION_FILE,
    Preregistration,
    format_preregistration,
    load_preregistration,
)
from ..study.schema import QUESTION_TYPE
from ..study.string_matching import normalize_identifier, suggest_correction
from .pages import translate_template_errors
from .typesetting import typeset_pages

_PAGE = "preregistration"
_OUTPUTS = [f"{OUTPUT_DIRECTORY}/{_PAGE}.{suffix}" for suffix in ("html", "docx")]


def preregister_study(study: Study) -> tuple[list[Path], list[Problem]]:
    """Write the documents, and preregistration.yml unless it exists. Return their paths, and any warnings.

    The documents describe the record, even if study.yml has changed since. No data file is read.
    """
    directory = study.directory
    with lock_study(directory):
        check_outputs(directory, _OUTPUTS)
        recorded = load_preregistration(study)
        if recorded is None and (errors := _check_signal_names(study)):
            raise InputError(errors)
        page = build_preregistration_page(recorded or Preregistration(study, version("turnlens")))
        documents = typeset_pages(directory, {_PAGE: page})
        write_outputs(directory, {path: documents[Path(path).name] for path in _OUTPUTS})
        if recorded is None:
            write_text(directory / PREREGISTRATION_FILE, format_preregistration(study))
    paths = [*_OUTPUTS, *([] if recorded else [PREREGISTRATION_FILE])]
    return [directory / path for path in paths], _check_departures(study)


def build_preregistration_page(preregistration: Preregistration) -> str:
    """Render the Quarto page of `preregistration`, and write it with its style files under results/.pages."""
    study = preregistration.study
    environment, watermark = create_environment(study.directory), "Simulated data" if study.simulated else ""
    signals = study.signals or DEFAULT_SIGNALS
    create_cache_directory(study.results)
    with translate_template_errors(study.directory):
        head = environment.get_template("formats/head.html").render(mark=watermark)
        # Typeset pages are cached by their text, so the text must change with the styles.
        stem = ASSET_DIRECTORY / f"{_PAGE}-{compute_fingerprint(head, watermark)[:12]}"
        page = environment.get_template(f"{_PAGE}/{_PAGE}.qmd").render(
            study=deidentify_tasks(study),
            version=preregistration.version,
            settings={name: text for (task, name), text in describe_settings(study).items() if task is None},
            style_path=Safe(stem.as_posix()),
            norm_signals=[name for name in signals if _is_norm(study, name)],
            signals=signals,
            timing_signals=[name for name in signals if name in TIMING_SIGNALS],
            permuted_models=plan.Plan(
                models=study.models, permuted_models=study.permuted_models
            ).permuted_model_names,
            method={
                "alpha": plan.ALPHA,
                "fold_count": plan.FOLD_COUNT,
                "lag_count": LAG_COUNT,
                "max_gap_seconds": MAX_GAP_SECONDS,
                "max_gap_share": plan.MAX_GAP_SHARE,
                "min_exchanges": plan.compute_minimum_exchanges(study.max_lag),
                "min_group_count": MIN_GROUP_COUNT,
                "min_groups_per_class": MIN_GROUPS_PER_CLASS,
            },
        )
    write_text(study.directory / stem.with_suffix(".html"), head)
    with write_atomically(study.directory / stem.with_suffix(".docx")) as temporary_path:
        temporary_path.write_bytes(build_reference_document(watermark, None))
    write_text(study.directory / ASSET_DIRECTORY / f"{_PAGE}.qmd", page)
    return page


def _is_turn_signal(study: Study, name: str) -> bool:
    """Test whether `name` is a column of the turns, or the indicator of one of that column's codes."""
    columns = [QUESTION_TYPE, *map(normalize_identifier, study.code_columns)]
    return any(f"{name}_".startswith(f"{column}_") for column in columns)


def _is_norm(study: Study, name: str) -> bool:
    return name in NORMS or not (name in SIGNALS or _is_turn_signal(study, name))


def _check_signal_names(study: Study) -> list[Problem]:
    """Find the misspelled signals that no data could provide, before they are recorded."""
    uses = [(name, ("signals",), tuple(SIGNALS)) for name in study.signals or () if study.norms is None]
    if study.signals or study.norms is None:
        uses += [
            (name, ("tasks", task_name, "hypotheses"), study.signals or DEFAULT_SIGNALS)
            for task_name, task in study.tasks.items()
            for hypothesis in task.hypotheses
            for name in dict.fromkeys([hypothesis.adult, hypothesis.child])
        ]
    return [
        study.make_problem(
            ProblemKind.UNKNOWN_SIGNAL,
            f"`{keys[-1]}` names `{name}`, which is not one of the study's signals.",
            suggest_correction(name, choices),
            *keys,
        )
        for name, keys, choices in uses
        if name not in choices and not _is_turn_signal(study, name)
    ]


def _check_departures(study: Study) -> list[Problem]:
    comparison = compare_with_preregistration(study)
    if comparison is None or not any(comparison):
        return []
    names = [departure.setting for departure in comparison.departures]
    names += ["tasks"] if comparison.added_tasks or comparison.removed_tasks else []
    listing = ", ".join(f"`{name}`" for name in dict.fromkeys(names))
    message = (
        f"study.yml now differs from this record in {listing}. "
        "The record is never overwritten, and the documents describe it."
    )
    remedy = "Nothing, if you have registered it. Otherwise delete the file and run the command again."
    return [Problem(ProblemKind.UNUSED_INPUT, message, remedy, PREREGISTRATION_FILE, severity="warning")]
