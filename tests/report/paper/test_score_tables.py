import dataclasses

import pandas as pd
import pytest
from turnlens.report.paper.tables.scores import build_confusion_table, build_scores_table, get_stars
from turnlens.report.paper.tables.signals import build_stability_table
from turnlens.report.paper.task_results import split_by_task

# Table 2 of Durante et al., for the truth-telling task.
BASELINES = pd.DataFrame(
    [
        ("sigma", "f1", 0.475),
        ("h2", "f1", 0.561),
        ("sigma", "false_omission_rate", 0.277),
        ("h2", "false_omission_rate", 0.217),
        ("sigma", "auc", 0.6),
    ],
    columns=["baseline", "metric", "value"],
)


@pytest.mark.parametrize(
    ("metric", "value", "expected"),
    [  # The stars in their Table 3
        ("f1", 0.324, ""),
        ("f1", 0.540, "*"),
        ("f1", 0.640, "**"),
        ("false_omission_rate", 0.328, ""),
        ("false_omission_rate", 0.268, "*"),
        ("false_omission_rate", 0.165, "**"),
        ("false_omission_rate", float("nan"), ""),
        ("auc", 0.9, ""),
    ],
)
def test_stars_are_the_source_papers(metric, value, expected):
    assert get_stars(metric, value, BASELINES) == expected


def test_bold_is_each_columns_best_and_for_an_error_rate_its_lowest(results):
    table = build_scores_table(split_by_task(results)[1], "static")
    for panel in table.panels:
        for index, column in list(enumerate(table.columns))[1:-1]:
            cells = [row[index] for row in panel.rows if row[index].text != "—"]
            best = (min if column.label == "FOR" else max)(float(cell.text) for cell in cells)
            assert [cell.bold for cell in cells] == [float(cell.text) == best for cell in cells]


def test_a_published_score_stands_beside_its_shuffled_mean_and_a_nested_one_beside_its_interval(results):
    task = split_by_task(results)[1]
    nested, published = (panel.rows[0][3] for panel in build_scores_table(task, "single-lag").panels)
    filters = {"features": "single-lag", "model": "gnb"}
    shuffled = task.select_rows("permutations", protocol="published", **filters)["f1"].mean()
    score = task.select_rows("scores", protocol="nested", metric="f1", **filters).iloc[0]
    assert published.detail == f"({shuffled:.3f})".replace("0.", ".")
    assert nested.detail == f"[{score.ci_low:.3f}, {score.ci_high:.3f}]".replace("0.", ".")
    assert nested.stars == ""


def test_confusion_counts_are_the_predictions(results):
    task = split_by_task(results)[1]
    predictions = task.select_rows("predictions", features="single-lag", protocol="nested", model="gnb")
    miss_count = len(predictions.query("label == 1 and predicted == 0"))
    positive, _ = build_confusion_table(task, "gnb").panels[0].rows
    assert [cell.text for cell in positive] == ["coin = heads", str(16 - miss_count), str(miss_count), "16"]


def test_the_stability_table_has_one_row_for_each_pair(results):
    """One pair is split between two lags, and the pair that differs most is never selected."""
    shares = {"arousal>arousal@1": 0.4, "arousal>arousal@2": 0.4, "arousal>valence@1": 0.6}
    selection = pd.DataFrame(shares.items(), columns=["feature", "share"])
    selection = selection.assign(task="echo", features="single-lag", model="gnb")
    [task, _] = split_by_task(dataclasses.replace(results, tables=results.tables | {"selection": selection}))
    assert [(row[0].text, row[1].text) for row in build_stability_table(task, "gnb").panels[0].rows][:2] == [
        ("Arousal → arousal", "80%"),
        ("Arousal → valence", "60%"),
    ]
    strongest = task.select_rows("anova", features="single-lag").sort_values("p").iloc[0]
    labels = [row[0].text.lower() for row in build_stability_table(task, "gnb").panels[0].rows]
    assert f"{strongest.adult_signal} → {strongest.child_signal}" in labels
    assert len(set(labels)) == len(labels)
