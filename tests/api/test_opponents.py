"""Virtual players: who sits where, what they are shown, and what happens when they fail."""

import gymnasium as gym
import numpy as np
import pytest
from api.support import Spy, every_game, every_table, make, make_vec, new_game, pick, play, run_batch, same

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
    for opponents in (policy, ["random", "random"], ("random", policy)):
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
def test_with_a_deck_that_the_default_does_not_fit_the_error_says_to_name_another(game, deck):
    with pytest.raises(ludogym.LudogymError, match="Name another"):
        gym.make(GAMES[game].env_id, deck=deck)
    assert play(gym.make(GAMES[game].env_id, deck=deck, opponents="random"), 0)[-1][-1]["shares"].any()
