"""One game at a time: turns, rewards, masks and arrays."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from support.environments import (
    arrays_in,
    both_modes,
    every_game,
    every_table,
    make,
    make_aec,
    make_parallel,
    make_vec,
    new_game,
    pick,
    play,
    play_on,
    same,
)

import ludogym
from ludogym.envs.registry import GAMES


@every_table
def test_with_every_seat_in_hand_the_env_is_the_game(game, players):
    env, rng = make(game, players), np.random.default_rng(0)
    for seed in range(5):
        (observation, info), twin, ended = env.reset(seed=seed), new_game(game, players, seed), False
        while not ended:
            actor = twin.current_player
            assert info["player"] == actor
            assert same(observation, twin.observation(actor))
            assert info["action_mask"].nonzero()[0].tolist() == twin.legal_actions()
            twin.step(action := pick(info["action_mask"], rng))
            observation, reward, ended, truncated, info = env.step(action)
            assert (ended, truncated, reward) == (twin.is_over, False, twin.returns()[actor])
            assert same(info["rewards"], twin.returns())
        assert info["player"] == actor
        assert same(observation, twin.observation(actor))


@every_table
@both_modes
def test_rewards_come_once_and_follow_the_shares(game, players, opponents):
    env, winners = make(game, players, opponents), set()
    sides = 4 if game == "beffababbo" else players
    for seed in range(40):
        *before, (_, reward, _, truncated, info) = steps = play(env, seed)
        assert not any(step[-1]["rewards"].any() or step[-1]["shares"].any() for step in before)
        assert not any(step[1] for step in before[1:])
        shares = info["shares"]
        winners.add(np.count_nonzero(shares))
        assert shares.shape == (sides,)
        assert shares[shares > 0] == pytest.approx(1 / np.count_nonzero(shares))
        assert info["rewards"] == pytest.approx((sides * shares[:players] - 1) / (sides - 1))
        assert reward == info["rewards"][steps[-2][-1]["player"]]
        assert (truncated, info["illegal_action"]) == (False, False)
        assert info["is_success"] is bool(shares[info["player"]])
        assert not any(step[-1]["is_success"] for step in before)
    assert {1, 2} <= winners


def test_a_seat_is_paid_for_the_character_that_it_supports():
    env = make("beffababbo", 2, characters=["Jack", "Befana"], max_rounds=3)
    for seed in range(20):
        info = play(env, seed)[-1][-1]
        assert info["rewards"] == pytest.approx((4 * info["shares"][[3, 1]] - 1) / 3)
        assert info["is_success"] == (info["shares"][[3, 1][info["player"]]] > 0)


@every_table
def test_the_learner_keeps_its_seat_to_the_last_observation(game, players):
    env, seats = make(game, players, "random"), set()
    for seed in range(30):
        steps = play(env, seed)
        (seat,) = {step[-1]["player"] for step in steps}
        seats.add(seat)
        assert same(steps[-1][0], env.unwrapped.game.observation(seat))
        assert steps[-1][1] == env.unwrapped.game.returns()[seat]
    assert seats == set(range(players))


@every_table
def test_seat_fixes_the_learners_seat(game, players):
    env = make(game, players, "random", seat=players - 1)
    assert {step[-1]["player"] for seed in range(8) for step in play(env, seed)} == {players - 1}


@every_game
def test_a_loss_on_an_opponents_move_is_reported(game):
    env, losses = make(game, 3, "random"), 0
    for seed in range(30):
        _, reward, _, _, info = play(env, seed)[-1]
        if env.unwrapped.game.state.player != info["player"] and not info["shares"][info["player"]]:
            losses += 1
            assert reward == pytest.approx(-1 / (len(info["shares"]) - 1))
    assert losses


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("on_illegal", ["forfeit", "raise"])
@pytest.mark.parametrize("action", [0, 46])
def test_a_game_that_ends_before_the_learners_turn_is_scored_by_the_next_step(players, on_illegal, action):
    env = make("facestamp", players, "random", seat=1, first_player=0, max_turns=1, on_illegal=on_illegal)
    rewards = set()
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        over = env.unwrapped.game
        assert (over.is_over, over.seed, info["player"]) == (True, seed, 1)
        assert info["action_mask"].nonzero()[0].tolist() == [46]
        assert not info["rewards"].any()
        last, reward, ended, _, info = env.step(action)
        assert (reward, ended, info["illegal_action"]) == (over.returns()[1], True, False)
        assert same(last, observation)
        rewards.add(reward)
    assert len(rewards) > 1


@every_table
@both_modes
def test_observations_and_masks_fit_their_spaces(game, players, opponents):
    env = make(game, players, opponents, **({"max_turns": 1000} if game == "facestamp" else {"max_rounds": 60}))
    assert np.isfinite([env.observation_space.low, env.observation_space.high]).all()
    (observation, info), ended = env.reset(seed=1), False
    while True:
        assert observation in env.observation_space
        assert (observation.dtype, observation.ndim, info["action_mask"].dtype) == (np.float32, 1, np.int8)
        assert same(env.unwrapped.action_masks(), info["action_mask"].astype(bool))
        assert env.unwrapped.state() in env.unwrapped.state_space
        if ended:
            break
        assert same(env.unwrapped.state()[: len(observation)], observation)
        observation, _, ended, _, info = env.step(env.action_space.sample(info["action_mask"]))
        assert not info["illegal_action"]
    assert info["action_mask"].nonzero()[0].tolist() == [env.action_space.n - 1]


@every_table
def test_spaces_do_not_depend_on_the_table(game, players):
    env, other = make(game, players), gym.make(GAMES[game].env_id, opponents=None)
    assert (env.observation_space, env.action_space) == (other.observation_space, other.action_space)
    assert type(env.action_space) is gym.spaces.Discrete


@every_game
@both_modes
def test_returned_arrays_are_the_callers_own(game, opponents):
    env, rng = make(game, 3, opponents), np.random.default_rng(0)
    expected, result = copy.deepcopy(play(env, 3)), env.reset(seed=3)
    seen = []
    for step in expected:
        assert same(result, step)
        action = pick(result[-1]["action_mask"], rng)
        for array in arrays_in([result, env.unwrapped.action_masks(), env.unwrapped.state()]):
            array[...] = 1
            seen.append(array)
        result = env.reset() if step is expected[-1] else env.step(action)
    assert all((array == 1).all() for array in seen)


@every_game
@both_modes
def test_the_mask_can_be_part_of_the_observation(game, opponents):
    env = make(game, 3, opponents, mask_in="observation")
    for (seen, *rest), (plain, *expected) in zip(play(env, 0), play(make(game, 3, opponents), 0), strict=True):
        assert seen in env.observation_space
        assert same((seen, rest), ({"observation": plain, "action_mask": expected[-1]["action_mask"]}, expected))


@pytest.mark.parametrize("build", [make, make_vec, make_aec, make_parallel])
def test_rendering_warns_until_a_mode_is_set(build):
    env = build("facestamp").unwrapped
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="no render_mode"):
        assert env.render() is None
    env.render_mode = "ansi"
    assert env.render()


@every_game
def test_game_is_a_copy(game):
    env = make(game)
    expected, (_, info) = play(env, 0)[1:], env.reset(seed=0)
    copied = env.unwrapped.game
    copied.step(copied.legal_actions()[0])
    assert same(play_on(env, info), expected)


@every_game
@both_modes
def test_stepping_needs_a_game_in_play(game, opponents):
    env = make(game, 2, opponents).unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    with pytest.raises(ludogym.LudogymError, match="reset"):
        env.action_masks()
    play(env, 0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(env.action_space.n - 1)


@every_game
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "num_players must be"),
        ({"colour": "red"}, "no option 'colour'; its options are num_players"),
        ({"on_illegal": "ignore"}, "'forfeit', 'raise'"),
        ({"mask_in": "both"}, "mask_in must be one of 'info', 'observation'"),
        ({"events": -1}, "events must be a whole number"),
        ({"seat": 0}, "seat needs opponents"),
        ({"opponents": "random", "seat": 2}, "seat must be a whole number from 0 to 1"),
        ({"opponents": "clever"}, "unknown bot 'clever'; choose random"),
        ({"opponents": ["random", "random"]}, "lists 2 policies; 2 players need 1"),
        ({"opponents": 7}, "not a policy"),
    ],
)
def test_a_bad_option_names_its_cause(game, options, message):
    with pytest.raises(ludogym.LudogymError, match=message):
        make(game, **options)
