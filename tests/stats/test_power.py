from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from turnlens.stats import Plan, power
from turnlens.stats.coupling import Hypothesis
from turnlens.stats.coupling.simulation import fit_forward_blocks, simulate_exchanges, tabulate_exchanges
from turnlens.stats.power_analysis import estimate_power, estimate_required_sessions
from turnlens.stats.power_population import (
    Population,
    attach_pilot,
    draw_exchanges,
    draw_sessions,
    plant_effect,
    restore_mean_slopes,
)

SIGNALS = ("signal_1", "signal_2")
HYPOTHESIS = Hypothesis("signal_1", "signal_2", "negative")


def make_pilot_population(slopes, length=30, empty_share=0.0, **design):
    """Attach a pilot in which each signal has `slopes` on its counterpart. A quarter is labelled True."""
    rng, count = np.random.default_rng(0), len(slopes)
    exchanges = simulate_exchanges(np.full(count, length), slopes[:, None, None] * np.eye(2), rng.normal)
    exchanges.series.values[1][:, rng.random(count * length) < empty_share] = np.nan
    sessions = pd.DataFrame({"session": range(count), "family": np.arange(count) // 2})
    population = Population(
        sessions.assign(label=sessions["session"] < count / 4), SIGNALS, "label", **design
    )
    return attach_pilot(population, tabulate_exchanges(exchanges))


def test_a_planted_slope_replaces_the_pilots_own_and_keeps_its_empty_turns():
    population, rng = make_pilot_population(np.full(40, 0.5), 60, 0.3), np.random.default_rng(1)
    rows, groups = draw_sessions(population, 400, rng)
    exchanges = draw_exchanges(population, rows, None, rng)
    plant_effect(population, exchanges, 0.3 * population.effect_weights[rows], groups, [HYPOTHESIS], rng)
    slopes, labels = fit_forward_blocks(exchanges)[0].slopes[0], rows < 10
    assert slopes[:, labels].mean(axis=1) == pytest.approx([0, -0.3, 0, 0], abs=0.05)
    assert slopes[:, ~labels].mean(axis=1) == pytest.approx([0, 0, 0, 0], abs=0.05)
    assert np.isnan(exchanges.series.values[1]).mean() == pytest.approx(0.3, abs=0.02)
    assert set(draw_exchanges(population, rows, 150, rng).series.lengths) == {150}


def test_the_pilots_mean_slope_is_restored_in_the_planted_pair_only():
    population, rng = make_pilot_population(np.full(40, 0.5), 60), np.random.default_rng(1)
    exchanges = draw_exchanges(population, draw_sessions(population, 400, rng)[0], None, rng)
    restore_mean_slopes(population, exchanges, [Hypothesis("signal_2", "signal_2")])
    expected = [0, 0, 0, 0.5 / np.hypot(0.5, 1)]  # the slope on the standard scale
    assert fit_forward_blocks(exchanges)[0].slopes[0].mean(axis=1) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("share", "expected"), [(None, [10, 20]), (0.5, [20, 40])])
def test_every_leading_part_of_a_draw_keeps_the_class_balance_in_whole_groups(share, expected):
    population = make_pilot_population(np.zeros(16), group="family", positive_share=share)
    rows, groups = draw_sessions(population, 80, np.random.default_rng(0))
    assert [(rows[:count] < 4).sum() for count in (40, 80)] == expected
    assert groups.tolist() == (np.arange(80) // 2).tolist() and (rows[::2] + 1 == rows[1::2]).all()


@pytest.mark.parametrize(("repeat_count", "expected"), [(1, [0.2, 0]), (2, [0, 0.2])])
def test_the_pilot_shows_whether_slopes_vary_by_session_or_by_group(repeat_count, expected):
    slopes = np.random.default_rng(1).normal(0, 0.2, 200 // repeat_count).repeat(repeat_count)
    pilot = make_pilot_population(slopes, 100, group="family").pilot
    assert [pilot.session_slope_sd, pilot.group_slope_sd] == pytest.approx(expected, abs=0.07)


def test_power_for_one_hypothesis_matches_the_normal_approximation():
    population = make_pilot_population(np.zeros(80), empty_share=0.4, hypotheses=(HYPOTHESIS,))
    population = replace(population, pilot=replace(population.pilot, session_slope_sd=0, group_slope_sd=0))
    table = estimate_power(population, [80], [None], [0.15], 1, 200, "coupling", Plan())
    standard_error = np.sqrt((1 / 20 + 1 / 60) / (30 * 0.6 - 4))
    assert table["power"].item() == pytest.approx(norm.cdf(0.15 / standard_error - 2), abs=0.11)


@pytest.mark.parametrize("test", ["classifier", "coupling"])
def test_power_runs_from_chance_to_certainty(test):
    plan = Plan(max_lag=2, repeats=2)
    table = power([45], [30], [0, 0.7], signals=3, studies=20, plan=plan, primary_test=test)
    assert table["power"][0] <= 0.2 and table["power"][1] == 1


def test_the_classifier_has_no_power_if_the_pilots_sessions_are_too_short_for_it():
    population = replace(make_pilot_population(np.zeros(20), length=15), positive_share=0.5)
    shares = [
        estimate_power(population, [60], [None], [0.7], 2, 3, test, Plan())["power"].item()
        for test in ("classifier", "coupling")
    ]
    assert shares == [0, 1]


def test_the_required_size_inverts_a_known_power_curve():
    sizes = np.array([25, 100, 225])
    curve = pd.DataFrame(
        {"sessions": sizes, "power": norm.cdf(0.25 * np.sqrt(sizes) - 1.96), "studies": 1000}
    )
    assert estimate_required_sessions(curve, 0.8) == 126  # ((1.96 + 0.8416) / 0.25)² = 125.6
    assert estimate_required_sessions(curve, 0.1) == 25
    assert np.isnan(estimate_required_sessions(curve, 0.99))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exchanges": [20]}, "at least 21 exchanges"),
        ({"sessions": [12]}, "5 sessions in each class"),
        ({"sessions": 60}, "`sessions` must be a list"),
        ({"sessions": [10**9]}, "at most 50,000,000"),
        ({"effects": [1]}, "below 1"),
        ({"pairs": 9}, "from 1 to 8 coupled pairs"),
        ({"positive_share": 1}, "`positive_share`"),
        ({"primary_test": "granger"}, "`primary_test` must be one of"),
    ],
)
def test_an_impossible_design_says_what_it_needs(options, message):
    with pytest.raises(ValueError, match=message):
        power(**{"sessions": [60], "exchanges": [30], "effects": [0.2]} | options)
