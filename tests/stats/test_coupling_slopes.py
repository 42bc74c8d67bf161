"""The first stage, and `compare_couplings` from signals."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import norm
from turnlens.stats import compare_couplings, estimate_session_slopes
from turnlens.stats.coupling.design import build_design
from turnlens.stats.coupling.exchanges import build_exchanges, compute_normal_scores, standardize_linearly
from turnlens.stats.coupling.simulation import fit_forward_blocks, run_primary_test, simulate_coupled_signals

FIRST_PAIR = "direction == 'adult_to_child' and adult_signal == child_signal == 'signal_1' and lag == 1"


@pytest.fixture
def study():
    return simulate_coupled_signals(session_count=36, signal_count=2, slope=0.5)


def add_phases(signals, boundary=20):
    return signals.assign(phase=np.where(signals["exchange"] <= boundary, "rapport", "recall"))


@pytest.mark.parametrize("lag", [1, 2, 3])
@pytest.mark.parametrize("direction", ["adult_to_child", "child_to_adult"])
def test_a_slope_and_its_error_match_statsmodels(direction, lag):
    rng = np.random.default_rng(lag)
    signals = add_phases(simulate_coupled_signals(1, 2, 0.5, exchange_count=80)[0], 30)
    signals.loc[rng.random(len(signals)) < 0.15, ["value", "rated_words"]] = 0
    signals.loc[signals["exchange"] == 50, ["session", "rated_words"]] = 1, 0  # leaves a gap in session 0
    covariates = pd.DataFrame({"session": 0, "exchange": range(1, 81), "kind": rng.choice(list("xyz"), 80)})
    slopes = estimate_session_slopes(signals, turn_covariates=covariates)
    actual = slopes.query("direction == @direction and lag == @lag and adult_signal < child_signal").iloc[0]

    data = covariates.set_index("exchange").assign(trend=range(80), phase=np.arange(80) >= 30)
    for role, signal in (("adult", "signal_1"), ("child", "signal_2")):
        values = signals.query(f"role == '{role}' and signal == '{signal}' and rated_words > 0").set_index(
            "exchange"
        )
        scores = pd.Series(norm.ppf((values["value"].rank() - 0.5) / len(values)), values.index)
        data[role] = (scores - scores.groupby(values["phase"]).transform("mean")) / scores.std(ddof=0)
    x, y = (
        (data["adult"], data["child"])
        if direction == "adult_to_child"
        else (data["child"].shift(), data["adult"])
    )
    if direction == "child_to_adult":
        data["kind"] = data["kind"].drop(50).reindex(data.index).shift().fillna(data["kind"])
    controls = {f"y{k}": y.shift(k).fillna(0) for k in range(1, lag + 1)}
    controls |= {f"x{k}": x.shift(k).fillna(0) for k in range(lag - 1)} | {"gap": y.shift().isna()}
    data = data.assign(y=y, x=x.shift(lag - 1), **controls)
    expected = smf.ols(f"y ~ x + trend + phase + kind + {' + '.join(controls)}", data).fit()
    assert actual["slope"] == pytest.approx(expected.params["x"])
    assert actual["standard_error"] == pytest.approx(expected.bse["x"])
    assert actual["exchange_count"] == expected.nobs


def test_the_planted_difference_is_found_with_its_sign_and_direction(study):
    result = compare_couplings(*study, "label")
    significant = result.effects.query("term == 'difference' and p_family <= 0.05")
    assert result.verdict == "clear" and len(significant) == len(significant.query(FIRST_PAIR)) == 1
    estimates = result.effects.query(FIRST_PAIR).set_index("term")["estimate"]
    assert estimates[["False", "True"]].tolist() == pytest.approx([0, 0.5], abs=0.08)
    assert estimates["difference"] == pytest.approx(estimates["True"] - estimates["False"])


def test_rescaling_a_signal_changes_only_its_own_units(study):
    signals, sessions = study
    rescaled = signals.assign(value=signals["value"] * np.where(signals["role"] == "child", 300, 2) + 7)
    before, after = (compare_couplings(table, sessions, "label").effects for table in (signals, rescaled))
    pd.testing.assert_frame_equal(before.filter(regex="^(?!raw_)"), after.filter(regex="^(?!raw_)"))
    factors = np.where(before["direction"] == "adult_to_child", 150, 1 / 150)
    pd.testing.assert_frame_equal(before.filter(like="raw_").mul(factors, axis=0), after.filter(like="raw_"))


def test_the_raw_estimate_is_the_slope_in_own_units_of_a_skewed_signal_with_an_outlier():
    signals, sessions = simulate_coupled_signals(100, 1)
    adult, noise = signals["value"].to_numpy().reshape(-1, 2).T
    signals["value"] = np.column_stack([adult, 0.3 * adult + np.exp(noise)]).ravel()
    signals.loc[1, "value"] = 10_000
    row = compare_couplings(signals, sessions, None).effects.query(FIRST_PAIR).iloc[0]
    assert 0.15 < row["raw_ci_low"] < 0.3 < row["raw_ci_high"] < 0.45


def test_normal_scores_keep_ties_and_give_an_indicator_its_own_unit():
    indicator = np.arange(100) < 2
    values = np.array(
        [[indicator, np.full(100, 3.0), np.where(indicator, 0.1 + 0.2, 0.3), np.full(100, np.nan)]]
    )
    scores = compute_normal_scores(values)
    assert scores[0, 0] == pytest.approx((indicator - 0.02) / 0.14)
    assert standardize_linearly(values, scores)[2][0, 0] == pytest.approx(0.14)
    assert np.isnan(scores[0, 1:]).all()


def test_an_empty_turn_is_missing_whatever_its_value(study):
    signals = study[0]
    is_empty = np.random.default_rng(0).random(len(signals)) < 0.3
    marked = signals.assign(rated_words=1 - is_empty, value=signals["value"].mask(is_empty, 99))
    missing = signals.drop(columns="rated_words").assign(value=signals["value"].mask(is_empty))
    pd.testing.assert_frame_equal(estimate_session_slopes(marked), estimate_session_slopes(missing))


def test_five_exchanges_give_a_slope_even_in_five_phases_and_four_give_none(study):
    signals = study[0].query("exchange <= 4 + session % 2").assign(phase=lambda rows: rows["exchange"])
    assert estimate_session_slopes(signals).query(FIRST_PAIR)["session"].tolist() == list(range(1, 36, 2))


def test_short_sessions_get_no_slope_from_a_level_that_both_speakers_share_with_the_phase():
    signals, sessions = simulate_coupled_signals(200, 1, exchange_count=7)
    signals = signals.assign(
        phase=signals["exchange"] % 4, value=signals["value"] + 3 * (signals["exchange"] % 2)
    )
    assert compare_couplings(signals, sessions, None).effects.query(FIRST_PAIR)["estimate"].abs().item() < 0.1


@pytest.mark.parametrize("encode", [np.asarray, lambda values: values.astype(str)])
def test_a_turn_covariate_removes_the_coupling_that_it_causes(encode):
    signals, sessions = simulate_coupled_signals(30, 1)
    covariates = signals[["session", "exchange"]].drop_duplicates()
    kinds = np.random.default_rng(0).integers(2, size=len(covariates))
    signals["value"] += 1.5 * np.repeat(kinds, 2)
    assert compare_couplings(signals, sessions, None).p == 0.001
    assert (
        compare_couplings(signals, sessions, None, turn_covariates=covariates.assign(kind=encode(kinds))).p
        > 0.05
    )


def test_a_phase_contrast_is_the_second_phase_less_the_first():
    signals, sessions = simulate_coupled_signals(30, 2)
    signals = add_phases(signals)
    adult, child = (
        signals.eval(f"role == '{role}' and signal == 'signal_1' and phase == 'recall'")
        for role in ("adult", "child")
    )
    signals.loc[child, "value"] -= 0.6 * signals.loc[adult, "value"].to_numpy()
    result = compare_couplings(signals, sessions, None, phase_contrast=["rapport", "recall"])
    estimates = result.effects.query(FIRST_PAIR).set_index("term")["estimate"]
    assert result.verdict == "clear"
    assert estimates[["rapport", "recall"]].tolist() == pytest.approx([0, -0.55], abs=0.12)
    assert estimates["difference"] == pytest.approx(estimates["recall"] - estimates["rapport"])
    rapport = estimate_session_slopes(signals, phases=["rapport"])
    assert rapport["slope"].tolist() == result.couplings.query("phase == 'rapport'")["slope"].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_untidy_studies_give_finite_results_or_a_cause(seed):
    rng = np.random.default_rng(seed)
    signals, sessions = simulate_coupled_signals(24, 3, 0.3, exchange_count=20, seed=seed)
    signals = signals.loc[signals["exchange"] <= rng.integers(0, 2 + 2 * seed, 24)[signals["session"]]]
    signals = signals.loc[rng.random(len(signals)) < 0.95].sample(frac=1, random_state=seed)
    values = signals["value"].where(signals["signal"] != "signal_2", signals["value"] > 1).astype(float)
    values = values.mask(
        (signals["signal"] == "signal_3") & (signals["role"] == "child"), [0, np.nan, np.inf][seed % 3]
    )
    sessions["site"] = rng.choice(list("wxyz"), 24, p=[0.5, 0.3, 0.15, 0.05])
    result = compare_couplings(signals.assign(value=values), sessions, "label", ["site"], resample_count=39)
    assert np.isfinite(result.effects[["estimate", "ci_low", "ci_high", "p"]]).all(axis=None)
    assert "signal_3" not in set(result.couplings["child_signal"])
    assert result.test["cause"].notna().item() == np.isnan(result.p)


@pytest.mark.filterwarnings("error")
def test_no_exchanges_and_perfect_echoes_do_not_fail(study):
    signals, sessions = study
    assert compare_couplings(signals[:0], sessions, "label").test["cause"][0] == "no_slopes"
    assert compare_couplings(signals.query("role == 'adult'"), sessions, "label").verdict == "untested"
    echoes = signals.assign(
        value=signals.groupby(["session", "exchange", "signal"])["value"].transform("first")
    )
    result = compare_couplings(echoes, sessions, "label")
    assert result.couplings.query(FIRST_PAIR)["slope"].to_numpy() == pytest.approx(1)
    assert result.verdict != "clear"


def test_the_route_of_simulations_gives_the_same_p():
    signals, sessions = simulate_coupled_signals(30, 3, 0.1)
    exchanges = build_exchanges(signals)
    blocks = fit_forward_blocks(exchanges.replace_values(compute_normal_scores(exchanges.series.values)))
    p = run_primary_test(blocks, build_design(sessions, "label"), [], 999, 1)[1]
    assert p == pytest.approx(compare_couplings(signals, sessions, "label").p)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"phases": "all"}, "`phases` must be a list"),
        ({"phases": ["recall"]}, r"phases of `signals` are \['all'\]"),
        ({"phase_contrast": ["all", "all"]}, "two different phases"),
        ({"phase_contrast": ["all", "recall"]}, "`phase_contrast` must be one of 'all'"),
        ({"hypotheses": [("signal_1", "valence")]}, "'signal_2'; got 'valence'"),
        ({"turn_covariates": ["kind"]}, "`turn_covariates` must be a DataFrame"),
        ({"turn_covariates": pd.DataFrame({"session": [99], "exchange": [1]})}, "No session and exchange"),
    ],
)
def test_an_invalid_option_is_named(study, options, message):
    with pytest.raises(ValueError, match=message):
        compare_couplings(*study, None, **options)


def test_session_ids_that_match_no_signals_are_an_error(study):
    with pytest.raises(ValueError, match="such as '0'.* first is 0"):
        compare_couplings(study[0], study[1].astype({"session": str}), "label")
