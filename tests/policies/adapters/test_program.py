"""`exec:` bots: what the protocol tells a program, and that a program plays wherever a bot does."""

import copy
import json
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from arena_bots import First
from arena_program import is_alive, messages_in, spelled

import ludogym
from ludogym.arena import BotFault

pytestmark = pytest.mark.slow


def by_id(messages, kind="move"):
    found = defaultdict(list)
    for message in messages:
        if message["type"] == kind:
            found[message["id"]].append(message)
    return found


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_program_is_told_exactly_what_its_seat_knows(game, tmp_path):
    bots = {"own": spelled("sound", 1, tmp_path / "heard"), "other": "greedy"}
    ludogym.match(game, bots, games=2, record=tmp_path / "games", paired=False)
    heard = messages_in(tmp_path / "heard")
    records = ludogym.read_records(tmp_path / "games")
    setup = records[0].setup
    expected = {"protocol": 1, "game": game, "options": setup.options, "actions": list(setup.actions)}
    assert heard[1] == {"type": "start", "pid": heard[0]["pid"], **expected}
    games = {moves[0]["seat"]: moves for moves in by_id(heard).values()}
    for record in records:
        seat = record.bots.index("own")
        position = ludogym.Game.deal(setup, record.seed, history=True)
        moves = iter(games[seat])
        events = []
        for action in record.actions:
            if position.current_player == seat:
                move = next(moves)
                events += move["events"]
                assert move.keys() == {"pid", "type", "id", "seat", "legal", "observation", "view", "events", "seed"}
                assert move["legal"] == position.legal_actions() and events == position.history(seat).tolist()
                assert move["observation"] == position.observation().tolist()
                assert move["view"] == json.loads(json.dumps(setup.decode(position.observation(), seat=seat)))
            position.step(action)
        assert next(moves, None) is None
        assert [end["reward"] for end in by_id(heard, "end")[move["id"]]] == [position.returns()[seat]]
    assert not is_alive(heard[0]["pid"])


def test_after_a_restart_each_open_game_is_sent_its_whole_history(tmp_path):
    for name, mode in (("sound", "sound"), ("restarted", "exit")):
        ludogym.match("facestamp", [spelled(mode, 30, tmp_path / name), "greedy"], games=6, on_fault="forfeit")
    histories = {}  # A move's seed tells which game and decision it is.
    for moves in by_id(messages_in(tmp_path / "sound")).values():
        for place, move in enumerate(moves):
            histories[move["seed"]] = [event for each in moves[: place + 1] for event in each["events"]]
    known = defaultdict(list)
    for move in (message for message in messages_in(tmp_path / "restarted") if message["type"] == "move"):
        known[move["pid"], move["id"]] += move["events"]
        assert known[move["pid"], move["id"]] == histories[move["seed"]]
    assert len(known) > 6


def test_a_program_gets_no_secret_and_its_command_meets_no_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("SOMETHING_PRIVATE", "secret")
    monkeypatch.chdir(tmp_path)
    ludogym.match("facestamp", [spelled("sound") + " $HOME;*", "random"], games=1)
    names = messages_in("$HOME;*")[0]["names"]
    assert "PATH" in names and not {"OPENAI_API_KEY", "SOMETHING_PRIVATE"} & set(names)


def test_by_default_a_programs_fault_stops_the_match_and_names_it(capsys):
    with pytest.raises(BotFault, match="'own' exited with status 1, after writing: I give up") as caught:
        ludogym.match("facestamp", {"own": spelled("exit"), "other": "random"}, games=2)
    assert caught.value.bot == "own" and caught.value.result.bots["own"].faults["error"] == 1
    assert capsys.readouterr().err.endswith("[own] I give up\n")


def test_a_command_that_names_no_program_is_refused_whatever_a_fault_costs():
    with pytest.raises(ludogym.LudogymError, match="no program 'no-such-program'"):
        ludogym.match("facestamp", ["exec:no-such-program --fast", "random"], on_fault="forfeit")


def test_a_program_is_an_opponent_and_survives_a_copy_in_mid_game():
    def play(opponent, duplicate):
        env = gym.make("ludogym/FaceStamp-v0", opponents=opponent).unwrapped
        _, info = env.reset(seed=1)
        seen = []
        for turn in range(30):
            env = duplicate(env) if turn == 3 else env
            observation, _, over, _, info = env.step(int(info["action_mask"].argmax()))
            seen.append(observation)
            if over:
                _, info = env.reset()
        return seen

    expected = play(First(), copy.deepcopy)
    for duplicate in (copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))):
        np.testing.assert_array_equal(play(spelled("sound"), duplicate), expected)


def test_a_program_plays_in_a_batch_in_a_dataset_and_for_one_move():
    def steps(opponent):
        envs = gym.make_vec("ludogym/BeffaBabbo-v0", 3, opponents=opponent)
        _, info = envs.reset(seed=0)
        for _ in range(10):
            observations, *_, info = envs.step(info["action_mask"].argmax(1))
        return observations

    np.testing.assert_array_equal(steps(spelled("sound")), steps(First()))
    own, expected = (ludogym.collect("facestamp", [bot, "greedy"], 4).actions for bot in (spelled("sound"), First()))
    np.testing.assert_array_equal(own, expected)
    game = ludogym.new_game("facestamp", 0)
    assert ludogym.choose_action(spelled("sound"), game) == game.legal_actions()[0]


def test_a_program_is_an_opponent_in_training(tmp_path):
    settings = {"steps": 128, "num_envs": 8, "rollout": 128, "batch_size": 64, "hidden": [8], "eval_games": 12}
    opponent = "own=" + spelled("sound", 1, tmp_path / "heard")
    result = ludogym.train("facestamp", tmp_path / "run", opponents=[opponent], self_play=0, max_turns=6, **settings)
    assert "own" in [score.name for score in result.against]
    assert len(by_id(messages_in(tmp_path / "heard"))) > 8
