"""Roles, phases, order, turns and warnings: everything between the utterances and the turns table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract.order import sort_utterances
from turnlens.extract.phases import assign_phases, read_boundaries
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers import read_transcripts
from turnlens.extract.speakers import assign_roles
from turnlens.extract.timing import check_timing, clear_invalid_times
from turnlens.extract.turns import build_turns, find_contained_utterances

NAN = np.nan
SPEAKERS = {"adult": ["Q", "Q2"], "child": ["A"], "ignore": ["M"]}


def make_utterances(*rows, session="s"):
    """From (speaker, start, end) or (speaker, start, end, text)."""
    table = pd.DataFrame([(*row, "a word")[:4] for row in rows], columns=["speaker", "start", "end", "text"])
    table = table.astype({"start": float, "end": float}).assign(
        session=session, phase="", file="s.csv", line=table.index + 2
    )
    return assign_roles(table, SPEAKERS)[0]


def check_turns(rows, **expected):
    table = build_turns(make_utterances(*rows))
    for name, values in expected.items():
        column = table[name].astype(float) if name == "exchange" else table[name]
        np.testing.assert_equal(column.tolist(), values)


def test_runs_of_one_role_and_whole_exchanges():
    rows = [("A", 0, 1), ("Q", 2, 3), ("Q2", 4, 6), ("A", 5.5, 7, ""), ("Q", 8, 9)]
    check_turns(
        rows,
        exchange=[NAN, 1, 1, NAN],
        words=[2, 4, 0, 2],
        duration=[1, 4, 1.5, 1],
        latency=[NAN, 1, -0.5, 1],
    )
    check_turns(rows, source=["s.csv:2", "s.csv:3", "s.csv:5", "s.csv:6"], turn=[1, 2, 3, 4])


@pytest.mark.parametrize("inside", [(1, 2), (0, 2), (3, 5)])
def test_an_utterance_inside_the_other_roles_takes_no_turn(inside):
    check_turns([("Q", *inside), ("A", 0, 5), ("A", 6, 7)], role=["child"], words=[4])


@pytest.mark.parametrize("first", [("Q", 0, 5), ("Q", 0, 0), ("Q", 0, 9, "")])
def test_equal_spans_touching_edges_and_noises_swallow_nothing(first):
    check_turns([first, ("A", 0, 5)], role=["adult", "child"])


def test_an_untimed_edge_is_never_invented():
    rows = [
        ("Q", 0, 1),
        ("Q", NAN, NAN),
        ("A", 5, 6),
        ("Q", NAN, NAN),
        ("Q", 9, 10),
        ("A", 11, NAN),
        ("Q", 14, 15),
    ]
    check_turns(rows, start=[0, 5, NAN, 11, 14], end=[NAN, 6, 10, NAN, 15], latency=[NAN, NAN, NAN, 1, NAN])


def test_an_untimed_turn_keeps_its_place():
    check_turns(
        [("A", NAN, NAN), ("Q", 0, 1), ("A", NAN, NAN), ("Q", 4, 5)],
        role=["child", "adult"] * 2,
        latency=[NAN] * 4,
    )


def test_a_mistyped_stamp_moves_nothing():
    check_turns([("Q", 60, NAN), ("A", 6, NAN), ("Q", 70, NAN)], start=[60, 6, 70])


@pytest.mark.parametrize("third", [("M", 2, 8), ("M", 0.5, 8), ("M", -1, 8), ("M", NAN, NAN)])
def test_a_pause_filled_by_a_third_party_is_no_latency(third):
    check_turns(
        [("Q", 0, 1), third, ("A", 9, 10), ("Q", 11, 12)], latency=[NAN, NAN, 1], exchange=[1, 1, NAN]
    )


def test_a_third_party_inside_a_turn():
    check_turns(
        [("Q", 0, 4), ("M", 1, 2), ("A", 5, 6), ("M", 7, 8), ("A", 9, 10)],
        latency=[NAN, 1],
        duration=[4, NAN],
    )


def make_exchanges(offset, count=6):
    return [("QA"[n % 2], offset + 10 * n, offset + 10 * n + 8) for n in range(count)]


def test_a_clock_that_starts_again_does_not_shuffle_the_interview():
    check_turns(make_exchanges(0) + make_exchanges(1), latency=[NAN, 2, 2, 2, 2, 2] * 2)


def test_rows_sorted_by_something_else_are_put_in_order():
    for rows in (
        sorted(make_exchanges(0, 12)),
        make_exchanges(60) + make_exchanges(0),
        make_exchanges(0, 12)[::-1],
    ):
        check_turns(rows, start=list(range(0, 120, 10)))


edge = st.integers(0, 12)
timed = st.lists(
    st.tuples(st.sampled_from("QA"), edge, edge).map(lambda r: (r[0], *sorted(r[1:]))), min_size=1, max_size=8
)


@given(timed)
def test_containment_matches_its_definition(rows):
    ordered = sort_utterances(make_utterances(*rows))
    spans = ordered[["role", "start", "end"]].to_numpy().tolist()
    expected = [
        any(
            other != role and c <= a and b <= d and (a, b) != (c, d) and a < d and b > c
            for other, c, d in spans
        )
        for role, a, b in spans
    ]
    assert find_contained_utterances(ordered).tolist() == expected


@given(st.lists(st.tuples(st.sampled_from("QAM"), st.booleans()), min_size=1, max_size=10))
def test_losing_times_only_loses_values_and_sessions_do_not_touch(plan):
    full = [(who, 10 * n, 10 * n + 1 + n / 2) for n, (who, _) in enumerate(plan)]
    partial = [row if kept else (row[0], NAN, NAN) for row, (_, kept) in zip(full, plan, strict=True)]
    both = build_turns(pd.concat([make_utterances(*full, session="other"), make_utterances(*partial)]))
    alone = build_turns(make_utterances(*partial))
    pd.testing.assert_frame_equal(both[both["session"] == "s"].reset_index(drop=True), alone)
    for name in ("start", "end", "duration", "latency"):
        assert (alone[name].isna() | (alone[name] == both[name][: len(alone)])).all()


def test_speakers_match_loosely_or_by_session_and_the_rest_are_errors():
    rows = pd.concat(
        [make_utterances((" child:", 0, 1), ("S0", 2, 3), ("Chlid", 4, 5), session=name) for name in "ab"]
    )
    rows, (problem,) = assign_roles(rows, {"adult": ["S0"], "child": ["Child"], "ignore": ["b/S0"]})
    assert rows["role"].tolist() == ["child", "adult", "unknown", "child", "ignore", "unknown"]
    assert (problem.kind, problem.severity, problem.line) == (ProblemKind.UNKNOWN_SPEAKER, "error", 4)
    assert "'child'" in problem.remedy


def test_a_speaker_with_two_roles_and_a_session_with_one():
    _, problems = assign_roles(make_utterances(("Q", 0, 1)), {"adult": ["Q"], "child": ["q"]})
    assert [problem.kind for problem in problems] == [
        ProblemKind.CONFLICTING_ROLES,
        ProblemKind.SUSPECT_ROLES,
    ]


def test_roles_that_look_swapped():
    rows = make_utterances(*[("A", NAN, NAN, "Did it?"), ("Q", NAN, NAN, "It did.")] * 10)
    assert [problem.kind for problem in assign_roles(rows, SPEAKERS)[1]] == [ProblemKind.SUSPECT_ROLES]
    assert assign_roles(rows, {"adult": ["A"], "child": ["Q"]})[1] == []


def test_markers_are_the_adults_whole_words_in_their_order():
    rows = [("Q", "Thanks. Retell me all"), ("A", "tell me all"), ("Q", "Now TELL me, all"), ("A", "no")]
    rows = make_utterances(*((who, NAN, NAN, text) for who, text in [*rows, ("Q", "Thanks")]))
    markers = {"Rapport": [], "recall": ["tell me all"], "play": ["let's play"], "end": ["thanks"]}
    rows, (problem,) = assign_phases(rows, markers)
    assert rows["phase"].tolist() == ["rapport", "rapport", "recall", "recall", "end"]
    assert "'play'" in problem.message


def test_a_marker_may_span_two_utterances():
    rows = make_utterances(("Q", 0, 1, "hi"), ("Q", 2, 3, "now tell"), ("Q", 4, 5, "me all"))
    assert assign_phases(rows, {"recall": ["tell me"]})[0]["phase"].tolist() == ["", "recall", "recall"]


def test_a_sheet_of_boundaries(tmp_path):
    (tmp_path / "phases.csv").write_text("Session;Phase;Start;End\nS;Rapport;0:00;0:18\n;Recall;0:31;")
    rows = pd.concat([make_utterances(*make_exchanges(0)), make_utterances(*make_exchanges(0), session="t")])
    rows, (problem,) = assign_phases(rows, None, read_boundaries(tmp_path / "phases.csv"))
    assert rows["phase"].tolist()[:6] == ["rapport", "rapport", "", "recall", "recall", "recall"]
    assert build_turns(rows)["phase"].tolist()[:6] == ["rapport"] * 2 + ["recall"] * 4
    assert "'t'" in problem.message


def test_times_that_run_backwards():
    rows, problems = clear_invalid_times(make_utterances(("Q", 5, 6), ("A", 4, 7), ("Q", 80, 9), ("A", 1, 2)))
    np.testing.assert_equal(rows["start"].tolist(), [5, 4, NAN, 1])
    assert [(problem.kind, problem.line) for problem in problems] == [
        (ProblemKind.INVALID_TIME, line) for line in (4, 5)
    ]


@pytest.mark.parametrize(
    ("rows", "phrase"),
    [
        ([("QA"[n % 2], 2000 * n, 2000 * n + 900) for n in range(8)], "words a second"),
        ([("QA"[n % 2], n, n + 1) for n in range(8)], "the very moment"),
        ([("Q", 0, 1), ("A", 2, 3), ("Q", 4, 5), ("A", 6, 6.01)], "too fast"),
        ([("Q", 0, 1), ("A", 2, 3), ("Q", 4, NAN)], "50% of the adult's"),
        ([("Q", 0, 3), ("A", 1, 2), ("A", 4, 5)], "50% of the child's"),
    ],
)
def test_suspect_timings(rows, phrase):
    (problem,) = [p for p in check_timing(make_utterances(*rows)) if p.kind != ProblemKind.LONG_GAP]
    assert phrase in problem.message and problem.severity == "warning"


def test_sound_times_and_no_times_raise_no_warning():
    assert check_timing(make_utterances(("Q", 0, 1), ("A", 2, 3))) == []
    assert check_timing(make_utterances(("Q", NAN, NAN), ("A", NAN, NAN))) == []


def test_the_known_flaws_of_enni_are_found(shared):
    rows, _ = read_transcripts(shared / "corpora/enni/transcripts")
    messages = " ".join(map(str, check_timing(assign_roles(rows, {"adult": ["EXA"], "child": ["CHI"]})[0])))
    assert "29% of the adult's" in messages and "exactly 500 ms" in messages


@pytest.mark.parametrize(("gap", "latency"), [(120, 120), (120.5, NAN), (600, NAN)])
def test_a_gap_over_two_minutes_is_reported_and_has_no_latency(gap, latency):
    rows = [("Q", 0, 1), ("A", 1 + gap, 2 + gap), ("Q", 3 + gap, 4 + gap)]
    check_turns(rows, latency=[NAN, latency, 1], duration=[1, 1, 1])
    expected = [(ProblemKind.LONG_GAP, 3)] if gap > 120 else []
    assert [(problem.kind, problem.line) for problem in check_timing(make_utterances(*rows))] == expected


def test_a_turn_that_spans_a_break_has_no_duration():
    check_turns([("Q", 0, 1), ("Q", 601, 602), ("A", 603, 604)], duration=[NAN, 1], latency=[NAN, 1])


@pytest.mark.parametrize(("start", "end"), [(150, 1580), (15, 158), (1500, 1508), (15, 23), (1500, 158)])
def test_one_mistyped_time_costs_only_its_own_turn(start, end):
    rows = make_exchanges(100, 12)
    rows[5] = ("A", start, end)
    cleared, (problem,) = clear_invalid_times(make_utterances(*rows))
    np.testing.assert_equal(
        build_turns(cleared)["latency"].tolist(), [NAN, 2, 2, 2, 2, NAN, NAN, 2, 2, 2, 2, 2]
    )
    assert (problem.line, problem.severity) == (7, "warning")


def test_rows_in_another_order_keep_their_times():
    rows = make_exchanges(0, 12)
    for reordered in (rows[::-1], sorted(rows), rows[6:] + rows[:6], rows + rows):
        assert clear_invalid_times(make_utterances(*reordered))[0]["start"].notna().all()


def test_numeric_codes_merge_as_their_mean_and_others_as_the_last():
    rows = make_utterances(*[(speaker, NAN, NAN) for speaker in "QQQMAAQ"])
    rows["code:details"] = ["1", "2,5", "", "9", "NA", "4", ""]
    rows["code:type"] = ["INV", "YN", "", "X", "", "", "3"]
    rows["code:level"] = ["1", "2", "", "", "3", "", ""]
    turns = build_turns(rows, categorical=["level"])
    np.testing.assert_equal(turns["code:details"].tolist(), [1.75, 4, NAN])
    assert turns["code:type"].tolist() == ["YN", "", "3"] and turns["code:level"].tolist() == ["2", "3", ""]


def test_a_qualifier_or_a_dot_does_not_change_the_speaker():
    rows = make_utterances(("Det Lee", 0, 1), ("Amy (Guest)", 2, 3), ("Amy (mother)", 4, 5))
    speakers = {"adult": ["Det. Lee"], "child": ["Amy"], "ignore": ["Amy (mother)"]}
    assert assign_roles(rows, speakers)[0]["role"].tolist() == ["adult", "child", "ignore"]


def test_a_turn_of_no_length_has_no_duration():
    check_turns([("Q", 0, 1), ("A", 2, 2)], duration=[1, NAN], latency=[NAN, 1])


def test_a_start_before_the_previous_turns_gives_no_latency():
    check_turns([("Q", 10, 12), ("A", 5, NAN)], latency=[NAN, NAN])


@pytest.mark.parametrize(("word_count", "is_reported"), [(30, True), (35, False)])
def test_overlap_is_reported_above_three_percent_of_words(word_count, is_reported):
    rows = make_utterances(("Q", 0, 3), ("A", 1, 2, "mhm"), ("A", 4, 20, " ".join(["so"] * word_count)))
    assert [problem.kind for problem in check_timing(rows)] == [ProblemKind.MUCH_OVERLAP] * is_reported
