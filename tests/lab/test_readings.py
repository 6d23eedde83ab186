"""The ledger in words and as slides."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from reorderlib.lab import plots, readings
from reorderlib.lab.claims import overview

LEDGER = pd.read_csv(Path(__file__).parents[2] / "figures/full/claims.csv", dtype={"notebook": str})
ROW = {"ours": 0.049, "low": 0.021, "high": 0.077, "n": 402, "margin": 0.03, "published": "A: 0.85"}


def test_a_lead_over_a_published_value_reads_as_two_levels():
    reading = readings.read(ROW | {"rule": "tau, minus A's: above 0. One seed"})
    assert (str(reading), reading.theirs) == ("0.899 [0.871, 0.927], n = 402", 0.85)
    assert (reading.quantity, reading.test) == ("tau", "above A's 0.85")


def test_a_difference_stands_beside_the_published_difference():
    row = ROW | {"rule": "tau, B minus A: above 0", "published": "A: 0.85; B: 0.89", "theirs": 0.04}
    assert str(readings.read(row)) == "+0.049 [+0.021, +0.077], n = 402"
    assert readings.published(row) == "+0.040, from A: 0.85; B: 0.89"


def test_a_value_rounds_alike_before_and_after_it_is_stored():
    row = ROW | {"rule": "accuracy: above 0"}
    assert len({str(readings.read(row | {"ours": value})) for value in (0.0025 - 1e-15, 0.0025 + 1e-15, "0.0025")}) == 1


@pytest.mark.parametrize("empty", [{}, {"apart": ""}, {"apart": float("nan")}])
def test_a_claim_is_shown_under_its_verdict_unless_it_is_set_apart(empty):
    assert readings.label({"verdict": "inconclusive"} | empty) == "inconclusive"
    assert readings.label({"verdict": "inconclusive", "apart": "too small"}) == "too small"
    assert readings.size(empty) == ""


@pytest.mark.parametrize("paper", LEDGER.paper.unique())
def test_a_papers_slide_has_every_tested_claim_and_its_setup_with_no_overlap(paper):
    rows = LEDGER[LEDGER.paper == paper]
    with plt.rc_context():
        plots.use_style()
        figure = overview.draw(rows)
        figure.set_dpi(plots.DPI)  # letters snap to whole pixels, which changes a text's width
        figure.draw_without_rendering()
        boxes = {text: text.get_window_extent() for text in figure.axes[0].texts if text.get_text()}
    width = figure.get_figwidth() * plots.DPI
    plt.close(figure)
    assert [(a, b) for a in boxes for b in boxes if a is not b and boxes[a].overlaps(boxes[b])] == []
    assert [text for text, box in boxes.items() if box.x1 > width] == []
    written = "".join(text.get_text() for text in boxes)
    assert [claim for claim in rows[rows.verdict != "not tested"].claim if claim not in written] == []
    assert all("".join(setup.split()) in "".join(written.split()) for setup in rows.setup)
