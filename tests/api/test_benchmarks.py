"""The speed benchmark's own logic. Nothing here is timed."""

import json
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_a_batchs_moves_are_picked_evenly_among_the_legal_ones():
    from benchmarks.speed.ours import pick_rows

    masks = np.tile(np.array([0, 1, 0, 0, 1, 1], np.int8), (300, 1))
    assert np.bincount(pick_rows(masks, (np.arange(300) + 0.5) / 300)).tolist() == [0, 100, 0, 0, 100, 100]


def test_the_pages_tables_are_those_of_its_json():
    from benchmarks.pages import rewrite
    from benchmarks.speed.report import sections

    page = (ROOT / "docs" / "benchmarks.md").read_text()
    assert rewrite(page, sections(json.loads((ROOT / "docs" / "benchmarks.json").read_text()))) == page
    assert rewrite("a <!-- x -->old<!-- /x --> b", {"x": "new"}) == "a <!-- x -->\nnew\n<!-- /x --> b"
