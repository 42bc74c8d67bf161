import dataclasses
import pickle

import pandas as pd
import pytest
from turnlens.extract.problems import InputError
from turnlens.report.document.assets import Assets
from turnlens.report.document.figure import Figure
from turnlens.report.document.table import Table
from turnlens.report.results.deidentification import deidentify_analysis
from turnlens.report.study import TaskSettings

SECRETS = """zebedee ottoline barnaby quillon mmhmzz gribble pupil fothergill wyvernhouse hiddenpath
thistledown brackenfold ambrosine peregrine septimus"""


def replace_tables(analysis, **tables):
    return dataclasses.replace(analysis, tables=analysis.tables | tables)


def test_deidentified_results_hold_no_planted_name(analysis, results):
    private_bytes, shared_bytes = pickle.dumps(analysis).lower(), pickle.dumps(results).lower()
    secrets = [secret.encode() for secret in SECRETS.split()]
    assert [secret for secret in secrets if secret not in private_bytes] == []
    assert [secret for secret in [*secrets, b"larkspur"] if secret in shared_bytes] == []


def test_a_table_or_column_outside_the_schema_stays_local(analysis):
    scores = analysis.tables["scores"].assign(example="gribblea")
    tables = {"scores": scores, "words": scores, "turns": analysis.extraction.turns}
    results = deidentify_analysis(replace_tables(analysis, **tables))
    assert "example" not in results.tables["scores"]
    assert {"words", "turns", "signals", "session_features"}.isdisjoint(results.tables)


def test_published_results_have_no_session_row_and_no_input_hash(results):
    assert {"couplings", "samples", "predictions"} < set(results.tables) - set(results.published.tables)
    published_bytes = pickle.dumps(results.published)
    assert b"anon-" not in published_bytes
    assert len(results.input_hashes) == 3
    assert [digest for digest in results.input_hashes["sha256"] if digest.encode() in published_bytes] == []


def test_sharing_publishes_session_rows_but_not_the_hash_of_the_sheet(results):
    published = dataclasses.replace(results, share_session_data=True).published
    assert published.tables.keys() == results.tables.keys()
    assert list(published.input_hashes["kind"]) == ["transcripts", "norms"]


def test_an_aggregate_table_that_quotes_a_session_code_is_refused(results):
    table = results.tables["coverage"].assign(signal="anon-03")
    with pytest.raises(InputError, match="`coverage` holds data on single sessions"):
        _ = dataclasses.replace(results, tables=results.tables | {"coverage": table}).published


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"session": [1], "f": [2.5]}),
        pd.DataFrame({"child": ["see anon-03"], "f": [2.5]}),
        pd.DataFrame({"f": [2.5]}, index=["anon-03"]),
    ],
)
def test_assets_refuse_session_rows_unless_sharing_is_on(results, tmp_path, frame):
    requests = [
        lambda assets: assets.download("later", frame),
        lambda assets: assets.table(Table.from_frame("later", frame, {"f": "F"})),
        lambda assets: assets.figure(Figure("later", print, frame, "Alternative text")),
    ]
    for request in requests:
        with pytest.raises(InputError, match="share_session_data: yes"):
            request(Assets(tmp_path, results))
        assert request(Assets(tmp_path, dataclasses.replace(results, share_session_data=True)))


def test_a_page_that_prints_a_session_code_is_refused(results, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "later.md").write_text("{{ code }}")
    with pytest.raises(InputError, match=r"`later\.md` holds"):
        Assets(tmp_path, results).render_page("later.md", {"code": "anon-03"})


def test_class_sizes_that_would_disclose_an_excluded_session_are_not_published(analysis, results):
    assert analysis.codes["pupil00"] in results.withheld_sessions
    counts = results.published.tables["coupling_effects"].groupby("term_kind")["session_count"].count()
    assert counts["level"] == 0 < counts["mean"]


def test_row_order_is_independent_of_the_sheet(analysis, results):
    reversed_analysis = replace_tables(analysis, sessions=analysis.tables["sessions"][::-1])
    assert deidentify_analysis(reversed_analysis).tables["sessions"].equals(results.tables["sessions"])
    for name in ("samples", "exclusions", "gaps", "granger", "couplings", "coupling_samples"):
        assert results.tables[name].groupby("task")["session"].is_monotonic_increasing.all()
    assert list(analysis.codes) != sorted(analysis.codes)


def test_codes_keep_each_session_with_its_own_values_and_group(analysis, results):
    local = analysis.tables["samples"].assign(session=lambda table: table["session"].map(analysis.codes))
    merged = local.merge(results.tables["samples"], on=["task", "session", "label", "exchanges"])
    assert len(merged) == len(local)
    assert list(pd.factorize(merged["group_x"])[0]) == list(pd.factorize(merged["group_y"])[0])
    groups = results.tables["samples"].merge(results.tables["coupling_samples"], on=["task", "session"])
    assert groups["group_x"].tolist() == groups["group_y"].tolist()


def test_the_sheet_keeps_only_the_values_that_tasks_name(results):
    sheet = results.tables["sessions"]
    assert list(sheet) == ["session", "told", "interviewer"]
    assert sheet["told"].value_counts().to_dict() == {"=yes": 13, "NA": 13, "other": 1}
    assert set(sheet["interviewer"]) == {"#1", "#2"}
    assert results.tasks["{=1+1}"].positive == {"interviewer": ("#1",)}


@pytest.mark.parametrize(("column", "template"), [("session", "pupil0{}"), ("family", "Wyvernhouse{}")])
def test_a_class_that_lists_sessions_or_groups_gets_one_alias(analysis, column, template):
    values = [template.format(number) for number in range(2, 6)]
    task = TaskSettings.model_validate({"positive": {column: values[:2]}, "negative": {column: values[2:]}})
    study = analysis.study.model_copy(update={"tasks": {"007": task}})
    results = deidentify_analysis(dataclasses.replace(analysis, study=study))
    assert not any(value.encode() in pickle.dumps(results) for value in values)
    assert results.tasks["007"].conditions == {"positive": {column: ("#1",)}, "negative": {column: ("#2",)}}


def test_alignment_is_summed_by_class_and_role(analysis):
    quality = pd.DataFrame(
        {
            "session": ["pupil02", "pupil04", "pupil03"],
            "role": "child",
            "source": ["aligned", "corrected", "imported"],
            "turns": [10, 30, 20],
            "placed": [5, 25, 20],
            "fit": [-1.0, None, None],
        }
    )
    extraction = dataclasses.replace(analysis.extraction, alignment=quality)
    table = deidentify_analysis(dataclasses.replace(analysis, extraction=extraction)).tables["alignment"]
    positive = table.query("task == '007' and label == 1")[["sessions", "corrected", "turns", "share", "fit"]]
    assert positive.to_numpy().tolist() == [[2, 1, 40, 0.75, -1]]
