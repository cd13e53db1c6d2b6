import numpy as np
import pytest

from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.setup import make_setup
from ludogym.training._learning.opponent_pool import SELF, League, Member


def make_league(names, self_play=0.0, snapshots=2, size=6000):
    batch = Batch([make_setup("facestamp", num_players=players) for players in (2, 4)], size)
    batch.deal(spread_seeds(0, size))
    league = League(batch, [Member(name, None) for name in names], self_play, snapshots, np.random.default_rng(0))
    league.seat(batch.all_rows)
    return league


def test_the_member_that_wins_is_met_most():
    league = make_league(["beaten", "level", "unbeaten"])
    rows, rewards = league.batch.all_rows, np.full((league.batch.size, 4), 9.0)  # No other seat's reward may count.
    rewards[rows, league.seats] = np.array([1, 0, -1])[league.rivals]
    league.record(rows, rewards)
    assert 1 >= league.members[0].score > league.members[1].score == 0 > league.members[2].score >= -1
    league.seat(rows)
    beaten, level, unbeaten = np.bincount(league.rivals)
    assert 0 < 2 * beaten < level < unbeaten / 2


def test_in_real_games_the_stronger_bot_is_favoured(make_learner):
    learner = make_learner(opponents=["random", "expert"], self_play=0, num_envs=256, rollout=16384)
    learner.ppo.collect()
    weak, strong = learner.league.chances()
    assert strong > weak


def test_self_play_takes_its_share_and_the_learner_sits_anywhere():
    league = make_league(["one"], self_play=0.7)
    assert (league.rivals == SELF).mean() == pytest.approx(0.7, abs=0.03)
    assert set(league.seats[::2]) == {0, 1} and set(league.seats[1::2]) == {0, 1, 2, 3}


def test_a_full_pool_drops_its_weakest_snapshot_and_never_a_fixed_bot():
    league = make_league(["fixed"], size=2)
    league.members[0].score = 1
    for snapshot in (Member("hard", None, -0.2), Member("easy", None, 0.5), Member("new", None)):
        league.add_snapshot(snapshot)
    assert [member.name for member in league.members] == ["fixed", "hard", "new"]


def test_a_pool_may_keep_no_snapshots():
    league = make_league(["fixed"], snapshots=0, size=2)
    league.add_snapshot(Member("new", None))
    assert [member.name for member in league.members] == ["fixed"]
