"""Expected counts follow by hand from the study in conftest.py."""

import dataclasses

import pandas as pd
from turnlens.report.paper.tables import audit
from turnlens.report.paper.task_results import split_by_task


def get_cell_texts(table, panel=0):
    return [[cell.text for cell in row] for row in table.panels[panel].rows]


def test_the_flow_adds_up(results):
    table = audit.build_flow_table(split_by_task(results), 31)
    assert get_cell_texts(table, 1) == [
        ["Recruited", "31", "15 echoing, 15 plain, 1 withheld"],
        ["Left out: too short", "1", "1 withheld"],
        ["Analysed", "30", "15 echoing, 15 plain"],
    ]
    assert get_cell_texts(table, 0)[-1] == ["Analysed", "31", "15 echoing, 15 plain, 1 withheld"]


def test_gaps_and_tests_are_counted_by_class(results):
    # Of 15 x 24 answers in a class, one in each session is empty.
    assert get_cell_texts(audit.build_missing_values_table(results))[0] == [
        "child valence", "0", "0", "0", "0", "15 (4.2%)", "15 (4.2%)"
    ]  # fmt: skip
    granger = results.tables["granger"]
    session = results.tables["samples"].query("task == 'echo' and label == 0")["session"].iloc[0]
    granger = granger.assign(reason=granger["reason"].mask(granger["session"] == session, "constant series"))
    table = audit.build_test_status_table(
        dataclasses.replace(results, tables=results.tables | {"granger": granger})
    )
    # A session has 4 pairs x 2 lags.
    assert sorted(get_cell_texts(table)) == [
        ["Constant series", "0", "8 (6.7%)"],
        ["Made", "120 (100.0%)", "112 (93.3%)"],
    ]


def test_a_disagreement_and_the_quality_of_alignment_are_shown(results, render_report):
    quality = pd.DataFrame(
        [("echo", 1, "child", 12, 2, 200, 150, 0.75, -0.5), ("echo", 0, "child", 12, 0, 200, 200, 1.0, None)],
        columns=results.tables["alignment"].columns,
    )
    results = dataclasses.replace(results, tables=results.tables | {"alignment": quality})
    text = render_report(results, [("effect sizes", "pingouin", 30, float("inf"), 1e-8, False)])
    assert "**Other software gave different numbers** for effect sizes." in text
    assert "all of it agreed" not in text
    assert text.index("Do not rely on this report") < text.index("# Summary")
    assert "## Alignment" in text
    assert get_cell_texts(audit.build_alignment_table(results)) == [
        ["child", "positive", "12", "2", "200", "75.0%", "−0.50"],
        ["child", "negative", "12", "0", "200", "100.0%", "—"],
    ]
