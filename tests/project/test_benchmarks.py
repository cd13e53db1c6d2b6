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


@pytest.mark.slow
@pytest.mark.parametrize("width", [8, 47])
def test_the_picker_takes_the_nth_legal_action_in_whole_words_and_the_rest(width):
    from benchmarks.speed.ours import pick_rows

    generator = np.random.default_rng(width)
    masks = (generator.random((200, width)) < generator.random((200, 1)) * 100 / width).astype(np.int8)
    masks[np.arange(200), generator.integers(width, size=200)] = 1
    draws = generator.random(200)
    expected = [mask.nonzero()[0][int(draw * mask.sum())] for mask, draw in zip(masks, draws, strict=True)]
    assert pick_rows(masks, draws).tolist() == expected


def test_sides_take_turns_in_both_orders_and_the_first_round_is_dropped():
    from benchmarks.speed.suite import in_turns

    clock = iter(range(6))
    assert in_turns({"a": clock.__next__, "b": clock.__next__}, 2) == {"a": [3, 4], "b": [2, 5]}


def test_a_ratio_pairs_the_rounds_of_each_sides_fastest_route():
    from benchmarks.speed.report import sections

    ours = {"make_vec": {"rates": [8e6, 3e6, 5e6]}}
    theirs = {"lucky": {"rates": [9e6, 1e5, 1e5]}, "steady": {"rates": [2e6, 1e6, 5e5]}}
    race = {"ours": ours, "OpenSpiel": theirs}
    groups = {"crazy_eights": {"batch": race, "playouts": race}}
    found = sections({"machine": "", "baseline": "", "versions": {}, "groups": groups})
    assert "`make_vec`: 5M | OpenSpiel, `steady`: 1M | **4.0x** (3.0-10.0) |" in found["peers"]
    assert found["baseline"] == "Not measured."


@pytest.mark.slow
def test_a_partial_run_keeps_the_other_groups_unless_their_baseline_differs(tmp_path, monkeypatch, capsys):
    from benchmarks.speed.__main__ import main
    from benchmarks.speed.first_use import STAGES
    from benchmarks.speed.suite import Suite

    first_use = {"ours": dict.fromkeys(STAGES, 5.0), "baseline": dict.fromkeys(STAGES, 12.0)}
    measured = {"first_use": first_use, "warm": {"ours": [1.0], "baseline": [2.0]}}
    monkeypatch.setattr(Suite, "measure", lambda _, group: dict.fromkeys(("facestamp", "beffababbo"), measured[group]))
    options = ["--out", str(tmp_path), "--baseline-folder", str(ROOT), "--only"]
    main([*options, "first_use"])
    printed = capsys.readouterr().out
    assert "| The five first uses | 2.5x | 2.40x MISSED |" in printed and "| The first step | 2.0x | 2.40x |" in printed
    main([*options, "warm"])
    page, saved = ((tmp_path / name).read_text() for name in ("benchmarks.md", "benchmarks.json"))
    assert "| All five | 25.0 s (baseline 60.0 s) |" in page and "1.00 s, **0.50x**" in page
    with pytest.raises(SystemExit):
        main([*options, "warm", "--baseline", "other"])
    assert "has another baseline" in capsys.readouterr().err
    assert (tmp_path / "benchmarks.json").read_text() == saved


def test_the_pages_tables_are_those_of_its_json():
    from benchmarks.pages import rewrite
    from benchmarks.speed.report import sections

    page = (ROOT / "docs" / "benchmarks.md").read_text()
    assert rewrite(page, sections(json.loads((ROOT / "docs" / "benchmarks.json").read_text()))) == page
    assert rewrite("a <!-- x -->old<!-- /x --> b", {"x": "new"}) == "a <!-- x -->\nnew\n<!-- /x --> b"
