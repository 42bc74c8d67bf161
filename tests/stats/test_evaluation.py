from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from turnlens.stats import evaluate
from turnlens.stats.scoring.task_features import build_task_features


@pytest.fixture(scope="module")
def results(small_study, small_plan):
    with joblib.parallel_config(n_jobs=1):
        return evaluate(small_study[1], small_plan)


def assert_tables_equal(first, second, ignored_columns=()):
    assert first.keys() == second.keys()
    for name in first:
        actual, expected = (
            tables[name].drop(columns=list(ignored_columns), errors="ignore") for tables in (first, second)
        )
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_a_planted_pair_is_detected(results):
    assert results["classifier_test"]["p"].item() == 1 / 40
    assert results["anova"].query("features == 'single-lag'").nlargest(1, "f")["feature"].item() == "a>a@1"
    top = results["coefficients"].query("protocol == 'nested'").iloc[0]
    assert (top["adult_signal"], top["child_signal"], top["share"]) == ("a", "a", 1)
    assert 0 < top["ci_low"] <= top["weight"] <= top["ci_high"]
    assert (results["comparisons"].query("metric == 'auc'")["ci_low"] > 0).all()


def test_scores_follow_from_the_predictions(results):
    keys = ["features", "model", "protocol"]
    by_fold = results["predictions"].groupby([*keys, "repeat", "fold"])
    expected = by_fold.apply(lambda rows: roc_auc_score(rows["label"], rows["score"])).groupby(keys).mean()
    scores = results["scores"].query("metric == 'auc'").set_index(keys).sort_index()
    assert scores["estimate"].tolist() == pytest.approx(expected.tolist())


def test_the_primary_null_takes_the_best_model_of_each_shuffle(results):
    shuffles = results["permutations"].query("features == 'single-lag' and protocol == 'nested'")
    assert set(shuffles["model"]) == {"gnb", "lsvm"}
    assert results["primary_null"]["auc"].tolist() == shuffles.groupby("permutation")["auc"].max().tolist()
    highest = results["primary_null"]["auc"].nlargest(3).tolist()
    # The 95th percentile of 39 values lies a tenth of the way from the third highest to the second.
    assert results["classifier_test"]["null_95"].item() == pytest.approx(0.9 * highest[2] + 0.1 * highest[1])


def test_p_counts_shuffles_that_do_as_well_which_is_lower_for_an_error_rate(results):
    query = "features == 'static' and model == 'gnb' and protocol == 'published'"
    scores, null = results["scores"].query(query).set_index("metric"), results["permutations"].query(query)
    for metric, sign in (("f1", 1), ("false_omission_rate", -1)):
        reached = (sign * null[metric] >= sign * scores["estimate"][metric] - 1e-12).sum()
        assert scores["p_perm"][metric] == (reached + 1) / 22
    assert results["scores"].query("model == 'dt'")["p_perm"].isna().all()


def test_published_weights_are_linear_svcs_fold_means(results, small_study):
    query = "features == 'single-lag' and model == 'lsvm' and protocol == 'published'"
    best, predictions = results["scores"].query(query).iloc[0], results["predictions"].query(query)
    chosen = results["anova"].query(f"features == 'single-lag' and p < {best['p_max']}")
    keys = ["adult_signal", "child_signal", "lag"]
    f = small_study[1]["granger"].merge(chosen[keys]).pivot(index="session", columns=keys[:2], values="f")
    balanced = "balanced" if "balanced" in best["setting"] else None
    svc = LinearSVC(C=float(best["setting"][2:].split(",")[0]), class_weight=balanced, tol=1e-9)
    trains = [predictions.query(f"fold != {fold}") for fold in range(1, 6)]
    expected = np.mean([svc.fit(scale(f.loc[t["session"]]), t["label"]).coef_[0] for t in trains], axis=0)
    actual = results["coefficients"].query("protocol == 'published'").set_index(keys[:2])["weight"]
    assert actual[f.columns].tolist() == pytest.approx(expected, abs=1e-3)


def test_two_cores_and_new_names_give_the_same_numbers(results, small_study, small_plan):
    names = {f"s{number}": f"z{99 - number}" for number in range(45)}
    renamed = {name: t.replace({"session": names, "group": names}) for name, t in small_study[1].items()}
    with joblib.parallel_config(n_jobs=2):
        assert_tables_equal(results, evaluate(renamed, small_plan), ignored_columns=["session"])


def test_a_dask_cluster_gives_the_same_numbers(results, small_study, small_plan):
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**local), joblib.parallel_config(backend="dask", n_jobs=-1):
        assert_tables_equal(results, evaluate(small_study[1], small_plan))


class InterruptingStore(dict):
    """Raises KeyboardInterrupt instead of storing the tenth result, once."""

    write_count = 0

    def __setitem__(self, key, value):
        self.write_count += 1
        if self.write_count == 10:
            raise KeyboardInterrupt
        super().__setitem__(key, value)


def test_an_interrupted_run_resumes_without_repeating_a_stored_job(results, small_study, small_plan):
    store = InterruptingStore()
    with pytest.raises(KeyboardInterrupt):
        evaluate(small_study[1], small_plan, store=store)
    assert len(store) == 9
    assert_tables_equal(results, evaluate(small_study[1], small_plan, store=store))
    assert store.write_count == len(store) + 1


def test_any_classifier_can_be_passed_and_permutations_left_out(small_study, small_plan):
    plan = replace(small_plan, models=(LogisticRegression(),), repeats=1)
    tables = evaluate(small_study[1], plan)
    primary = tables["classifier_test"].iloc[0]
    assert (primary["model"], primary["permutations"]) == ("LogisticRegression", 0)
    assert primary["auc"] > 0.9 and np.isnan(primary["p"])
    assert tables["coefficients"].empty and tables["permutations"].empty


def test_a_class_in_too_few_groups_is_rejected(small_study, small_plan):
    tables = small_study[1] | {"samples": small_study[1]["samples"].assign(group=np.arange(45) // 5)}
    with pytest.raises(ValueError, match="Task 't' needs 5 sessions of each class"):
        evaluate(tables, small_plan)


def test_log_f_transforms_the_granger_features_alone(small_study, small_plan):
    raw, logged = (
        build_task_features(small_study[1], "t", replace(small_plan, log_f=log_f)).matrices
        for log_f in (False, True)
    )
    np.testing.assert_allclose(logged["single-lag"].values, np.log(1 + raw["single-lag"].values))
    np.testing.assert_array_equal(logged["static"].values, raw["static"].values)


def test_secondary_feature_sets_get_fewer_permutations(results):
    counts = results["scores"].query("model == 'gnb'").groupby("features")["permutations"].max()
    assert counts.pop("single-lag") == 39 and set(counts) == {21}
