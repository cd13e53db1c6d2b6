"""Virtual players: who sits where, what they are shown, and what happens when they fail."""

import gc
import pickle
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from support.environments import (
    Spy,
    every_game,
    every_table,
    make,
    make_vec,
    new_game,
    pick,
    play,
    play_on,
    run_batch,
    same,
)

import ludogym
from ludogym.envs.registry import GAMES


@every_table
def test_a_list_is_seated_in_play_order_and_each_bot_sees_its_own_seat(game, players):
    for seed in range(4):
        spies = [Spy() for _ in range(players - 1)]
        env, twin, rng = make(game, players, spies), new_game(game, players, seed), np.random.default_rng(0)
        learner = play(env, seed)[0][1]["player"]
        while not twin.is_over:
            if twin.current_player == learner:
                twin.step(pick(twin.action_mask(), rng))
                continue
            observations, masks, _ = spies[(twin.current_player - learner) % players - 1].calls.pop(0)
            assert same((observations, masks), (twin.observation()[None], twin.action_mask()[None]))
            twin.step(masks.argmax())
        assert not any(spy.calls for spy in spies)
        assert twin.to_json() == env.unwrapped.game.to_json()


@every_game
def test_names_objects_and_lists_mean_the_same(game):
    policy = ludogym.load_policy("random", game=game)
    expected = play(make(game, 3, "random"), 0)
    for opponents in (
        policy,
        ["random", "random"],
        ("random", policy),
        {"a": policy},
        {"a": "random", "b": policy},
        "a=random",
    ):
        assert same(play(make(game, 3, opponents), 0), expected)


@every_game
def test_opponents_act_on_whole_batches(game):
    spy = Spy()
    envs = make_vec(game, 4, spy, size=512)
    run_batch(envs, envs.reset(seed=0)[1], 12)
    assert sum(len(masks) for _, masks, _ in spy.calls) > 40 * len(spy.calls) > 0


@every_game
def test_a_bots_seeds_differ_from_move_to_move(game):
    spy = Spy()
    envs = make_vec(game, 4, spy, size=8)
    run_batch(envs, envs.reset(seed=0)[1], 20)
    seeds = np.concatenate([seeds for _, _, seeds in spy.calls]).tolist()
    assert len(set(seeds)) == len(seeds) > 100


@every_game
def test_a_bot_that_scribbles_on_its_arguments_harms_nothing(game):
    class Scribbler:
        def act(self, observations, masks, seeds):
            actions = masks.argmax(1)
            observations[:] = masks[:] = seeds[:] = 1
            return actions

    assert same(play(make(game, 3, Scribbler()), 0), play(make(game, 3, Spy()), 0))


@every_game
@pytest.mark.parametrize("build", [make, make_vec])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda masks: masks.argmin(1), "broke the rules"),
        (lambda masks: np.full(len(masks), -1), "broke the rules"),
        (lambda masks: np.full(len(masks), 10**9), "broke the rules"),
        (lambda masks: masks.argmax(1) / 1, "whole numbers"),
        (lambda masks: None, "whole numbers"),
        (lambda masks: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_opponent_raises_and_the_env_then_needs_a_reset(game, build, answer, message):
    class Faulty:
        broken = False

        def act(self, observations, masks, seeds):
            return answer(masks) if self.broken else masks.argmax(1)

    env = build(game, 2, bot := Faulty()).unwrapped
    (_, info), bot.broken = env.reset(seed=0), True
    with pytest.raises(ludogym.PolicyError, match=f"'Faulty'.*{message}"):
        for _ in range(20):
            info = env.step(info["action_mask"].argmax(-1))[-1]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(info["action_mask"].argmax(-1))
    bot.broken = False
    assert same(env.reset(seed=0), build(game, 2, Spy()).reset(seed=0))


@every_table
def test_the_default_opponents_are_learned_v1(game, players):
    env_id = GAMES[game].env_id
    assert gym.spec(env_id).kwargs["opponents"] == "learned-v1"
    named = gym.make(env_id, num_players=players, opponents="learned-v1")
    assert same(play(gym.make(env_id, num_players=players), 0), play(named, 0))


@pytest.mark.parametrize(
    ("game", "deck"), [("facestamp", {"red wink": 9, "red eye": 9}), ("beffababbo", {"gift": 20, "bomb 1": 9})]
)
def test_on_a_deck_that_learned_v1_does_not_fit_it_is_refused_and_the_default_is_learned_v2(game, deck):
    env_id = GAMES[game].env_id
    with pytest.raises(ludogym.LudogymError, match="Name another"):
        gym.make(env_id, deck=deck, opponents="learned-v1")
    env, named = gym.make(env_id, deck=deck), gym.make(env_id, deck=deck, opponents="learned-v2")
    for each in (env, gym.make(EnvSpec.from_json(env.spec.to_json())), gym.make(pickle.loads(pickle.dumps(env.spec)))):
        assert same(play(each, 0), play(named, 0))
    for mode in (None, "sync"):
        assert gym.make_vec(env_id, 2, mode, deck=deck).get_attr("opponents") == ("learned-v2",) * 2
    assert gym.spec(env_id).kwargs["opponents"] == "learned-v1"


@every_game
def test_none_in_the_list_leaves_that_seat_to_the_caller(game):
    steps = play(env := make(game, 3, [None, spy := Spy()], seat=2), 0)
    assert {step[-1]["player"] for step in steps} == {2, 0}
    assert len(spy.calls) == env.unwrapped.game.state.decisions[1]
    assert steps[-1][1] == steps[-1][-1]["rewards"][steps[-2][-1]["player"]]


@every_game
@pytest.mark.parametrize(
    ("before", "after"), [("random", "greedy"), ("greedy", ["random", "expert"]), (None, "random"), ("random", None)]
)
def test_new_opponents_play_from_the_next_deal(game, before, after):
    env = make(game, 3, before)
    expected, (_, info) = play(env, 0)[1:], env.reset(seed=0)
    env.unwrapped.opponents = after
    assert env.unwrapped.opponents == after
    assert same(play_on(env, info), expected)
    assert same(play(env, 1), play(make(game, 3, after), 1))


@every_game
def test_a_refused_swap_changes_nothing(game):
    envs = make_vec(game, 2, "random", size=2)
    for values in (["greedy", "clever"], ["greedy", ["random", "random"]], ["greedy"], 7):
        with pytest.raises(ludogym.LudogymError):
            envs.set_attr("opponents", values)
    assert envs.get_attr("opponents") == ("random", "random")
    assert same(envs.reset(seed=0), make_vec(game, 2, "random", size=2).reset(seed=0))


def test_a_bot_that_has_left_every_game_is_let_go():
    envs = make_vec("facestamp", 2, "random")
    envs.opponents = bot = Spy()
    info, watched = envs.reset(seed=0)[1], weakref.ref(bot)
    envs.opponents = bot = "random"
    assert watched() is not None
    run_batch(envs, info, 30)
    gc.collect()
    assert watched() is None


def test_a_new_seat_holds_from_the_next_deal():
    env = make("facestamp", 3, "random", seat=0)
    _, info = env.reset(seed=0)
    env.unwrapped.seat = 2
    assert {step[-1]["player"] for step in play_on(env, info)} == {0}
    assert {step[-1]["player"] for step in play(env, 0)} == {2}
