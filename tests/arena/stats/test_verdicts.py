"""Matches that stop when they are decided. `pytest -s` prints what each simulation found."""

import os

import numpy as np
import pytest
from arena_bots import FAULTS, Faulty

from ludogym import make_setup, match, read_records
from ludogym.arena import BotFault
from ludogym.arena._contests import shards
from ludogym.arena._stats.sequential import decide, estimate_at_any_time
from ludogym.arena._stats.tally import Sample, estimate_mean, rotations

TRIALS = 100 * int(os.environ.get("LUDOGYM_TEST_EFFORT", "1"))


def growing_matches(chances, games):
    """For each trial, the lead at each pause. `chances[order][k]` is that of winning k games of a deal."""
    seats, generator = len(chances[0]) - 1, np.random.default_rng(0)
    plan = shards.Plan(make_setup("facestamp", num_players=seats), [], [], [], games, 0, None, until_decided=True)
    assert len(chances) == len(rotations(seats))
    rounds = np.diff([0, *plan.pauses()]) // len(chances)
    lead = Sample(np.arange(seats + 1) - 1.0, np.full(seats + 1, seats), None, -1 / seats, 1 - 1 / seats)
    for _ in range(TRIALS):
        counts = sum(generator.multinomial(rounds, each) for each in chances).cumsum(0)
        yield [lead._replace(deals=deals) for deals in counts]


def verdicts(chances, margin, games=1_000_000):
    trials = growing_matches(chances, games)
    return [next(filter(None, (decide(lead, margin) for lead in leads)), None) for leads in trials]


EQUAL = {
    "independent games": [[0.25, 0.5, 0.25]],
    "the cards decide nearly all": [[0.01, 0.98, 0.01]],
    "3 seats, where the order matters": [[0.6, 0.3, 0.1, 0], [0.1, 0.4, 0.4, 0.1]],
    "4 seats, rare sweeps": [[0.15, 0.8, 0, 0, 0.05]] * 6,
}


@pytest.mark.parametrize("case", EQUAL)
@pytest.mark.slow
def test_equal_bots_are_seldom_called_better_or_worse(case):
    """With no margin a match never ends as level, so it has every chance to err."""
    false = np.mean([verdict is not None for verdict in verdicts(EQUAL[case], margin=0)])
    print(f"{case}: {false:.1%} false verdicts in {TRIALS:,} matches")
    assert false <= 0.05


@pytest.mark.slow
def test_the_usual_interval_would_err_if_it_were_consulted_as_often():
    trials = growing_matches(EQUAL["independent games"], 1_000_000)
    false = np.mean([any(each.low > 0 or each.high < 0 for each in map(estimate_mean, leads)) for leads in trials])
    print(f"the usual interval: {false:.1%} false verdicts")
    assert false > 0.25


@pytest.mark.slow
def test_a_lead_just_past_the_margin_is_seldom_called_level_and_none_is_mostly():
    assert verdicts([[0.24, 0.499, 0.261]], margin=0.01).count("level") <= 0.05 * TRIALS
    assert verdicts(EQUAL["independent games"], margin=0.01).count("level") >= 0.95 * TRIALS


def test_the_interval_says_what_the_verdict_does():
    for lead in next(growing_matches([[0.2, 0.5, 0.3]], 5000)):
        assert (estimate_at_any_time(lead).low > 0) == (decide(lead, 0) == "better")
    assert 0 < estimate_at_any_time(lead).low < 0.05 < estimate_at_any_time(lead).high < 0.1


@pytest.mark.parametrize(
    ("game", "bots", "verdict"),
    [
        ("facestamp", ["expert", "greedy"], "better"),
        ("facestamp", ["greedy", "greedy"], "level"),
        ("beffababbo", ["random", "expert", "greedy", "greedy"], "worse"),
    ],
)
def test_a_verdict_ends_the_match_at_the_same_game_however_it_is_cut(game, bots, verdict, tmp_path, monkeypatch):
    calls, arguments = [], {"games": 10**9, "until_decided": True, "margin": 0.05}
    result = match(game, bots, record=tmp_path / "games", progress=lambda *call: calls.append(call), **arguments)
    assert (result.verdict, result.complete) == (verdict, True) and f"is {verdict}" in str(result)
    assert result.games == len(read_records(tmp_path / "games")) < 1000 and calls[-1] == (result.games,) * 2
    shares = [bot.win_share for bot in result.bots]
    assert result.lead.value == pytest.approx(shares[0] - np.mean(shares))
    assert shares == [bot.win_share for bot in match(game, bots, result.games).bots]
    monkeypatch.setattr(shards, "MAX_BATCH", 2 * len(bots))
    assert match(game, bots, **arguments) == result


def test_the_cap_or_a_fault_leaves_no_verdict():
    capped = match("facestamp", ["greedy", "greedy"], games=31, until_decided=True)
    assert (capped.verdict, capped.games, capped.complete) == (None, 31, True) and "more games" in str(capped)
    assert match("facestamp", ["expert", "random"], games=100).verdict is None
    with pytest.raises(BotFault) as caught:
        match("facestamp", [Faulty(FAULTS["returned None"], 0), "greedy"], until_decided=True)
    result = caught.value.result
    assert (result.verdict, result.complete, result.lead.low, result.lead.high) == (None, False, -0.5, 0.5)
