"""The one boundary between an analysis and the files under `_output/`.

Results cross it by allow-list: a setting, table or column stays local until it is named here or in
schema.yml. A table with a `session` column is published only if the study sets `share_session_data`.
"""

import importlib.metadata
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ...extract.package_files import NORM_PACKAGE_VERSIONS
from ...extract.problems import InputError, Problem, ProblemKind
from ...stats.feature_sets import Feature, index_features
from ...stats.plan import Plan
from ..pipeline.analysis import Analysis
from ..study.schema import Author, Roles, SimulationSettings, Study, TaskSettings
from .aliases import (
    build_condition_aliases,
    build_predictor_aliases,
    encode_levels,
    replace_levels,
    replace_task_values,
    select_conditions,
)
from .departures import PreregistrationComparison, compare_with_preregistration
from .schema import load_schema

SOFTWARE = ("turnlens", "numpy", "scipy", "pandas", "numba", "scikit-learn", "statsmodels", "pingouin")
NORM_SOFTWARE = ("simplemma", "onnxruntime")
# Inputs that are too long to guess, so that their hash confirms nothing to someone without the files.
_UNGUESSABLE_INPUTS = ("transcripts", "norms", "word_times", "alignments")
# Markdown escapes the hyphen.
_SESSION_CODE = re.compile(r"x*anon\\?-\d+")


@dataclass(frozen=True)
class DeidentifiedResults:
    """An analysis with sessions and groups under codes, and without any transcript text or name.

    The only free text is what the authors wrote for their readers: the title, their names, and their
    names for roles, tasks, conditions, phases and signals. `key` changes whenever the results do.
    `tables` includes the session-level tables, for code that aggregates them; see `published`.
    No count by class may include `withheld_sessions`, since it would disclose their class.
    """

    title: str
    authors: tuple[Author, ...]
    roles: Roles
    tasks: dict[str, TaskSettings]
    simulated: SimulationSettings | None
    share_session_data: bool
    useful_auc: float
    plan: Plan
    quick: bool
    settings: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    withheld_sessions: frozenset[str]
    warnings: list[str]
    input_hashes: pd.DataFrame
    versions: dict[str, str]
    key: str
    preregistration: PreregistrationComparison | None = None

    @cached_property
    def published(self) -> DeidentifiedResults:
        """Return the part of the results that templates and `_output/supplement.zip` may hold."""
        hashes = self.input_hashes
        if self.share_session_data:
            is_safe = hashes["kind"].isin(_UNGUESSABLE_INPUTS) | bool(self.simulated)
            return replace(self, input_hashes=hashes.loc[is_safe])
        schema = load_schema()
        tables = {name: table for name, table in self.tables.items() if not schema[name].is_session_level}
        for name, table in tables.items():
            self.check_shareable(name, table)
        if self.withheld_sessions:
            # Less the classifiers' class sizes, these counts would give the excluded sessions' classes.
            for name in tables.keys() & {"coupling_effects", "coupling_robustness"}:
                is_overall = tables[name]["term_kind"].isin(["mean", "predictor"])
                tables[name] = tables[name].assign(
                    session_count=tables[name]["session_count"].where(is_overall)
                )
        return replace(self, tables=tables, withheld_sessions=frozenset(), input_hashes=hashes.iloc[:0])

    @cached_property
    def features(self) -> dict[str, Feature]:
        """Return the feature that each id in a `feature` column stands for."""
        return index_features(self.settings["signals"], self.plan.max_lag)

    @cached_property
    def classifier_tasks(self) -> list[str]:
        """Return the names of the tasks whose classifiers ran."""
        return list(self.tables["classifier_test"]["task"]) if "classifier_test" in self.tables else []

    def check_shareable(self, name: str, content: pd.DataFrame | str) -> None:
        """Raise InputError if `content` has a `session` column or a session's code, unless sharing is on."""
        if self.share_session_data:
            return
        if isinstance(content, pd.DataFrame):
            has_session_rows = "session" in [*content.columns, *content.index.names]
            text = content.select_dtypes(exclude=["number", "bool"]).to_csv()
        else:
            has_session_rows, text = False, content
        codes = {code.replace("\\", "") for code in _SESSION_CODE.findall(text)}
        if has_session_rows or (codes and self.tables["sessions"]["session"].isin(codes).any()):
            raise InputError(
                Problem(
                    ProblemKind.INVALID_SETTING,
                    f"`{name}` holds data on single sessions, and `share_session_data` is `no`.",
                    "Remove them from your template or text, or set `share_session_data: yes` in study.yml.",
                )
            )


def deidentify_analysis(analysis: Analysis) -> DeidentifiedResults:
    """Replace the ids and names in `analysis` by codes, and drop everything that is not on the allow-list."""
    study, extraction = analysis.study, analysis.extraction
    sources = analysis.tables | {
        "coverage": extraction.coverage,
        "alignment": _summarize_alignment(extraction.alignment, analysis.tables.get("samples")),
    }
    tables = {
        name: _encode_sessions(sources[name].filter(list(schema.columns)), analysis.codes)
        for name, schema in load_schema().items()
        if name in sources and not schema.is_local
    }
    grouped_tables = [table for table in tables.values() if {"session", "group"} <= set(table)]
    groups = pd.concat(grouped_tables)["group"].drop_duplicates()
    group_codes = dict(zip(groups, encode_levels(groups, "G"), strict=True))
    for table in grouped_tables:
        table["group"] = table["group"].map(group_codes) if study.group else table["session"]
    covariates = tables["coupling_covariates"]
    covariates["level"] = covariates.groupby(["task", "covariate"])["level"].transform(encode_levels, "#")
    predictor_aliases = build_predictor_aliases(study, tables["coupling_samples"])
    tables = {name: replace_levels(table, predictor_aliases) for name, table in tables.items()}
    aliases = build_condition_aliases(study)
    conditions = select_conditions(sources["sessions"], study, aliases)
    tables["sessions"] = _encode_sessions(conditions, analysis.codes)
    versions = get_package_versions(*SOFTWARE)
    if study.norms is None:
        versions |= get_package_versions(*NORM_SOFTWARE) | NORM_PACKAGE_VERSIONS
    return DeidentifiedResults(
        title=study.title,
        authors=study.authors,
        roles=study.roles,
        tasks={name: replace_task_values(task, aliases) for name, task in study.tasks.items()},
        simulated=study.simulated,
        share_session_data=study.share_session_data,
        useful_auc=study.useful_auc,
        plan=analysis.plan,
        quick=analysis.quick,
        settings=_select_settings(study, list(extraction.signals["signal"].unique())),
        tables=tables,
        withheld_sessions=frozenset(analysis.codes[session] for session in analysis.withheld_sessions),
        warnings=list(analysis.warnings),
        input_hashes=extraction.input_hashes.filter(["kind", "files", "sha256"]),
        versions=versions,
        key=analysis.key,
        preregistration=compare_with_preregistration(study, len(tables["sessions"])),
    )


def get_package_versions(*packages: str) -> dict[str, str]:
    """Return the installed version of Python and of each of `packages`."""
    versions = {package: importlib.metadata.version(package) for package in packages}
    return {"python": platform.python_version()} | versions


def _encode_sessions(table: pd.DataFrame, codes: Mapping[str, str]) -> pd.DataFrame:
    """Replace session ids by `codes`, and sort by code, since the order of the ids would disclose them."""
    if "session" in table:
        table = table.assign(session=table["session"].astype(str).map(codes))
        outer_keys = list(table.columns[: list(table.columns).index("session")])
        block = table.groupby(outer_keys, sort=False, dropna=False).ngroup() if outer_keys else 0
        table = table.assign(_block=block).sort_values(["_block", "session"]).drop(columns="_block")
    # A categorical column also stores categories that none of its rows has.
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object)).reset_index(drop=True)


def _summarize_alignment(quality: pd.DataFrame | None, samples: pd.DataFrame | None) -> pd.DataFrame:
    if quality is None or samples is None:
        return pd.DataFrame(columns=list(load_schema()["alignment"].columns))
    sessions = samples.merge(quality.assign(corrected=quality["source"] == "corrected"), on="session")
    classes = sessions.groupby(["task", "label", "role"])
    totals = classes[["corrected", "turns", "placed"]].sum()
    share = totals["placed"] / totals["turns"]
    return totals.assign(sessions=classes.size(), share=share, fit=classes["fit"].mean()).reset_index()


def _select_settings(study: Study, signals: list[str]) -> dict[str, Any]:
    """Select the shareable settings. Those that quote the transcripts are reduced to whether they are set."""
    phase_source = "marker phrases" if isinstance(study.phases, dict) else "boundaries sheet"
    return {
        "signals": signals,
        "norms": "default" if study.norms is None else "own",
        "predict_norms": study.predict_norms,
        "backchannels": "default" if study.backchannels is None else "own",
        "phases": "transcripts" if study.phases is None else phase_source,
        "ignored_speakers": bool(study.speakers.ignore),
        "audio": study.audio is not None,
        "word_times": study.word_times is not None,
        "group": study.group,
        "primary_test": study.primary_test,
        "covariates": list(study.covariates),
        "turn_columns": list(study.turn_columns),
        "turn_covariates": list(study.turn_covariates),
        "question_codes": "default" if study.question_codes is None else "own",
        "useful_slope": study.useful_slope,
        "share_session_data": study.share_session_data,
    }
