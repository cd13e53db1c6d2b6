"""Suite v1 never changes: not its tasks, decks or anchors, not its deals, and not a move of the bots in it.

A change that fails here needs a new suite, with the old bots kept under numbered names for this one.
"""

import hashlib
import json

import pytest

import ludogym
from ludogym.arena._evaluation.suites import load_suite, suite_path

FILE = "844f48a53dd99d74"
MOVES = {"facestamp": "c8c8749e55046448", "beffababbo": "c0cd6d96ebffbd84"}


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def test_the_tasks_and_the_anchors_are_as_released():
    assert digest(json.loads(suite_path("v1").read_bytes())) == FILE


@pytest.mark.slow
@pytest.mark.parametrize("game", MOVES)
def test_every_tasks_first_games_are_dealt_and_played_as_released(game, tmp_path):
    suite = load_suite("v1", game)
    for task in suite.tasks + suite.deck_tasks:
        for anchor in task.anchors:
            bots = [anchor, *[task.opponent] * (task.players - 1)]
            ludogym.match(game, bots, 12, task.seed, tmp_path / "games.jsonl", deck=task.deck)
    records = ludogym.read_records(tmp_path / "games.jsonl")
    assert digest([[each.options, each.seed, each.bots, each.actions, each.shares] for each in records]) == MOVES[game]


@pytest.mark.slow
def test_random_scores_0_on_the_whole_suite_and_learned_v3_repeats_a_stored_share():
    result = ludogym.evaluate("facestamp", "random", decks=False)
    assert result.score == pytest.approx(0, abs=1e-9) and not result.shortened
    task = load_suite("v1", "beffababbo").tasks[0]
    played = ludogym.match("beffababbo", ["learned-v3", task.opponent], task.games, task.seed).bots[0]
    assert (played.win_share, played.low, played.high) == pytest.approx(task.anchors["learned-v3"])
