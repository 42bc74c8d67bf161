"""Recomputation of an archive's results from the archive alone."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from pydantic import TypeAdapter
from scipy.special import fdtrc

from ...stats import baselines, evaluate, pool_couplings
from ...stats.coupling.design import PredictorKind
from ...stats.plan import Plan
from ...stats.resampling import compute_permutation_p
from ...stats.tables import filter_by_task, stack_tables, stack_tasks
from ..results.schema import load_schema
from .archive_reader import SupplementArchive, make_archive_error

# By archive format: the columns whose method has since changed. No earlier method is kept.
CHANGED_METHODS = {
    1: {"anova": [f"{size}_ci_{end}" for size in ("eta2", "omega2", "hedges_g") for end in ("low", "high")]}
}


class Recomputation(NamedTuple):
    """The `expected` rows of the table `name`, and in words the `source` that they were computed from."""

    name: str
    expected: pd.DataFrame
    source: str


def recompute_results(archive: SupplementArchive) -> Iterator[Recomputation]:
    """Yield every result that follows from the tables in `archive` by a method that is unchanged."""
    plan = _load_plan(archive)
    if archive.get_table_path("coupling_test"):
        yield from _check_primary_tests(archive)
        if archive.has_session_data:
            yield from _recompute_couplings(archive, plan)
    if archive.get_table_path("classifier_test"):
        recompute = _recompute_classifiers if archive.has_session_data else _check_classifier_aggregates
        yield from recompute(archive, plan)


def pivot_covariates(covariates: pd.DataFrame) -> pd.DataFrame:
    """Pivot one task's rows of `coupling_covariates` to [session, covariate]."""
    return pd.DataFrame(
        {
            name: rows.set_index("session")["value" if rows["value"].notna().any() else "level"]
            for name, rows in covariates.groupby("covariate", sort=False)
        }
    )


def _load_plan(archive: SupplementArchive) -> Plan:
    fields = archive.manifest["plan"]
    if archive.manifest["format"] == 1:
        # Format 1 permuted every feature set equally often, and ignored permuted models that did not run.
        permuted_models = [model for model in fields["permuted_models"] if model in fields["models"]]
        fields = fields | {
            "permuted_models": permuted_models,
            "secondary_permutations": fields["permutations"],
        }
    return TypeAdapter(Plan).validate_python(fields)


def _read_input(archive: SupplementArchive, name: str) -> pd.DataFrame:
    return archive.read_table(name, load_schema()[name].columns)


def _check_primary_tests(archive: SupplementArchive) -> Iterator[Recomputation]:
    tests = [
        archive.read_table(f"{test}_test", ["p", "verdict"]).assign(test=test)
        for test in ("coupling", "classifier")
        if archive.get_table_path(f"{test}_test")
    ]
    expected = _read_input(archive, "primary")[["task", "test"]].merge(pd.concat(tests), "left")
    yield Recomputation("primary", expected[["task", "p", "verdict"]], "the tables of the two tests")


def _recompute_couplings(archive: SupplementArchive, plan: Plan) -> Iterator[Recomputation]:
    names = ("coupling_test", "couplings", "coupling_samples", "coupling_covariates", "confounds")
    inputs = [_read_input(archive, name) for name in names]
    results = {}
    for name in inputs[0]["task"]:
        test, slopes, samples, covariates, confounds = (filter_by_task(table, name) for table in inputs)
        task = archive.manifest["tasks"].get(name, {})
        samples = samples[samples["stage"].eq("no_slope") | samples["stage"].isna()].set_index("session")
        covariates = pivot_covariates(covariates)
        predictor_name = task.get("predictor") or ("label" if task.get("positive") else None)
        sessions = covariates.reindex(samples.index).assign(_group=samples["group"])
        if predictor_name:
            is_numeric = test["predictor_kind"].item() == PredictorKind.NUMERIC
            sessions[predictor_name] = samples["predictor" if is_numeric else "level"]
        result = pool_couplings(
            slopes,
            sessions.reset_index(),
            predictor_name,
            covariates.columns.tolist(),
            "_group",
            plan.permutations,
            plan.seed,
            phase_contrast=task.get("phase_contrast"),
            hypotheses=task.get("hypotheses", ()),
            useful_slope=archive.manifest["settings"]["useful_slope"],
            omitted_covariates=confounds.query("test == 'coupling' and kind == 'omitted_covariate'")[
                "variable"
            ],
        )
        results[name] = {
            "coupling_test": result.test,
            "coupling_effects": result.effects,
            "hypotheses": result.hypotheses,
        }
    for name, table in stack_tasks(results).items():
        yield Recomputation(name, table, "the sessions' slopes")


def _recompute_classifiers(archive: SupplementArchive, plan: Plan) -> Iterator[Recomputation]:
    inputs = {name: _read_input(archive, name) for name in ("samples", "granger", "features")}
    if inputs["samples"].empty:
        raise make_archive_error("tables/samples.csv has no rows.")
    tasks = archive.manifest["tasks"]
    human_accuracy = {name: tasks[name]["human_accuracy"] for name in inputs["samples"]["task"].unique()}
    changed_columns = CHANGED_METHODS.get(archive.manifest["format"], {})
    for name, table in evaluate(inputs, plan, human_accuracy).items():
        yield Recomputation(name, table.drop(columns=changed_columns.get(name, [])), "the sessions' features")

    tests = inputs["granger"]
    exchange_count = tests.merge(inputs["samples"], "left", ["task", "session"])["exchanges"]
    f, lag = tests["f"].astype(float), tests["lag"]
    df2 = pd.to_numeric(exchange_count, errors="coerce") - 3 * lag - 1
    expected = tests.assign(df1=lag, df2=df2, p=fdtrc(lag, df2, f), partial_r2=f * lag / (f * lag + df2))
    yield Recomputation("granger", expected, "F and the session's length (df, p and partial R² only)")


def _check_classifier_aggregates(archive: SupplementArchive, plan: Plan) -> Iterator[Recomputation]:
    anova = _read_input(archive, "anova")
    p = fdtrc(*(anova[column].astype(float) for column in ("df1", "df2", "f")))
    yield Recomputation("anova", anova[load_schema()["anova"].key].assign(p=p), "F and df (p only)")

    tests = archive.read_table("classifier_test", ["auc", "n_positive", "n_negative"])
    null = _read_input(archive, "primary_null")
    p_values, thresholds = [], {}
    for test in tests.to_dict("records"):
        null_aucs = null.loc[null["task"] == test["task"], "auc"].to_numpy(float)
        is_tested = len(null_aucs) and pd.notna(test["auc"])
        p_values.append(float(compute_permutation_p(test["auc"], null_aucs)) if is_tested else None)
        human_accuracy = archive.manifest["tasks"][test["task"]]["human_accuracy"]
        thresholds[test["task"],] = baselines(
            test["n_positive"], test["n_negative"], human_accuracy, plan.seed
        )
    expected = tests[["task"]].assign(p=pd.Series(p_values, dtype=float))
    yield Recomputation("classifier_test", expected, "the permutations' AUCs (p only)")
    yield Recomputation("baselines", stack_tables(thresholds, ["task"]), "the class sizes")

    scores, run_key = _read_input(archive, "scores"), ["task", "features", "model", "protocol"]
    means = (
        _read_input(archive, "folds").groupby(run_key)[list(scores["metric"].unique())].mean().reset_index()
    )
    expected = means.melt(run_key, var_name="metric", value_name="estimate")
    yield Recomputation("scores", expected, "the folds' scores (estimates only)")
