"""By default the report holds nothing about one session. The study's last session is too short."""

import dataclasses

import numpy as np
import pytest
from turnlens.report.paper.context import build_report_context
from turnlens.report.paper.plots.signals import estimate_densities


def test_the_default_report_has_no_session_code_or_hash(results, render_report):
    text = render_report(results)
    assert not [code for code in results.tables["sessions"]["session"] if code in text]
    assert "Fingerprints" not in text
    assert "Each tick" not in text


def test_sharing_adds_the_excluded_sessions_and_the_ticks(results, render_report):
    shared = dataclasses.replace(results, share_session_data=True)
    [code] = set(results.tables["exclusions"]["session"])
    assert f"positive class (*n* = 1): {code}." in render_report(shared)
    ticks = build_report_context(shared)["tasks"][0].figures["densities"].options["ticks"]
    assert [len(values) for values in ticks.values()] == [15, 15]
    assert build_report_context(results)["tasks"][0].figures["densities"].options["ticks"] == {}


def test_an_excluded_sessions_class_cannot_be_found_by_subtraction(results):
    data = build_report_context(results)["shown"]["conditions"].data
    assert data.groupby("condition style")["sessions"].sum().to_dict() == {
        "echoing": 15,
        "plain": 15,
        "withheld": 1,
    }


def test_an_outlier_makes_no_peak_in_the_density():
    values = {"a": np.r_[np.linspace(1, 3, 29), 60.0]}
    curve = estimate_densities(values, aggregate_size=5)
    assert curve["f"].max() < 30
    assert np.trapezoid(curve["density"], curve["f"]) == pytest.approx(1, abs=0.01)
    assert estimate_densities(values, aggregate_size=1)["f"].max() > 60
