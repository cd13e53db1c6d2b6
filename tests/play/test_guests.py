"""Users' own bots and games at the table, and the review."""

import io
import re
import sys
import threading
from importlib.resources import files

import gymnasium
import pettingzoo
import pytest
from play.seats import Seat, request, reviewed

import ludogym
from ludogym.arena._analysis.review import review
from ludogym.arena._records.records import read_records
from ludogym.cli import main
from ludogym.envs.registry import GAMES


def first_legal(observations, masks, seeds):
    return masks.argmax(1)


def test_the_review_is_the_arenas_and_shows_each_position_as_its_player_saw_it(make_room, connect):
    room = make_room("facestamp", hint="greedy", max_turns=8)
    seat = Seat(connect(room), request("facestamp", "random", "person"))
    assert seat.post("analysis").status_code == seat.client.get(f"{seat.path}/analysis/1").status_code == 409
    pictures = []
    while not seat.view["outcome"]:
        pictures.append(seat.view["svg"])
        seat.send("move", action=seat.moves()[0])
    result, expected = reviewed(seat)["result"], review(read_records(room.record_file)[0], "greedy", seats=[1]).moves
    fields = ("number", "win_chance", "loss", "better_action")
    assert [[move[name] for name in fields] for move in result["moves"]] == [
        [getattr(move, name) for name in fields] for move in expected
    ]
    assert result["costliest"][0] == max(expected, key=lambda move: (move.mistake, move.loss)).number
    assert [seat.client.get(f"{seat.path}/analysis/{move.number}").json()["svg"] for move in expected] == pictures
    assert {seat.client.get(f"{seat.path}/analysis/{n}").status_code for n in ("0", "999", "x")} == {400}


def test_a_slow_review_holds_up_no_table_and_a_failed_one_says_so(make_room, connect, own_bot, capsys):
    thinking, go_on = threading.Event(), threading.Event()

    def stuck(observations, masks, seeds):
        thinking.set()
        go_on.wait()
        raise RuntimeError("no idea")

    client = connect(make_room("facestamp", hint=own_bot(stuck)[0], max_turns=2))
    seat = Seat(client, request("facestamp", "person", "random"))
    seat.finish()
    assert seat.post("analysis").json() == {"part": 0, "error": "", "result": None}
    assert thinking.wait(300)
    Seat(client, request("facestamp", "person", "random")).finish()
    seat.send("review")
    go_on.set()
    assert "did not work" in reviewed(seat)["error"]
    assert "no idea" in capsys.readouterr().err


def test_a_slow_bot_holds_up_only_its_own_table(make_room, connect, own_bot):
    thinking, go_on = threading.Event(), threading.Event()
    bots = own_bot(lambda *seen: (thinking.set(), go_on.wait(), first_legal(*seen))[-1])
    client = connect(make_room("facestamp", bots=bots, max_turns=4))
    slow = threading.Thread(target=Seat(client, request("facestamp", "person", "own-0", first=0)).finish)
    slow.start()
    assert thinking.wait(300)
    Seat(client, request("facestamp", "person", "random")).finish()
    assert len(client.get("/api/history").json()["tables"]) == 1
    go_on.set()
    slow.join()


def test_every_form_of_bot_takes_a_seat_under_a_label_of_its_own(make_room, connect, own_bot, tmp_path):
    own_bot(first_legal)
    paths = [tmp_path / run / "policy.safetensors" for run in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_bytes((files("ludogym.policies") / "weights" / "facestamp-learned-v2.safetensors").read_bytes())
    bots = [*map(str, paths), "<b>=own:make:x", f"deep=master:4:{paths[0]}"]
    room = make_room("facestamp", bots=bots, max_turns=4)
    seat = Seat(connect(room), request("facestamp", "own-0", "own-1", "own-2", "own-3"))
    seat.finish()
    assert room.tables[seat.id].labels == ["a/policy bot", "b/policy bot", "<b> bot", "deep bot"]
    assert read_records(room.record_file)[0].bots == [*bots[:2], "<b>", "deep"]
    assert "<b>" not in seat.view["svg"] and seat.post("again").status_code == 200


@pytest.mark.parametrize("where", ["browser", "terminal"])
def test_a_bot_with_memory_keeps_one_id_and_is_told_of_the_end(where, make_room, connect, own_bot, monkeypatch):
    asked, ended = [], []

    def act(observations, masks, seeds, context):
        asked.append((int(context.ids[0]), bool(context.first[0])))
        return masks.argmax(1)

    room = make_room(
        "facestamp", bots=own_bot(act, end=lambda ids, rewards: ended.append((*ids, *rewards))), max_turns=9
    )
    if where == "browser":
        seat = Seat(connect(room), request("facestamp", "person", "own-0"))
        seat.finish()
        seat.client.delete(seat.path)
    else:
        monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 99))
        main(
            [
                *["play", "facestamp", "--terminal", "--bot", "own:bot", "--max-turns", "9", "--record"],
                str(room.record_file),
            ]
        )
    own_id = asked[0][0]
    assert len(asked) > 2 and asked == [(own_id, True), *[(own_id, False)] * (len(asked) - 1)]
    assert ended == [(own_id, read_records(room.record_file)[0].replay().returns()[1])]


@pytest.fixture
def tricks():
    ludogym.register_game("tricks", "example/Tricks-v0", spec="support.tricks:SPEC")
    yield
    del GAMES["tricks"], gymnasium.registry["example/Tricks-v0"], pettingzoo.aec_registry["example/Tricks-v0"]


def test_a_game_with_no_picture_guide_or_bots_is_played_hinted_and_reviewed(tricks, make_room, connect):
    client = connect(make_room("tricks", bots=[]))
    (page,) = client.get("/api/games").json()
    assert ([place["who"] for place in page["places"]][:2], page["picks_first"]) == (["person", "random"], False)
    seat = Seat(client, request("tricks", "person", "person", "random"))
    assert seat.view["stage"] == "handover" and "one" not in re.sub("<.*?>", "", seat.view["svg"])
    seat.send("reveal")
    hint = seat.post("hint").json()
    assert (hint["bot"], hint["measure"]) == ("search", "win_chance") and hint["moves"][0]["action"] in seat.moves()
    seat.finish()
    assert len(reviewed(seat)["result"]["moves"]) == 6
    assert "against" in client.get("/api/history").json()["records"][0]["who"]
