"""`from_text`: what a model is asked, how its failures are told from a server's, and what is written down."""

import json
import random
import re
import threading
import traceback
from pathlib import Path

import pytest
from support.environments import SHORT, every_game, make, make_vec, new_game, play, run_batch
from support.rules.hidden import twin

import ludogym
from ludogym.arena import BotFault, Stopped


class Model:
    """Gives these replies in turn, and then always takes the last move in the list."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies.pop(0) if self.replies else f"**Move: {len(moves_in(prompt))}**"
        if isinstance(reply, Exception):
            raise reply
        return reply


class Last:
    def act(self, observations, masks, seeds):
        return [mask.nonzero()[0][-1] for mask in masks]


def moves_in(prompt):
    return re.findall(r"^\d+\. (.*)", prompt, re.MULTILINE)


def match(bot, game="facestamp", games=4, **keywords):
    return ludogym.match(game, {"model": bot, "other": "random"}, games=games, **SHORT[game], **keywords)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@every_game
def test_a_model_plays_its_replies_and_is_asked_only_where_it_has_a_choice(game):
    model = Model()
    result = match(ludogym.from_text(model), game, record="model.jsonl")
    match(Last(), game, record="script.jsonl")
    assert lines_of("model.jsonl") == lines_of("script.jsonl")
    assert min(len(moves_in(prompt)) for prompt in model.prompts) == 2
    assert result.bots[0].usage == {"calls": len(model.prompts)} and result.bots[1].usage is None


def test_a_prompt_has_the_rules_the_whole_history_and_the_table():
    game = new_game("facestamp", seed=4, history=True)
    said = f"plays {game.setup.actions[game.legal_actions()[0]]}"
    while game.state.turns < 3 or len(game.legal_actions()) == 1:
        game.step(game.legal_actions()[0])
    model = Model()
    assert ludogym.choose_action(ludogym.from_text(model), game) == game.legal_actions()[-1]
    for part in (game.setup.rules(), "goes first.", said, game.text(game.current_player)):
        assert part in model.prompts[0]


@pytest.mark.parametrize("history", [False, True])
def test_twin_positions_give_the_same_prompt(history):
    hands = [["red eye", "blue nose", "eye joker", "green ear", "red wink"], ["blue eye"] * 3 + ["red nose"] * 2]
    model = Model()
    for seed, hidden in enumerate(hands):
        position = {"top": "red ear", "hands": {0: ["red mouth"] * 3 + ["blue ear"] * 2, 1: hidden}, "player": 0}
        ludogym.choose_action(
            ludogym.from_text(model), new_game("facestamp", 2, seed, position=position, history=history)
        )
    assert model.prompts[0] == model.prompts[1]


@every_game
def test_twins_give_the_same_prompt_all_through_a_game(game):
    rng, model = random.Random(0), Model()
    bot, true = ludogym.from_text(model), new_game(game, 3)
    while not true.is_over:
        for each in (true, twin(true, true.current_player, rng)):
            ludogym.choose_action(bot, each)
        true.step(rng.choice(true.legal_actions()))
    assert model.prompts[::2] == model.prompts[1::2] != []


def test_twin_games_in_which_another_seat_placed_other_cards_give_the_same_history():
    prompts = []
    for place in (0, -1):
        game = new_game("beffababbo", 4, 5, history=True, first_player=0)
        while game.current_player == 0:
            game.step(game.legal_actions()[place])
        ludogym.choose_action(ludogym.from_text(model := Model()), game)
        prompts.append((model.prompts[0], game.text(None)))
    assert prompts[0][0] == prompts[1][0] and prompts[0][1] != prompts[1][1]
    assert "Santa places a parcel under Jack." in prompts[0][0]


def test_a_bad_reply_is_asked_again_with_the_reason():
    model = Model("Move: 99", None)
    result = match(ludogym.from_text(model, retries=2))
    first, second, third = model.prompts[:3]
    assert "move 99" in second.removeprefix(first) and "empty" in third.removeprefix(first) and "99" not in third
    assert not any(result.bots[0].faults.values())


@pytest.mark.parametrize(("reply", "kind"), [("1 or 2", "unreadable"), ("Move: 99", "illegal")])
def test_a_reply_that_stays_bad_is_the_bots_fault_in_that_game_alone(reply, kind):
    with pytest.raises(BotFault, match=f"2 attempts.*{reply}"):
        match(ludogym.from_text(Model(reply, reply)))
    model = Model(reply, reply)
    score = match(ludogym.from_text(model), on_fault="forfeit").bots[0]
    assert {name: count for name, count in score.faults.items() if count} == {kind: 1}
    assert len(set(model.prompts)) == len(model.prompts) == score.usage["calls"]


@pytest.mark.parametrize("on_fault", ["stop", "forfeit", "random"])
def test_an_exception_from_ask_stops_the_run_and_costs_nobody_a_game(on_fault):
    match(ludogym.from_text(whole := Model()), games=4, record="whole.jsonl")
    replies = [f"{len(moves_in(prompt))}" for prompt in whole.prompts[:-1]]
    with pytest.raises(Stopped, match=r"could not be asked.*down for repairs") as stop:
        match(ludogym.from_text(Model(*replies, OSError("down for repairs"))), on_fault=on_fault, record="part.jsonl")
    result, kept = stop.value.result, lines_of("part.jsonl")
    assert not isinstance(stop.value, BotFault) and not any(result.bots[0].faults.values())
    assert 0 < result.games == len(kept) < 4 and all(game in lines_of("whole.jsonl") for game in kept)


def test_a_key_in_an_exception_or_a_reply_is_kept_out_of_messages_and_the_transcript(server):
    for reply in (ValueError(f"bad key {server.key}"), f"Move: {server.key}", f"{server.key} {'x' * 180}"):
        with pytest.raises(Stopped) as stop:
            match(ludogym.from_text(Model(reply), retries=0, transcript="log.jsonl"))
        assert server.key[-12:] not in "".join(traceback.format_exception(stop.value))
    assert server.key not in Path("log.jsonl").read_text() and "[OPENAI_API_KEY]" in Path("log.jsonl").read_text()


def test_calls_overlap_up_to_the_limit_and_change_no_game():
    lock, all_in, counts = threading.Lock(), threading.Event(), {"now": 0, "most": 0}

    def ask(prompt):
        with lock:
            counts["now"] += 1
            counts["most"] = max(counts.values())
            if counts["now"] == 6:
                all_in.set()
        all_in.wait(0.2)
        with lock:
            counts["now"] -= 1
        return str(len(moves_in(prompt)))

    match(ludogym.from_text(ask, concurrency=6), games=24, record="together.jsonl")
    match(Last(), games=24, record="alone.jsonl")
    assert counts["most"] == 6 and lines_of("together.jsonl") == lines_of("alone.jsonl")


def test_after_a_failure_no_further_call_is_begun():
    model = Model(*[OSError()] * 100)
    with pytest.raises(ludogym.LudogymError, match="could not be asked"):
        make_vec("facestamp", opponents=ludogym.from_text(model, concurrency=3), size=40).reset(seed=0)
    assert 1 <= len(model.prompts) <= 3


@every_game
def test_a_model_is_an_opponent_in_the_environments(game):
    model = Model()
    rewards = [play(make(game, 3, bot), 1)[-1][1] for bot in (ludogym.from_text(model), Last())]
    assert rewards[0] == rewards[1] and "What has happened so far" in model.prompts[-1]
    runs = []
    for bot in (ludogym.from_text(Model()), Last()):
        envs = make_vec(game, 2, bot, size=2)
        runs.append([step[0].tolist() for step in run_batch(envs, envs.reset(seed=0)[1], 12)])
    assert runs[0] == runs[1]


def test_the_transcript_has_every_prompt_reply_move_and_reward():
    model = Model("Hm.")
    match(ludogym.from_text(model, transcript="log.jsonl"), record="games.jsonl")
    lines = lines_of("log.jsonl")
    calls = [line for line in lines if line["type"] == "call"]
    assert {(line["format"], line["version"]) for line in lines} == {("ludogym-transcript", 1)}
    assert [call["prompt"] for call in calls] == model.prompts
    assert [(call["attempt"], call["fault"]) for call in calls[:2]] == [(1, "unreadable"), (2, None)]
    assert calls[0]["reply"] == "Hm." and calls[1]["move"] == moves_in(calls[1]["prompt"])[-1]

    written = set()
    for start in (line for line in lines if line["type"] == "start"):
        *moves, end = [line for line in lines if line["id"] == start["id"]][1:]
        written.add((start["seat"], *(move["action"] for move in moves if move["action"] is not None), end["reward"]))
    played = set()
    for record in lines_of("games.jsonl"):
        game, seat = ludogym.new_game("facestamp", record["seed"], **record["options"]), record["bots"].index("model")
        own = []
        for action in record["actions"]:
            own += [action] * (game.current_player == seat)
            game.step(action)
        played.add((seat, *own, game.returns()[seat]))
    assert written == played


def test_a_transcript_is_added_to_and_gives_an_abandoned_game_no_reward():
    for _ in range(2):
        env = make("facestamp", 2, ludogym.from_text(Model(), transcript="log.jsonl"), seat=1, first_player=0)
        env.reset(seed=0)
        env.close()
    assert [line["reward"] for line in lines_of("log.jsonl") if line["type"] == "end"] == [None, None]


def test_a_transcript_that_cannot_be_written_stops_the_run_with_no_fault(tmp_path):
    (tmp_path / "gone").mkdir()
    bot = ludogym.from_text(Model(), transcript="gone/log.jsonl")
    (tmp_path / "gone").rmdir()
    with pytest.raises(Stopped, match="cannot write the transcript") as stop:
        match(bot, on_fault="forfeit")
    assert not isinstance(stop.value, BotFault) and stop.value.result.games == 0


async def ask_later(prompt):
    return "1"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ask", "gpt"),
        ("ask", ask_later),
        ("retries", -1),
        ("concurrency", 0),
        ("concurrency", "8"),
        ("transcript", 3),
        ("transcript", "no/such/folder.jsonl"),
        ("transcript", "games.jsonl"),
    ],
)
def test_a_wrong_argument_is_named(name, value):
    Path("games.jsonl").write_text('{"format":"ludogym-record"}\n')
    with pytest.raises(ludogym.LudogymError, match=name):
        ludogym.from_text(**{"ask": Model(), name: value})


def test_an_ask_that_returns_no_text_is_told_so():
    with pytest.raises(Stopped, match="must return the reply as a str, not as dict"):
        match(ludogym.from_text(lambda prompt: {"content": "1"}))


@every_game
def test_chat_format_has_the_prompts_that_a_model_would_get_and_replies_that_play_the_same_moves(game):
    model = Model()
    data = ludogym.collect(game, {"model": ludogym.from_text(model), "other": "random"}, games=3, **SHORT[game])
    data.to_chat("all.jsonl")
    data.to_chat("model.jsonl", bot="model")
    everyone, own = lines_of("all.jsonl"), lines_of("model.jsonl")
    assert [line["reward"] for line in everyone] == data.returns[data.masks.sum(axis=1) > 1].tolist()
    assert own == [line for line in everyone if line["bot"] == "model"]
    assert sorted(line["messages"][0]["content"] for line in own) == sorted(model.prompts)

    answers = {line["messages"][0]["content"]: line["messages"][1]["content"] for line in everyone}
    again = ludogym.collect(game, [ludogym.from_text(answers.__getitem__)] * 2, games=3, **SHORT[game])
    assert again.actions.tolist() == data.actions.tolist()
    with pytest.raises(ludogym.LudogymError, match="bot must be one of 'model', 'other'"):
        data.to_chat("all.jsonl", bot="master")
