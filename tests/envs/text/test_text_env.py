"""`ludogym/Text-v0` plays the same games as the numeric environments, in words."""

import copy
import hashlib
import pickle
import random
import re

import gymnasium as gym
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from support.environments import SHORT, every_game, every_table, make

import ludogym
from ludogym.envs.registry import GAMES

ID = "ludogym/Text-v0"


def make_text(game="facestamp", players=2, opponents="random", **options):
    return gym.make(ID, game=game, num_players=players, opponents=opponents, **SHORT[game] | options)


def play(env, seed, choose=lambda moves: "1"):
    """Each observation of a game, and the last step's reward and info."""
    text, info = env.reset(seed=seed)
    texts, over = [text], False
    while not over:
        text, reward, over, _, info = env.step(choose(info["legal_moves"]))
        texts.append(text)
    return texts, reward, info


def told(text):
    found = re.search(r"What has happened .*?:\n(.*?)\n\n", text, re.DOTALL)
    return found[1].split("\n") if found else []


@every_game
def test_it_passes_gymnasiums_checks(game):
    check_env(make_text(game).unwrapped, skip_render_check=True)


def test_the_default_opponents_are_those_of_the_games_own_id():
    env = gym.make(ID, game="beffababbo", render_mode="ansi")
    text, info = env.reset(seed=0)
    assert env.unwrapped.opponents == "learned-v1" and env.render() in text
    assert info["rules"] == ludogym.make_setup("beffababbo").rules()


@every_table
@pytest.mark.parametrize("opponents", ["random", None])
def test_it_is_the_numeric_game_with_forced_moves_played(game, players, opponents):
    words, numbers, rng = make_text(game, players, opponents), make(game, players, opponents), random.Random(players)
    text, info = words.reset(seed=3)
    mask, over = numbers.reset(seed=3)[1]["action_mask"], False
    while not over:
        legal = mask.nonzero()[0].tolist()
        place = rng.randrange(len(legal))
        if len(legal) > 1:
            actor, moves = info["player"], [numbers.unwrapped.game.describe(action) for action in legal]
            assert re.findall(r"^(\d+)\. (.*)", text, re.M) == [(str(n), move) for n, move in enumerate(moves, 1)]
            assert list(info["legal_moves"]) == moves and numbers.unwrapped.game.text(actor) in text
            text, reward, ended, _, info = words.step(rng.choice([moves[place].upper(), f"Move: {place + 1}"]))
        *_, over, _, numeric = numbers.step(legal[place])
        mask = numeric["action_mask"]
    assert ended and reward == numeric["rewards"][actor] and (info["shares"] == numeric["shares"]).all()
    assert numbers.unwrapped.game.outcome() in text and info["legal_moves"] == ()


@every_game
def test_the_observations_tell_each_event_once(game):
    env = make_text(game, 3, None)
    text, info = env.reset(seed=1)
    replay, events = ludogym.Game.deal_traced(env.unwrapped.setup, 1)
    heard = {seat: [] for seat in range(3)}
    while True:
        while len(replay.legal_actions()) == 1:
            events += replay.step_traced(replay.legal_actions()[0])
        seat = info["player"]
        heard[seat] += [line for line in told(text) if not line.startswith("Your move")]
        assert heard[seat] == [line for event in events if (line := event.narrate(seat))]
        if replay.is_over:
            break
        events += replay.step_traced(replay.legal_actions()[0])
        text, *_, info = env.step("1")


@pytest.mark.parametrize(("reply", "problem"), [("Hm.", "clear choice"), ("Move: 99", "move 99"), ("", "empty")])
def test_a_reply_that_cannot_be_used_follows_on_illegal(reply, problem):
    env = make_text(on_illegal="raise")
    env.reset(seed=1)
    before = env.unwrapped.game.to_json()
    with pytest.raises(ludogym.IllegalActionError, match=problem):
        env.step(reply)
    assert env.unwrapped.game.to_json() == before

    env.unwrapped.on_illegal = "replace"
    _, _, over, _, info = env.step(reply)
    assert not over and info["replaced_action"] and problem in info["problem"]
    info = env.step("1")[-1]
    assert not info["replaced_action"] and info["problem"] == ""

    env.unwrapped.on_illegal = "forfeit"
    text, reward, over, _, info = env.step(reply)
    assert (reward, over, info["illegal_action"]) == (-1, True, True) and "by forfeit" in text
    with pytest.raises(gym.error.ResetNeeded):
        env.step("1")


def test_a_number_is_refused_since_it_could_be_an_action_or_a_place_in_the_list():
    env = make_text()
    env.reset(seed=1)
    with pytest.raises(ludogym.IllegalActionError, match="is a str"):
        env.step(1)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_game_without_a_choice_still_pays_its_reward_at_a_step(seat):
    position = {"top": "red eye", "hands": {0: ["red eye"] + ["blue nose", "green ear"] * 2}, "player": 0}
    game = ludogym.new_game("facestamp", 0, position=position, max_turns=1)
    env = make_text(seat=seat, max_turns=1)
    text, info = env.reset(options={"game": game})
    assert "before you had a choice" in text and not info["rewards"].any()
    _, reward, over, _, info = env.step("anything")
    assert (reward, over, info["illegal_action"]) == (1 - 2 * seat, True, False)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(copied):
    env = make_text("beffababbo")
    env.reset(seed=2)
    env.step("2")
    twin = copied(env)
    assert [twin.step("1")[0] for _ in range(2)] == [env.step("1")[0] for _ in range(2)]


def test_it_runs_in_gymnasiums_vector_environments():
    envs = gym.make_vec(ID, 2, game="facestamp", opponents="random", max_turns=14)
    texts, _ = envs.reset(seed=5)
    assert list(texts) == [make_text().reset(seed=seed)[0] for seed in (5, 6)]
    assert any(envs.step(("1", "Move: 2"))[2].any() for _ in range(10))
    with pytest.raises(ValueError, match="shared_memory=False"):
        gym.make_vec(ID, 1, "async", opponents="random")


@pytest.mark.slow
def test_it_plays_a_game_that_has_no_events_and_no_written_rules():
    ludogym.register_game("tricks", "example/Tricks-v0", "support.tricks:SPEC")
    try:
        texts, reward, info = play(gym.make(ID, game="tricks", seat=1), 0, lambda moves: moves[-1])
    finally:
        for registry in (gym.registry, pettingzoo.aec_registry, pettingzoo.parallel_registry):
            del registry["example/Tricks-v0"]
        del GAMES["tricks"]
    assert "Player 0 plays" in "".join(texts) and "no written rules" in info["rules"]
    assert reward == info["rewards"][1] and not info["illegal_action"]


@pytest.mark.parametrize(("game", "digest"), [("facestamp", "a7ab60c243e7"), ("beffababbo", "d541ec9674b7")])
def test_the_wording_is_that_of_text_v0(game, digest):
    """A change to the rules' words, the narration, the table or the request takes a new id."""
    env = gym.make(ID, game=game, num_players=3, opponents="random")
    texts, _, info = play(env, 7, random.Random(0).choice)
    assert hashlib.sha256("".join([info["rules"], *texts]).encode()).hexdigest()[:12] == digest
