import pytest
from turnlens.stats import baselines

COLUMNS = ["f1", "accuracy", "precision", "false_omission_rate"]


@pytest.mark.parametrize(
    ("positives", "baseline", "published"),
    [
        (32, "sigma", [0.462, 0.653, 0.482, 0.257]),
        (36, "sigma", [0.475, 0.633, 0.493, 0.277]),
        (36, "h0", [0.448, 0.542, 0.388, 0.312]),
        (36, "h1", [0.505, 0.591, 0.440, 0.264]),
        (36, "h2", [0.561, 0.639, 0.494, 0.217]),
    ],
)
def test_gives_table_2_of_durante_et_al(positives, baseline, published):
    values = baselines(positives, 66).set_index(["baseline", "metric"])["value"][baseline]
    assert values[COLUMNS].tolist() == pytest.approx(published, abs=0.015)


def test_human_rates_are_a_setting():
    h0 = baselines(50, 50, (0.9, 0.4)).query("baseline == 'h0'").set_index("metric")["value"]
    rates = h0[["positive_accuracy", "negative_accuracy", "auc"]].tolist()
    assert rates == pytest.approx([0.9, 0.4, 0.65], abs=0.005)
    assert set(baselines(50, 50, None)["baseline"]) == {"sigma"}


def test_a_class_too_small_for_the_folds_is_rejected():
    with pytest.raises(ValueError, match="`n_positive` must be an integer of at least 5; got 4"):
        baselines(4, 50)
