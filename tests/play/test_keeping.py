"""What the table stores and reads: games in progress, and the file of finished ones."""

import json
import sys
import threading
import time
from dataclasses import replace

import pytest
from play.seats import Seat, request

from ludogym.arena._records.records import append_record, read_records
from ludogym.web import _finished


def stored(room):
    return sorted(room.record_file.with_name("games.jsonl.tables").glob("*.json"))


def history(client):
    return client.get("/api/history").json()


def go_on(seat, client):
    seat.client = client
    seat.view = seat.look()


@pytest.mark.slow
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_game_that_changes_servers_ends_as_it_would_have_and_is_recorded_once(make_room, connect, game):
    cap, body = {"max_turns": 30} if game == "facestamp" else {"max_rounds": 2}, request(game, "person", "greedy")
    room = make_room(game, **cap)
    Seat(connect(room), body).finish()

    clients = [connect(make_room(game, **cap)), connect(make_room(game))]
    seat = Seat(clients[0], body)
    for turn in range(4):
        seat.send("move", action=seat.moves()[0])
        before = seat.view
        go_on(seat, clients[1 - turn % 2])
        assert seat.view | {"token": ""} == before | {"token": ""}
        assert [table["id"] for table in history(seat.client)["tables"]] == [seat.id]
    seat.finish()
    undisturbed, moved = read_records(room.record_file)
    assert (moved.actions, moved.options) == (undisturbed.actions, undisturbed.options)
    assert (stored(room), history(clients[1])["tables"], clients[1].get(seat.path).json()["stage"]) == ([], [], "over")


def test_a_shared_game_comes_back_with_every_hand_hidden_and_lists_no_secret(make_room, connect):
    seat = Seat(connect(make_room("facestamp", seed=987654321)), request("facestamp", "person", "person"))
    seat.send("reveal")
    go_on(seat, connect(make_room()))
    assert (seat.view["stage"], seat.view["has_screen"]) == ("handover", False)
    assert "All hands are hidden" in seat.view["svg"]
    assert "987654321" not in json.dumps([seat.view, history(seat.client)])


def test_a_stored_game_imports_only_what_the_command_line_names(make_room, connect, own_bot, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("bot = None")
    monkeypatch.syspath_prepend(tmp_path)
    room = make_room("facestamp", bots=own_bot(lambda observations, masks, seeds: masks.argmax(1)))
    seat = Seat(connect(room), request("facestamp", "person", "own-0"))
    assert "needs the bot 'own:bot'" in connect(make_room("facestamp")).get(seat.path).json()["error"]
    assert connect(make_room("facestamp", bots=["own:bot"])).get(seat.path).status_code == 200

    (path,) = stored(room)
    path.write_text(path.read_text().replace("own:bot", "stranger:bot"))
    assert "needs the bot 'stranger:bot'" in seat.client.get(seat.path).json()["error"]
    assert "stranger" not in sys.modules
    assert seat.client.delete(seat.path).status_code == 200 and stored(room) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2 is unknown"),
        ({"game": "chess"}, "unknown game"),
        ({"actions": [0] * 9}, "not legal"),
        ({"actions": [999]}, "each action"),
        ({"bots": ["person"]}, "one name a seat"),
        ({"time": 7}, "time must be"),
        ({"options": {"deck": "deck.csv"}}, "deck must map"),
    ],
)
def test_a_damaged_game_is_named_and_left_alone(make_room, change, cause):
    room = make_room("facestamp")
    sound, damaged = (room.open(request("facestamp", "person", "random")) for _ in range(2))
    (path,) = (path for path in stored(room) if path.stem == damaged)
    path.write_text(text := json.dumps(json.loads(path.read_text()) | change))
    listed = make_room("facestamp").history()
    assert [table["id"] for table in listed["tables"]] == [sound]
    assert path.name in listed["causes"][0] and cause in listed["causes"][0]
    assert path.read_text() == text


def test_a_game_that_cannot_be_stored_says_so_and_goes_on(make_room, connect):
    room = make_room("facestamp", max_turns=4)
    room.record_file.with_name("games.jsonl.tables").write_text("")
    seat = Seat(connect(room), request("facestamp", "person", "random"))
    assert "will be lost" in seat.view["warning"]
    assert len(history(seat.client)["tables"]) == 1
    seat.finish()
    assert len(read_records(room.record_file)) == 1


def test_a_finished_game_that_could_not_be_recorded_is_recorded_by_the_next_server(make_room, connect):
    room = make_room("facestamp", max_turns=2)
    room.record_file.write_text("my shopping list\n")
    seat = Seat(connect(room), request("facestamp", "person", "random"))
    seat.finish()
    room.record_file.unlink()
    go_on(seat, connect(make_room()))
    assert (seat.view["stage"], len(read_records(room.record_file)), stored(room)) == ("over", 1, [])


def test_play_again_deals_once_with_the_same_set_up_also_from_a_record(make_room, connect):
    room = make_room("beffababbo", max_rounds=1)
    body = request("beffababbo", "nobody", "person", "greedy", options={"gifts": 40, "thief_attack": False}, first=3)
    body["places"][1]["name"] = "Ada"
    seat = Seat(connect(room), body)
    assert seat.post("again").status_code == 409
    seat.finish()
    first = room.tables[seat.id]
    for finished in (seat, Seat(seat.client, {"record": 0})):
        (key,) = {finished.post("again").json()["id"] for _ in range(2)}
        table = room.tables[key]
        assert (table.sitting.setup.options, table.labels) == (first.sitting.setup.options, ["Ada", "easy bot"])
        assert table.stage == "turn" and table.sitting.game.seed != first.sitting.game.seed


def test_junk_and_unknown_games_are_named_and_only_peoples_games_are_ranked(make_room, finished_game):
    room, ours = make_room(), finished_game("beffababbo", max_rounds=1)
    lines = [ours.to_json(), "junk", ours.to_json().replace('"beffababbo"', '"chess"')]
    room.record_file.write_text("\n".join([*lines, replace(ours, bots=["greedy", "learned-v1"]).to_json(), ""]))
    listed = room.history()
    assert [record["who"] for record in listed["records"]] == [
        "Santa (easy bot) against Befana (learned-v1 bot)",
        "Santa (Ada) against Befana (easiest bot)",
    ]
    assert f"Jack {ours.replay().state.won[3]}" in listed["records"][0]["score"]
    assert (
        listed["ranking"][0]["title"]
        == f"BeffaBabbo: character ranking {ours.date.year}, after 1 game with a person at the table"
    )
    assert ["line 2" in listed["causes"][0], "line 3: unknown game" in listed["causes"][1]] == [True, True]


def test_a_long_file_blocks_no_request_and_each_line_is_parsed_once(make_room, finished_game, monkeypatch):
    room, record, parsed, gate = make_room(), finished_game("facestamp", max_turns=2), [], threading.Event()
    real = _finished.numbered_records

    def slowly(path, after):
        gate.wait()
        for number, found in real(path, after):
            parsed.append(number)
            yield number, found

    monkeypatch.setattr(_finished, "numbered_records", slowly)
    monkeypatch.setattr(_finished, "SHORT", 5000)
    room.record_file.write_text("".join(f"{replace(record, bots=[f'bot {n}', 'x']).to_json()}\n" for n in range(50)))
    assert (room.history()["reading"], room.history()["records"]) == (True, [])
    gate.set()
    while room.history()["reading"]:
        time.sleep(0.01)
    append_record(room.record_file, record)
    assert [listed["number"] for listed in room.history()["records"]] == list(range(50, 30, -1))
    assert parsed == list(range(1, 52))
    assert room.tables[room.open({"record": 7})].labels[0] == "bot 7 bot"

    room.record_file.write_text(f"{record.to_json()}\n")
    assert [listed["number"] for listed in room.history()["records"]] == [0]
