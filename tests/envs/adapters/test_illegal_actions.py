"""Masked actions forfeit or raise. Actions outside the space always raise."""

import copy

import numpy as np
import pytest
from support.environments import (
    both_modes,
    every_game,
    every_table,
    make,
    make_aec,
    make_vec,
    masked,
    new_game,
    pick,
    play,
    play_on,
    run_batch,
    same,
)

from ludogym import IllegalActionError
from ludogym.envs.adapters._illegal import replacements


def forfeit_shares(game, players, seat):
    sides = 4 if game == "beffababbo" else players
    return (np.arange(sides) != seat) / (sides - 1)


@every_table
@both_modes
def test_a_masked_action_forfeits(game, players, opponents):
    env = make(game, players, opponents)
    for seed in range(6):
        _, info = env.reset(seed=seed)
        seat = info["player"]
        _, reward, ended, truncated, info = env.step(masked(info["action_mask"]))
        assert (ended, truncated, info["illegal_action"], info["player"]) == (True, False, True, seat)
        assert info["shares"] == pytest.approx(forfeit_shares(game, players, seat))
        assert reward == info["rewards"][seat] == pytest.approx(-1 / (len(info["shares"]) - 1))
        assert info["action_mask"].nonzero()[0].tolist() == [env.action_space.n - 1]


@every_table
def test_the_mask_is_what_step_accepts(game, players):
    env, rng = make(game, players, on_illegal="raise").unwrapped, np.random.default_rng(0)
    (_, info), ended = env.reset(seed=0), False
    while not ended:
        for action, allowed in enumerate(info["action_mask"]):
            if allowed:
                assert not copy.deepcopy(env).step(action)[-1]["illegal_action"]
            elif rng.random() < 0.25:
                with pytest.raises(IllegalActionError, match="the legal actions are"):
                    env.step(action)
        _, _, ended, _, info = env.step(pick(info["action_mask"], rng))


@every_table
@both_modes
def test_raising_leaves_the_game_as_it_was(game, players, opponents):
    env = make(game, players, opponents, on_illegal="raise")
    expected, (_, info) = play(env, 0)[1:], env.reset(seed=0)
    with pytest.raises(IllegalActionError):
        env.step(masked(info["action_mask"]))
    assert same(play_on(env, info), expected)


@every_game
@both_modes
@pytest.mark.parametrize("action", [-1, -2, 47, 128, 2**64, 1.0, True, None, "0", np.array([0, 1]), np.uint64(2**63)])
def test_an_action_outside_the_space_raises(game, opponents, action):
    env = make(game, 2, opponents).unwrapped
    expected, (_, info) = play(env, 0)[1:], env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="from 0 to"):
        env.step(action)
    assert same(play_on(env, info), expected)


@every_game
@pytest.mark.parametrize("kind", [int, np.int8, np.uint64, np.array])
def test_any_whole_number_is_an_action(game, kind):
    env = make(game)
    action = int(env.reset(seed=0)[1]["action_mask"].argmax())
    expected, _ = env.step(action), env.reset(seed=0)
    assert same(env.step(kind(action)), expected)


@every_table
@both_modes
def test_in_a_batch_only_the_offender_forfeits(game, players, opponents):
    envs = make_vec(game, players, opponents)
    _, before = envs.reset(seed=0)
    actions = before["action_mask"].argmax(1)
    actions[2] = masked(before["action_mask"][2])
    _, rewards, ended, _, info = envs.step(actions)
    assert ended.nonzero()[0].tolist() == info["illegal_action"].nonzero()[0].tolist() == [2]
    assert info["shares"][2] == pytest.approx(forfeit_shares(game, players, before["player"][2]))
    assert rewards[2] < 0


@every_game
@both_modes
@pytest.mark.parametrize("fault", ["masked", -1, -2, 47, 2**40, "short", "floats"])
def test_a_refused_step_changes_no_game_of_the_batch(game, opponents, fault):
    envs = make_vec(game, 3, opponents, on_illegal="raise" if fault == "masked" else "forfeit")
    expected, (_, info) = run_batch(envs, envs.reset(seed=0)[1], 5), envs.reset(seed=0)
    actions = info["action_mask"].argmax(1)
    if fault in ("short", "floats"):
        actions, message = actions[1:] if fault == "short" else actions / 1, "6 whole numbers"
    else:
        actions[4], message = masked(info["action_mask"][4]) if fault == "masked" else fault, "game 4"
    with pytest.raises(IllegalActionError, match=message):
        envs.step(actions)
    assert same(run_batch(envs, info, 5), expected)


@every_table
def test_a_forfeit_reaches_every_pettingzoo_agent(game, players):
    env, paid = make_aec(game, players), {}
    env.reset(seed=0)
    seat = env.possible_agents.index(env.agent_selection)
    env.step(masked(env.last()[0]["action_mask"]))
    for agent in env.agent_iter():
        _, paid[agent], ended, _, info = env.last()
        assert ended and info["illegal_action"]
        env.step(None)
    shares = forfeit_shares(game, players, seat)
    expected = (len(shares) * shares[:players] - 1) / (len(shares) - 1)
    assert [paid[agent] for agent in env.possible_agents] == pytest.approx(expected)


@every_table
def test_a_refusal_leaves_pettingzoos_turn_where_it_was(game, players):
    env = make_aec(game, players, on_illegal="raise")
    env.reset(seed=0)
    agent, before = env.agent_selection, env.last()
    with pytest.raises(IllegalActionError):
        env.step(masked(before[0]["action_mask"]))
    assert env.agent_selection == agent
    assert same(env.last(), before)


@every_game
@both_modes
def test_a_replaced_action_is_a_legal_one_and_changes_no_card(game, opponents):
    env, ended = make(game, 3, opponents, on_illegal="replace").unwrapped, False
    _, info = env.reset(seed=0)
    assert info["replaced_action"] is False
    while not ended:
        twins = [copy.deepcopy(env) for _ in np.flatnonzero(info["action_mask"])]
        for twin, action in zip(twins, np.flatnonzero(info["action_mask"]), strict=True):
            assert twin.step(action)[-1]["replaced_action"] is False
        _, _, ended, _, info = env.step(masked(info["action_mask"]))
        assert (info["replaced_action"], info["illegal_action"]) == (True, False)
        assert env.game.to_json() in [twin.game.to_json() for twin in twins]


def test_replacements_are_uniform_over_the_legal_actions():
    games = (new_game("facestamp", seed=seed) for seed in range(99))
    start = next(game for game in games if len(game.legal_actions()) == 4)
    envs = make_vec("facestamp", size=2000, on_illegal="replace")
    envs.reset(seed=0, options={"game": start})
    chosen, counts = np.unique(replacements(envs.batch, envs.batch.all_rows), return_counts=True)
    assert chosen.tolist() == start.legal_actions()
    assert counts == pytest.approx(500, abs=70)


@every_table
def test_game_step_always_raises(game, players):
    table = new_game(game, players)
    before = table.to_json()
    for action in (masked(table.action_mask()), -1, 128):
        with pytest.raises(IllegalActionError):
            table.step(action)
    assert table.to_json() == before
