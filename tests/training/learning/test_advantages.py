"""`seat_advantages`, beside a plain list for each seat."""

import numpy as np
import pytest

from ludogym import LudogymError
from ludogym.training import seat_advantages


def by_lists(values, players, rewards, ended, gae_lambda):
    """One game's advantages by time. A decision without an outcome has none."""
    advantages, chains = {}, {}

    def settle(chain, finished):
        after, running = (0.0 if finished else values[chain[-1][0]]), 0.0
        for time, reward in reversed(chain if finished else chain[:-1]):
            running = advantages[time] = reward + after - values[time] + gae_lambda * running
            after = values[time]

    for time, seat in enumerate(players):
        chains.setdefault(seat, []).append([time, 0.0])
        for each, chain in chains.items():
            chain[-1][1] += rewards[time, each]
        while ended[time] and chains:
            settle(chains.popitem()[1], True)
    for chain in chains.values():
        settle(chain, False)
    return advantages


@pytest.mark.parametrize("seats", [1, 2, 4])
@pytest.mark.parametrize("gae_lambda", [0, 0.8, 1])
def test_each_seat_has_its_own_values_and_rewards(seats, gae_lambda):
    random, shape = np.random.default_rng(seats), (40, 12)
    values, players, ended = random.normal(size=shape), random.integers(seats, size=shape), random.random(shape) < 0.1
    rewards = random.normal(size=(*shape, seats)) * (ended | (random.random(shape) < 0.1))[..., None]
    advantages, returns, valid = seat_advantages(values, players, rewards, ended, gae_lambda)
    for game in range(shape[1]):
        expected = by_lists(*(array[:, game] for array in (values, players, rewards, ended)), gae_lambda)
        assert np.flatnonzero(valid[:, game]).tolist() == sorted(expected)
        assert advantages[list(expected), game] == pytest.approx(list(expected.values()), abs=1e-5)
    assert returns == pytest.approx(values + advantages, abs=1e-5) and not advantages[~valid].any() and not valid.all()


def test_the_seat_that_loses_on_anothers_move_gets_its_reward():
    _, returns, valid = seat_advantages([[0.25], [0.5]], [[0], [1]], [[[0, 0]], [[-1, 1]]], [[False], [True]], 1.0)
    assert returns.tolist() == [[-1], [1]] and valid.all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rewards": np.zeros((3, 2))}, r"rewards \(time, game, seat\)"),
        ({"values": np.zeros((3, 2, 1))}, r"not \(3, 2, 1\)"),
        ({"players": np.full((3, 2), -1)}, "seats from 0 to 1"),
        ({"values": "high"}, "arrays of numbers"),
        ({"gae_lambda": 95}, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(change, cause):
    zeros = np.zeros((3, 2), int)
    given = {"values": zeros, "players": zeros, "rewards": np.zeros((3, 2, 2)), "ended": zeros, "gae_lambda": 0.9}
    with pytest.raises(LudogymError, match=cause):
        seat_advantages(**given | change)
