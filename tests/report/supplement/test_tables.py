"""Expected counts follow by hand from the study in conftest.py."""

import pytest
from turnlens.report.supplement.context import build_supplement_context


@pytest.fixture(scope="module")
def context(results):
    return build_supplement_context(results)


def list_texts(panel):
    return [[cell.text for cell in row] for row in panel.rows]


def test_exclusions_are_counted_for_each_analysis(context):
    panels = {panel.heading: dict(list_texts(panel)) for panel in context["exclusions"].panels}
    common = {"Recruited": "27", "Left out: not in the comparison": "1", "Left out: no whole exchange": "1"}
    assert panels["007: classifiers"] == common | {"Left out: too short": "1", "Analysed": "24"}
    assert panels["007: coupling model"] == common | {
        "Left out: no slope could be estimated": "1",
        "Analysed": "24",
    }
    assert "Change: classifiers" not in panels


def test_each_kind_of_task_says_which_effect_it_shows(context):
    tables = {task.name: task.build_tested_effects("adult_to_child") for task in context["listings"]}
    assert {name: [panel.heading for panel in table.panels] for name, table in tables.items()} == {
        "007": ["Difference: positive class less negative class"],
        "{=1+1}": ["Difference: positive class less negative class"],
        "examiners": ["Difference: #2 less #1", "Difference: #3 less #1", "Difference: #3 less #2"],
        "vocabulary": ["Change for one unit of vocabulary"],
        "change": ["Difference: recall less rapport"],
    }
    assert tables["007"].n_rows == 2 * 2 * 3  # adult signals, child signals, lags


def test_the_grid_marks_the_reported_score_of_each_model(context, results):
    table = context["listings"][0].build_search()
    marked = [cell.value for panel in table.panels for row in panel.rows for cell in row if cell.bold]
    reported = results.tables["scores"].query("task == '007' and protocol == 'published' and metric == 'f1'")
    assert marked == pytest.approx(reported["estimate"].tolist())


def test_the_anova_marks_the_best_lag_of_each_pair(context):
    rows = context["listings"][0].build_granger_anova().panels[0].rows
    assert len(rows) == 8
    for first, second in zip(rows[::2], rows[1::2], strict=True):
        is_first_best = first[5].value < second[5].value
        assert (first[2].bold, second[2].bold) == (is_first_best, not is_first_best)


def test_selection_has_one_row_for_each_pair(context, results):
    rows = context["listings"][0].build_selection().panels[0].rows
    selection = results.tables["selection"].query(
        "task == '007' and features == 'single-lag' and model == 'gnb'"
    )
    expected = selection.groupby(selection["feature"].str.split("@").str[0])["share"].sum()
    actual = {f"{row[0].text}>{row[1].text}": row[2].value for row in rows if row[2].value}
    assert len(selection) > len(expected)
    assert actual == pytest.approx(expected.to_dict())
