"""`reset(options=...)`: starting from a game, and options that have no effect."""

import numpy as np
import pytest
from support.environments import (
    Spy,
    both_modes,
    every_game,
    make,
    make_aec,
    make_parallel,
    make_vec,
    new_game,
    pick,
    same,
)

from ludogym import LudogymError

every_api = pytest.mark.parametrize("build", [make, make_vec, make_aec, make_parallel])


def midway(game, seed=0, **options):
    table, rng = new_game(game, 3, seed, **options), np.random.default_rng(0)
    for _ in range(4):
        table.step(pick(table.action_mask(), rng))
    return table


def first_game(env):
    return env.get_game(0) if hasattr(env, "get_game") else env.game


def ending(table):
    while not table.is_over:
        table.step(table.legal_actions()[0])
    return table.text()


@every_game
@every_api
def test_every_card_stays_and_later_draws_follow_the_seed(game, build):
    longer = {"max_rounds": 3} if game == "beffababbo" else {}  # A round's cards are all drawn at its start.
    env, start, endings = build(game, 3, **longer).unwrapped, midway(game, **longer), []
    before = start.to_json()
    for seed in (1, None, 1, None):
        env.reset(seed=seed, options={"game": start})
        assert first_game(env).text() == start.text()
        endings.append(ending(first_game(env)))
    assert endings[:2] == endings[2:] and endings[0] != endings[1]
    env.reset()
    assert first_game(env).text() != start.text() and start.to_json() == before


@every_game
def test_the_learner_takes_the_seat_to_act_unless_its_seat_is_fixed(game):
    start = midway(game)
    for seed in range(5):
        observation, info = make(game, 3, spy := Spy()).reset(seed=seed, options={"game": start})
        assert same(observation, start.observation()) and info["player"] == start.current_player and not spy.calls
    seat = (start.current_player + 1) % 3
    assert make(game, 3, spy, seat=seat).reset(options={"game": start})[1]["player"] == seat
    assert same(spy.calls[0][0][0], start.observation())


@every_game
@both_modes
def test_a_batch_takes_a_game_for_each_row_as_single_envs_would(game, opponents):
    games = [midway(game, 1), None, midway(game, 2), midway(game, 3)]
    envs, singles = make_vec(game, 3, opponents, size=4), [make(game, 3, opponents) for _ in games]
    for seed, picked in ((5, [0, 1, 2, 3]), (None, [0, 1]), (9, [2])):
        envs.reset(seed=seed, options={"game": games, "reset_mask": np.isin(range(4), picked)})
        for row in picked:
            singles[row].reset(seed=seed and seed + row, options={"game": games[row]})
        assert [each.to_json() for each in envs.call("game")] == [each.unwrapped.game.to_json() for each in singles]


@every_api
def test_a_game_that_does_not_fit_is_refused_and_play_goes_on(build):
    env, over = build("facestamp", 3).unwrapped, midway("facestamp")
    ending(over)
    env.reset(seed=0)
    for bad, message in (
        (midway("beffababbo"), "is beffababbo"),
        (new_game("facestamp", 2), "num_players=2"),
        (over, "is over"),
        ([midway("facestamp")] * 2, "Game"),
    ):
        with pytest.raises(LudogymError, match=message):
            env.reset(seed=1, options={"game": bad})
    assert first_game(env).to_json() == new_game("facestamp", 3).to_json()
    env.step({make_vec: [0] * 6, make_parallel: dict.fromkeys(getattr(env, "agents", []), 0)}.get(build, 0))


@every_api
@pytest.mark.filterwarnings("error")
def test_an_option_that_has_no_effect_warns(build):
    env = build("facestamp")
    for options, message in (
        ({"first_player": 1}, "when you make"),
        ({"gmae": 1}, "only 'game'"),
        ({"game": "facestamp"}, "not a ludogym.Game"),
        (7, "not a dict"),
    ):
        with pytest.warns(UserWarning, match=message):
            env.unwrapped.reset(options=options)
    for harmless in ({}, {"options": 1}, {"game": None}):
        env.reset(options=harmless)
