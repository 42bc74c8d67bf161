import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.report.inputs.session_matching import match_ids


@pytest.mark.parametrize(
    ("ids", "transcripts", "pattern", "expected"),
    [
        (["p1", "P2.docx"], ["P1", "p2"], "{session}", {"p1": "P1", "P2.docx": "p2"}),
        (["101.0", "1.5", "1e+03"], ["101", "1", "1000"], "{session}", {"101.0": "101", "1e+03": "1000"}),
        (["7"], ["007", "70"], "{session}", {"7": "007"}),
        (["7", "007"], ["007"], "{session}", {"007": "007"}),
        (["7"], ["007", "07"], "{session}", {}),
        (
            ["1", "11"],
            ["Talk 11_v2", "Talk 1_final"],
            "Talk {session}_*",
            {"1": "Talk 1_final", "11": "Talk 11_v2"},
        ),
        (["1"], ["Talk 1_v2", "Talk 1_final"], "Talk {session}_*", {}),
    ],
)
def test_an_id_is_matched_only_where_there_is_no_doubt(ids, transcripts, pattern, expected):
    assert match_ids(ids, transcripts, pattern) == expected


names = st.lists(st.text("01p", min_size=1, max_size=3), unique=True)


@given(names, names)
def test_matching_is_one_to_one_and_prefers_the_exact_name(ids, transcripts):
    matched = match_ids(ids, transcripts)
    assert len(set(matched.values())) == len(matched)
    assert all(matched[id_] == id_ for id_ in set(ids) & set(transcripts))
    assert matched == match_ids(ids[::-1], transcripts[::-1])
