"""Bots that are files, programs or language models at both tables, and the advice in a plug-in's game."""

import io
import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from play.browsing import review
from play.seats import Seat, request, reviewed
from support.outside_bots import write_onnx

import ludogym
from ludogym._play import adviser
from ludogym.arena._records.records import read_records
from ludogym.cli import main
from ludogym.envs.registry import GAMES, Entry
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.files import write_policy

pytestmark = pytest.mark.slow

# Each of these leaves a line in the file "ran" whenever it is run.
PYTHON_BOT = """
print(file=open("ran", "a"))
class First:
    def act(self, observations, masks, seeds):
        return masks.argmax(1)
bot = First()
"""
TEXT_BOT = """
import ludogym
print(file=open("ran", "a"))
bot = ludogym.from_text(lambda prompt: "1")
"""
PROGRAM = """
import json, os, sys
print(os.getpid(), file=open("ran", "a"), flush=True)
for line in sys.stdin:
    if (message := json.loads(line))["type"] == "move":
        print(json.dumps({"action": message["legal"][0]}), flush=True)
"""


@pytest.fixture
def model_server(tmp_path, monkeypatch):
    """A language model on a loopback port. It answers 1, after failing once for each entry of `outages`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            with (tmp_path / "ran").open("a") as file:
                print(file=file)
            body = json.dumps({"choices": [{"message": {"role": "assistant", "content": "1"}}]}).encode()
            self.send_response(server.outages.pop() if server.outages else 200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.outages = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def spellings(tmp_path, monkeypatch, model_server):
    monkeypatch.chdir(tmp_path)
    for name, code in (("first.py", PYTHON_BOT), ("talker.py", TEXT_BOT), ("program.py", PROGRAM)):
        (tmp_path / name).write_text(code)
    write_onnx(tmp_path / "linear.onnx")
    return {
        "python": "first.py",
        "text": "talker.py:bot",
        "program": f"exec:{shlex.quote(sys.executable)} program.py --key SECRET",
        "onnx": "linear.onnx",
        "model": "openai-api:tiny,server_retries=0",
    }


def in_terminal(monkeypatch, typed, *arguments):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    main(["play", "--terminal", "--seed", "3", "--record", "typed.jsonl", *arguments])
    return read_records("typed.jsonl")


@pytest.mark.parametrize("form", ["python", "text", "program", "onnx", "model"])
def test_a_bot_plays_at_both_tables_but_only_if_the_command_names_it(
    form, spellings, make_room, connect, tmp_path, monkeypatch
):
    spec = spellings[form]
    owner = connect(room := make_room("facestamp", bots=[spec], hint="random", max_turns=8))
    seat = Seat(owner, request("facestamp", "person", "own-0", first=0))
    seat.send("move", action=seat.moves()[0])
    ran = tmp_path / "ran"
    ran.touch()
    runs = ran.read_text()

    stranger = connect(make_room("facestamp", hint="random"))
    assert "needs the bot" in stranger.get(seat.path).json()["error"]
    assert stranger.post("/api/tables", json=request("facestamp", "person", spec)).status_code == 400
    seat.finish()
    runs_of_the_game = ran.read_text()
    watched = Seat(stranger, {"record": 0})
    assert reviewed(watched)["result"] and "needs the bot" in watched.post("again").json()["error"]
    assert stranger.get(seat.path).json()["stage"] == "over" and ran.read_text() == runs_of_the_game
    assert form == "onnx" or (runs_of_the_game and runs_of_the_game.startswith(runs))
    assert "SECRET" not in json.dumps([seat.view, owner.get("/api/games").json(), room.history()])

    (record,) = in_terminal(monkeypatch, "1\n" * 20, "facestamp", "--bot", spec, "--max-turns", "8", "--hint", "random")
    assert record.bots == read_records(room.record_file)[0].bots == ["person", spec]


def test_a_servers_failure_loses_no_game_at_either_table(
    spellings, model_server, make_room, connect, monkeypatch, capsys
):
    model_server.outages.append(503)
    seat = Seat(
        connect(make_room("facestamp", bots=[spellings["model"]], hint="random")),
        request("facestamp", "person", "own-0", first=0),
    )
    while (answer := seat.post("move", action=seat.moves()[0])).status_code == 200:
        seat.view = answer.json()
    assert answer.status_code == 502 and "could not be reached" in answer.text and seat.look() == seat.view
    seat.send("move", action=seat.moves()[0])

    model_server.outages.append(503)
    table = ["facestamp", "--bot", spellings["model"], "--max-turns", "12", "--first-player", "0", "--hint", "random"]
    assert len(in_terminal(monkeypatch, "1\n" * 30, *table)) == 1
    printed = capsys.readouterr()
    assert "status 503" in printed.out and "Nothing was played" in printed.out and "calls to a server" in printed.err


def test_the_terminal_shows_a_faulty_bots_cards_only_when_the_game_is_given_up(own_bot, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (bot,) = own_bot(lambda observations, masks, seeds: masks.argmin(1))
    with pytest.raises(SystemExit):
        in_terminal(monkeypatch, "1\n" * 5, "facestamp", "--bot", bot, "--first-player", "0", "--hint", "random")
    printed = capsys.readouterr()
    assert "The bot 'own:bot' broke the rules.\nNothing was played" in printed.out
    assert "legal actions" in printed.err and "legal actions" not in printed.out


def test_a_language_model_is_refused_as_the_adviser(spellings, tmp_path, capsys):
    for where in ("--terminal", "--no-browser"):
        with pytest.raises(SystemExit):
            main(["play", "facestamp", where, "--record", "g", "--hint", spellings["model"]])
        assert "cannot give hints" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_review_faults_no_hinted_move(make_room, connect, game, monkeypatch):
    monkeypatch.setattr(adviser, "HINT_SECONDS", float("inf"))
    room = make_room(game, **{"max_turns": 8} if game == "facestamp" else {"max_rounds": 1})
    seat = Seat(connect(room), request(game, "person", "random"))
    chances = []
    while not seat.view["outcome"]:
        hint = seat.post("hint").json()
        chances.append(hint["win"])
        seat.send("move", action=hint["moves"][0]["action"])
    result = reviewed(seat)["result"]
    assert (hint["bot"], result["judge"], result["quick_hints"], result["costliest"]) == ("master", "master", False, [])
    assert [(move["win_chance"], move["loss"]) for move in result["moves"]] == [(chance, 0) for chance in chances]


@pytest.fixture
def stakes(tmp_path, monkeypatch):
    """A plug-in with payoffs. Its own learned bot expects to win 1.5 from every position."""
    weights = tmp_path / "paying" / "weights"
    weights.mkdir(parents=True)
    (weights.parent / "__init__.py").write_text("from support.stakes import SPEC")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(GAMES, "stakes", Entry("stakes", "example/Stakes-v0", "paying:SPEC"))
    setup = ludogym.make_setup("stakes")
    hidden = np.zeros((1, setup.layout.size), np.float32), np.zeros(1, np.float32)
    outputs = np.zeros((setup.num_actions + 1, 1), np.float32), np.float32([0] * setup.num_actions + [1.5])
    write_policy(weights / "stakes-learned-v1.safetensors", NetworkPolicy("", setup, [hidden, outputs]))
    yield setup
    del sys.modules["paying"]


def test_a_plug_ins_own_network_advises_and_its_value_is_a_payoff(stakes, make_room, visit, monkeypatch, capsys):
    monkeypatch.setattr(adviser, "HINT_SECONDS", 0)  # Every hint is too slow, so the third is the network's own.
    room = make_room("stakes", bots=[])
    me, page = visit(room)
    me.press("#start")
    for heading in [*["The master bot expects each move to pay"] * 2, "The learned bot would play"]:
        with page.expect_response("**/hint"):
            me.press("#hint")
        me.sees("#advice", heading)
    me.sees("#message", "Expected payoff: about +1.50.")
    assert "winning" not in page.text_content("#advice")
    me.play_by_keyboard()
    review(me, room)
    me.sees("#costliest", "The master bot judges")

    in_terminal(monkeypatch, "hint\n" + "1\n" * 9, "stakes", "--hint", "learned")
    printed = capsys.readouterr().out
    assert "The learned bot expects your payoff to be +1.50" in printed and "chance of winning" not in printed
