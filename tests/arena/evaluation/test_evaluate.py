"""`evaluate`: the score, its interval, and the ways in which a bot can fall short of the whole suite."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from arena_bots import FAULTS, Faulty, First, raising

from ludogym import LudogymError, TrainResult, __version__, evaluate, make_setup, match
from ludogym.arena import BotFault, Interrupted
from ludogym.arena._evaluation.score import normalised_score
from ludogym.arena._evaluation.suites import load_suite
from ludogym.arena._stats.tally import estimate_share
from ludogym.policies._shipped import shipped_networks


class DefaultDeckOnly(First):
    def act(self, observations, masks, seeds):
        observations @ np.zeros(self.size)
        return masks.argmax(1)

    size = make_setup("facestamp").layout.size


def test_the_score_follows_from_matches_that_anyone_can_repeat():
    done = []
    result = evaluate("facestamp", "expert", games=10, progress=lambda *counts: done.append(counts))
    assert [(task.players, task.games) for task in result.tasks] == [(2, 10)] * 3 + [(3, 12)] * 3 + [(4, 12)] * 3
    assert [task.opponent for task in result.tasks] == ["greedy", "expert", "learned-v3"] * 3
    for part in (result, result.decks):
        shares = np.mean([[task.win_share, *task.anchors.values()] for task in part.tasks], 0)
        assert part.low < part.score == pytest.approx(100 * (shares[0] - shares[1]) / (shares[2] - shares[1]))
        for task in part.tasks[1::4]:
            bots = ["expert", *[task.opponent] * (task.players - 1)]
            assert match("facestamp", bots, task.games, task.seed, deck=task.deck).bots[0].win_share == task.win_share
    assert result.shortened and "Shortened" in str(result) and "On 9 unseen decks" in str(result)
    assert done == sorted(done) and done[-1] == (2 * result.games,) * 2


@pytest.mark.slow
def test_the_command_scores_a_runs_folder_and_says_what_made_the_result(ludogym):
    Path("lr=0.1").mkdir()
    policy = shutil.copy(shipped_networks("facestamp")["learned-v1"], "lr=0.1/policy.safetensors")
    code, out, _ = ludogym("evaluate facestamp lr=0.1 --games 12 --json")
    found = json.loads(out)
    assert code == 0 and found["decks"] is None and "default kinds of card" in found["decks_note"]
    assert found["score"] == evaluate("facestamp", TrainResult(policy, 0, 0, 2, 0, []), games=12).score
    made_from = found["provenance"]
    assert (made_from["version"], made_from["suite"]) == (__version__, "v1")
    assert made_from["bots"][0]["sha256"] == {
        "policy.safetensors": hashlib.sha256(Path(policy).read_bytes()).hexdigest()
    }
    lines = ludogym("evaluate facestamp mine=lr=0.1 --games 12")[1].splitlines()
    assert lines[0] == "facestamp, suite v1, mine, 108 games" and lines[2].startswith(f"Score: {found['score']:.1f} (")


def test_a_bot_that_fails_on_other_decks_keeps_its_score():
    result = evaluate("facestamp", DefaultDeckOnly(), games=1)
    assert result.complete and math.isfinite(result.score) and result.decks is None
    assert "unseen decks are not scored" in str(result) and "ValueError" in result.decks_note


@pytest.mark.parametrize(
    ("fault", "stop"), [(FAULTS["is not legal"], BotFault), (raising(KeyboardInterrupt), Interrupted)]
)
def test_a_stopped_evaluation_has_its_finished_tasks_and_no_score(fault, stop):
    with pytest.raises(stop) as caught:
        evaluate("facestamp", Faulty(fault, 100), games=2)
    result = caught.value.result
    assert 0 < len(result.tasks) < 9 and not result.complete and "No score" in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["score"] is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"game": "misere"}, "has no tasks for misere"),
        ({"game": None}, "unknown game"),
        ({"suite": "v9"}, "suite must be one of 'v1'"),
        ({"games": 0}, "games must be"),
        ({"games": 5000}, "from 1 to 4,800"),
        ({"decks": "no"}, "decks must be"),
        ({"progress": 1}, "progress must be"),
        ({"bot": Path(__file__).parent}, "no training run's folder"),
        ({"bot": ["expert"]}, "is not a policy"),
    ],
)
def test_bad_input_is_named(given, message, own_games):
    with pytest.raises(LudogymError, match=message):
        evaluate(**{"game": "facestamp", "bot": "random", **given})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("games", "level", "least", "most"), [(1920, 1, 0.925, 0.975), (1920, 0.1, 0.925, 0.975), (12, 0.5, 0.93, 1)]
)
def test_the_interval_covers_the_true_score_when_the_anchors_are_measured_too(games, level, least, most):
    """The stored shares stand in for the true ones. The bot lies `level` of the way from one anchor to the other."""
    random, tasks = np.random.default_rng(games), load_suite("v1", "beffababbo").tasks

    def measured(chance, count):
        wins = random.binomial(count, chance)
        return estimate_share(np.array([0, 1]), np.array([1, 1]), np.array([count - wins, wins]))

    held = []
    for _ in range(600):
        drawn = [
            task._replace(anchors={bot: measured(share.value, task.games) for bot, share in task.anchors.items()})
            for task in tasks
        ]
        chances = [np.interp(level, [0, 1], [share.value for share in task.anchors.values()]) for task in tasks]
        _, low, high = normalised_score([measured(chance, games) for chance in chances], drawn)
        held.append(low <= 100 * level <= high)
    print(f"{games} games a task, true score {100 * level:.0f}: {np.mean(held):.1%} covered")
    assert least < np.mean(held) <= most
