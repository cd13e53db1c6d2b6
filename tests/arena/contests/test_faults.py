"""A fault costs its owner one game, and a bot plays alike in this process and in its own."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import ClassVar

import pytest
from arena_bots import FAULTS, Faulty, First, raising
from arena_program import is_alive, messages_in, spelled

from ludogym import Game, LudogymError, from_text, match, read_records, tournament
from ludogym.arena import BotFault, Interrupted, Stopped
from ludogym.policies._adapters import hosted, program
from ludogym.policies._adapters._processes.child import launcher

slow = pytest.mark.slow
PATIENT = 120  # Seconds for a move, where no timeout is meant.
EVERY = 40


@pytest.fixture(scope="module", autouse=True)
def one_launcher():
    """Each launcher imports Ludogym, so these tests share one."""
    with launcher.held():
        yield


@pytest.fixture
def impatient(monkeypatch):
    """Short allowances for a start. Only for bots that are meant to time out, since a busy machine may delay any."""
    for name in ("START_SECONDS", "LEAST_START_SECONDS"):
        monkeypatch.setattr(program, name, 0.05)
    monkeypatch.setattr(hosted, "LOAD_SECONDS", 0.2)


class Unlucky(First):
    """Plays its first legal action, but fails on any batch in which a row's seed is a multiple of `every`."""

    def __init__(self, fault, every=EVERY):
        super().__init__("own")
        self.fault = fault
        self.every = every

    def act(self, observations, masks, seeds):
        unlucky = seeds % self.every == 0
        if self.fault == "illegal":
            return [mask.argmin() if bad else mask.argmax() for mask, bad in zip(masks, unlucky, strict=True)]
        return FAULTS[self.fault](masks) if unlucky.any() else masks.argmax(1)


def played(bot, path, game="facestamp", games=12, **arguments):
    """A match's result, and its games without the wording of their faults."""
    arguments = {"on_fault": "forfeit", **arguments}
    result = match(game, {"own": bot, "other": "greedy"}, games, record=path, **arguments)
    return result, [
        (record.actions, record.shares, record.forfeit and record.forfeit.seat) for record in read_records(path)
    ]


def kinds(score):
    return {kind: count for kind, count in score.faults.items() if count}


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("raised ZeroDivisionError: oops", "error"),
        ("tried to end the program", "error"),
        ("returned None", "unreadable"),
        ("whole numbers", "unreadable"),
        ("illegal", "illegal"),
    ],
)
def test_a_fault_costs_its_owner_that_game_and_changes_no_other(fault, kind, tmp_path):
    result, games = played(Unlucky(fault), tmp_path / "faulty", games=30)
    _, sound = played(First(), tmp_path / "sound", games=30)
    forfeits = [record for record in read_records(tmp_path / "faulty") if record.forfeit]
    assert result.complete and 0 < len(forfeits) < 30 and not result.bots["own"].retired
    assert kinds(result.bots["own"]) == {kind: len(forfeits)} and kinds(result.bots["other"]) == {}
    for (actions, shares, seat), whole in zip(games, sound, strict=True):
        assert (actions, shares, seat) == whole if seat is None else actions == whole[0][: len(actions)]
    for record in forfeits:
        assert (record.version, record.forfeit.kind, record.bots[record.forfeit.seat]) == (2, kind, "own")
        assert record.replay().returns()[record.forfeit.seat] == -1
    assert f"Faults  {'  '.join(result.bots[0].faults)}" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["bots"][0]["faults"][kind] == len(forfeits)
    assert len({*result.bots, *result.sides}) == 4


@slow
@pytest.mark.parametrize(("game", "seats"), [("facestamp", 3), ("beffababbo", 2)])
def test_a_forfeited_game_is_told_drawn_and_saved_and_others_stay_at_version_1(ludogym, game, seats):
    match(game, [Unlucky("illegal", 25), *["greedy"] * (seats - 1)], 12, record="games", on_fault="forfeit")
    lines = [json.loads(line) for line in Path("games").read_text().splitlines()]
    assert {(line["version"], "forfeit" in line) for line in lines} == {(1, False), (2, True)}
    number, record = next(pair for pair in enumerate(read_records("games"), 1) if pair[1].forfeit)
    assert Game.from_json(record.replay().to_json()).outcome().endswith("by forfeit.")
    assert len(record.decisions()) == len(record.actions) and record.positions()[-1].svg()
    assert "own forfeits (illegal): it broke the rules" in ludogym(f"replay games --game {number}")[1]
    assert "own forfeits (illegal)." in ludogym(f"replay games --game {number} --seat {not record.forfeit.seat:d}")[1]
    assert "after a forfeit by seat" in ludogym("replay games --list")[1]
    lines[number - 1]["forfeit"]["seat"] = int(not record.forfeit.seat)
    with pytest.raises(LudogymError, match="is not to move"):
        type(record).from_json(json.dumps(lines[number - 1])).replay()


def test_with_random_a_legal_move_is_made_and_no_game_is_forfeited(tmp_path):
    result, games = played(Unlucky("illegal", 5), tmp_path / "some", on_fault="random")
    assert result.complete and result.bots[0].faults["illegal"] > 12 and {seat for *_, seat in games} == {None}
    result, games = played(Unlucky("illegal", 1), tmp_path / "all", on_fault="random")
    assert result.bots[0].retired == 1 and games == played("random", tmp_path / "random")[1]


@slow
def test_a_bot_that_keeps_failing_is_retired_table_by_table():
    asked = Counter()

    class Hopeless(First):
        def act(self, observations, masks, seeds):
            asked["moves"] += len(masks)
            return masks.argmin(1)

    result = tournament("facestamp", ["greedy", "random", Hopeless("own")], games=200, on_fault="forfeit")
    own = result.bots["own"]
    assert (own.win_share, own.retired, kinds(own)) == (0, 2, {"illegal": 400}) and asked["moves"] <= 2 * 12


def test_a_bot_that_fails_late_in_every_game_is_retired_too(tmp_path):
    class Late(First):
        moves: ClassVar = Counter()

        def act(self, observations, masks, seeds, context):
            self.moves.update(context.ids.tolist())
            late = [self.moves[key] > 1 + seed % 2 for key, seed in zip(context.ids.tolist(), seeds, strict=True)]
            return [-1 if bad else mask.argmax() for mask, bad in zip(masks, late, strict=True)]

    result, _ = played(Late(), tmp_path / "games", games=100)
    assert result.bots[0].retired == 1 and len(Late.moves) == 12


def mumbler(calls, limit=10**9):
    """A language model whose replies cannot be read, and whose server fails after some calls."""

    def ask(prompt):
        if len(calls) >= limit:
            raise ConnectionError("the server is down")
        calls.append(prompt)
        return "Hmm."

    return from_text(ask, retries=0)


def test_a_language_model_is_asked_once_a_move_and_its_calls_are_reported():
    calls = []
    result = match("facestamp", [mumbler(calls), "greedy"], 30, on_fault="forfeit", move_seconds=1)
    assert result.bots[0].usage == {"calls": len(calls)} and kinds(result.bots[0]) == {"unreadable": len(calls)}
    assert len(calls) == 30 and "Language model" in str(result) and "usage" not in result.to_dict()["bots"][1]


@pytest.mark.parametrize("contest", [match, tournament])
def test_calls_to_a_server_are_announced_once_and_their_number_is_never_left_to_the_default(contest, capsys):
    calls = []
    model = mumbler(calls)
    model.name = "openai-api:model"
    with pytest.raises(LudogymError, match="default number of games"):
        contest("facestamp", [model, "greedy"])
    assert calls == []
    contest("facestamp", [model, "greedy"], 2, on_fault="forfeit")
    assert capsys.readouterr().err.count("calls to a server") == 1


def test_a_servers_failure_stops_the_run_and_costs_nobody_a_game(tmp_path):
    with pytest.raises(Stopped, match="server is down") as caught:
        played(mumbler([], limit=15), tmp_path / "games", games=100)
    result = caught.value.result
    assert not isinstance(caught.value, BotFault)
    assert 12 <= result.games == len(read_records(tmp_path / "games")) == result.bots[0].faults["unreadable"] <= 15


def test_a_fault_and_ctrl_c_name_the_bot(ludogym, monkeypatch):
    for error, stop in ((ValueError(), BotFault), (KeyboardInterrupt(), Interrupted)):
        with pytest.raises(stop) as caught:
            match("facestamp", {"other": "greedy", "stuck": Faulty(raising(error), moves=0)})
        assert caught.value.bot == "stuck"
    Path("stuck.py").write_text("def act(observations, masks, seeds):\n    raise KeyboardInterrupt\n")
    code, _, err = ludogym("match facestamp greedy stuck.py")
    assert code == 130 and "waiting for the bot 'stuck.py'" in err


@pytest.mark.parametrize(
    "arguments",
    [
        *({"on_fault": value} for value in ("ignore", None)),
        *({"move_seconds": value} for value in (0, -1, "1", True, float("nan"), float("inf"))),
        {"progress": 3},
        {"record": 3},
        {"game_options": [1]},
    ],
    ids=str,
)
@pytest.mark.parametrize("contest", [match, tournament])
def test_a_wrong_argument_is_named(contest, arguments):
    with pytest.raises(LudogymError, match=next(iter(arguments))):
        contest("facestamp", ["random", "greedy"], **arguments)


@pytest.mark.parametrize("name", ["exprt", "missing.py", "no_module:bot", "missing.safetensors"])
def test_a_misspelled_bot_is_never_forgiven(name):
    with pytest.raises(LudogymError, match=name.partition(":")[0]):
        match("facestamp", [name, "greedy"], on_fault="forfeit", move_seconds=1)


@slow
@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("illegal", "illegal"),
        ("outside", "illegal"),
        ("nonsense", "unreadable"),
        ("endless", "unreadable"),
        ("exit", "error"),
        ("crash", "error"),
    ],
)
def test_a_programs_fault_costs_the_same_games_as_a_python_bots(mode, kind, tmp_path):
    result, games = played(spelled(mode, EVERY), tmp_path / "program", move_seconds=PATIENT)
    expected, same = played(Unlucky("illegal"), tmp_path / "python")
    assert games == same and kinds(result.bots[0]) == {kind: expected.bots[0].faults["illegal"]}


@slow
@pytest.mark.parametrize("mode", ["hang", "deaf"])
def test_a_program_that_never_answers_or_never_reads_is_soon_retired(mode, impatient, tmp_path):
    result, _ = played(spelled(mode, 1, tmp_path / "heard"), tmp_path / "games", games=600, move_seconds=0.1)
    assert (result.bots[0].retired, kinds(result.bots[0])) == (1, {"timeout": 600})
    heard = messages_in(tmp_path / "heard") if (tmp_path / "heard").exists() else []
    assert sum(message["type"] == "environment" for message in heard) <= 3
    assert not any(is_alive(message["pid"]) for message in heard)


@slow
def test_each_move_has_its_own_clock_and_a_timeout_costs_that_game_alone(tmp_path, monkeypatch):
    """The referee's clock is made to jump, as if each answer had taken most of its time."""
    real = time.monotonic
    late = Counter()
    read = program.ProgramBot._read
    monkeypatch.setattr(time, "monotonic", lambda: real() + late["seconds"])
    monkeypatch.setattr(program.ProgramBot, "_read", lambda *given: late.update(seconds=100) or read(*given))
    assert kinds(played(spelled("sound"), tmp_path / "slow", move_seconds=PATIENT)[0].bots[0]) == {}
    monkeypatch.undo()
    result, games = played(spelled("hang", EVERY), tmp_path / "hanging", games=4, move_seconds=2)
    assert games == played(Unlucky("illegal"), tmp_path / "python", games=4)[1]
    assert list(kinds(result.bots[0])) == ["timeout"]


OWN_FILE = """
import ctypes, os

print("loading")

def act(observations, masks, seeds):
    assert "SOMETHING_PRIVATE" not in os.environ and os.getpid() != {pid}
    print("thinking")
    if seeds[0] % 40 == 0:
        {fault}
    return masks.argmax(1)
"""


@slow
@pytest.mark.parametrize("fault", ["1 / 0", "ctypes.string_at(0)", "os._exit(0)", "input()"])
def test_a_python_file_in_its_own_process_loses_only_the_games_that_it_fails_in(fault, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("SOMETHING_PRIVATE", "secret")
    (tmp_path / "bot.py").write_text(OWN_FILE.format(fault=fault, pid=os.getpid()))
    result, games = played(tmp_path / "bot.py", tmp_path / "file", move_seconds=PATIENT)
    assert games == played(Unlucky("illegal"), tmp_path / "python")[1] and list(kinds(result.bots[0])) == ["error"]
    out, err = capfd.readouterr()
    assert out == "" and "[own] thinking" in err


class Remembering(First):
    def __init__(self):
        super().__init__()
        self.seen = Counter()

    def act(self, observations, masks, seeds, context):
        for key, events in zip(context.ids.tolist(), context.events, strict=True):
            self.seen[key] += int(events.sum())
        counts = [self.seen[key] for key in context.ids.tolist()]
        return [mask.nonzero()[0][count % mask.sum()] for mask, count in zip(masks, counts, strict=True)]


class Searching:
    def act_on_views(self, views, seeds):
        guesses = [view.resample(seed) for view, seed in zip(views, seeds, strict=True)]
        counts = [int(game.observation(1 - game.current_player).argmax()) for game in guesses]
        return [mask.nonzero()[0][count % mask.sum()] for mask, count in zip(views.masks, counts, strict=True)]


@slow
@pytest.mark.parametrize("on_fault", ["stop", "forfeit"])
@pytest.mark.parametrize("kind", [Remembering, Searching])
def test_an_object_plays_alike_in_this_process_and_in_its_own(kind, on_fault, tmp_path):
    here, there = (
        played(kind(), tmp_path / str(seconds), games=4, on_fault=on_fault, move_seconds=seconds)
        for seconds in (None, PATIENT)
    )
    assert here == there and kinds(here[0].bots[0]) == {}


@slow
@pytest.mark.parametrize(("code", "kind"), [("def act(:", "error"), ("while True: pass", "timeout")])
def test_a_file_that_cannot_load_forfeits_every_game_or_stops_the_run(code, kind, tmp_path, request):
    if kind == "timeout":
        request.getfixturevalue("impatient")
    (tmp_path / "bot.py").write_text(code)
    result, _ = played(tmp_path / "bot.py", tmp_path / "games", move_seconds=PATIENT)
    assert (result.bots[0].win_share, kinds(result.bots[0])) == (0, {kind: 12})
    assert all(record.replay().state.forfeited for record in read_records(tmp_path / "games"))
    with pytest.raises(LudogymError, match="could not be loaded"):
        played(tmp_path / "bot.py", tmp_path / "none", on_fault="stop", move_seconds=PATIENT)


@slow
def test_the_children_of_a_sound_program_end_with_the_match(tmp_path):
    played(spelled("parent", 10, tmp_path / "heard"), tmp_path / "games", games=2)
    heard = messages_in(tmp_path / "heard")
    assert any(message["type"] == "child" for message in heard)
    assert not any(is_alive(message["pid"]) for message in heard)


@slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_run_that_is_interrupted_or_killed(stop, tmp_path):
    path = tmp_path / "heard"
    command = [sys.executable, "-m", "ludogym", "match", "facestamp", f"stuck={spelled('hang', 1, path)}", "random"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (path.exists() and '"child"' in path.read_text()):
            time.sleep(0.02)
        process.send_signal(stop)
        err = process.communicate()[1]  # The launcher shares this pipe, so it has ended too by now.
    assert not any(is_alive(message["pid"]) for message in messages_in(path))
    assert stop == signal.SIGKILL or (process.returncode == 130 and "'stuck'" in err and "Traceback" not in err)
