import dataclasses
import json
import re
import socket

import numpy as np
import pytest
from play.seats import Seat, request

from ludogym.arena._records.records import append_record, read_records
from ludogym.envs import facestamp
from ludogym.envs.beffababbo.cards import CHARACTERS
from ludogym.envs.beffababbo.picture import NIGHT
from ludogym.envs.beffababbo.picture_art import PAINTS
from ludogym.envs.beffababbo.state import GIFT, POLICE
from ludogym.envs.pictures.scene import mix
from ludogym.policies.loading import BOT_NAMES, load_policies
from ludogym.web import room as room_module
from ludogym.web.server import MAX_REQUEST, listen

SEED = 987654321987


def last_legal(observations, masks, seeds):
    """Pass is the last action, so this declines every window."""
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def test_a_finished_game_is_saved_once_ranked_and_can_be_opened_again(make_room, connect):
    room = make_room("beffababbo", seed=SEED, max_rounds=1)
    client = connect(room)
    seat = Seat(client, request("beffababbo", "nobody", "person", "nobody", "random", options={"gifts": 40}, first=2))
    seat.finish()
    seat.send("review")
    (record,) = read_records(room.record_file)
    assert (record.seed, record.bots) == (SEED, ["person", "random"])
    assert [record.options[name] for name in ("characters", "gifts", "first_player")] == [
        ["Befana", "Jack"],
        40,
        "Bunny",
    ]
    assert record.replay().outcome() == seat.view["outcome"]

    history = client.get("/api/history")
    assert history.json()["ranking"][0]["rows"][0][0].split()[1] in seat.view["outcome"]
    again = Seat(client, {"record": 0})
    assert (again.view["stage"], again.view["story"]) == ("film", seat.view["story"])
    assert str(SEED) not in history.text + json.dumps(again.view)
    assert len(read_records(room.record_file)) == 1


def test_a_table_of_bots_plays_only_as_far_as_it_is_watched(make_room, connect):
    room = make_room("facestamp", max_turns=5)
    seat = Seat(connect(room), request("facestamp", "random", "greedy"))
    assert (seat.view["stage"], room.tables[seat.id].sitting.actions) == ("film", [])
    seat.finish()
    assert read_records(room.record_file)[0].bots == ["random", "greedy"]


def test_no_response_shows_whether_a_bot_was_offered_a_window(make_room, connect, own_bot):
    deck = {"gift": 20, "police": 4, "bomb 1": 2, "Jack thief 1": 4}

    def responses(kept):
        room = make_room("beffababbo", bots=own_bot(last_legal), deck=deck, max_rounds=1)
        seat = Seat(connect(room), request("beffababbo", "person", "own-0", "own-0", "own-0", first=1))
        sitting = room.tables[seat.id].sitting
        hands = sitting.game.state.cards  # The bots have placed, and each has one card left.
        hands[1:4] = 0
        hands[[1, 2, 3], kept(sitting.setup.kinds)] = 1
        sent = []
        while seat.view["stage"] == "turn":
            seat.send("move", action=seat.moves()[-1])
            sent.append({**seat.view, "token": None, "note": None})  # The edited game does not replay, or get saved.
        sent += [seat.client.get(f"{seat.path}/events/{index}").text for index in range(30, len(sitting.events))]
        return sent, len(sitting.actions)

    quiet, few = responses(lambda kinds: [GIFT] * 3)
    offered, many = responses(lambda kinds: [POLICE, kinds.index("Jack thief 1"), POLICE])
    assert many > few
    assert quiet == offered


def test_a_seat_is_sent_no_seed_and_no_card_from_another_hand(make_room, connect):
    room = make_room("facestamp", seed=SEED)
    seat = Seat(connect(room), request("facestamp", "person", "random", first=0))
    game = room.tables[seat.id].sitting.game
    sent = json.dumps(seat.view) + "".join(seat.client.get(f"{seat.path}/events/{i}?viewer=1").text for i in range(12))
    known = {game.setup.kinds[kind] for kind in (*game.state.hand[0], game.state.top)}
    hidden = {game.setup.kinds[kind] for kind in game.state.hand[1]} - known
    hidden = {name for name in hidden if not any(name in own for own in known)}
    assert all(name in sent for name in known)
    assert hidden
    assert not any(secret in sent for secret in (*hidden, str(SEED), str(game.state.rng)))
    assert seat.post("review").status_code == seat.post("advance").status_code == 409


def test_people_who_share_a_screen_see_no_hand_between_turns(make_room, connect):
    room = make_room("facestamp", seed=4)
    seat = Seat(connect(room), request("facestamp", "person", "person", first=1))
    assert (seat.view["stage"], seat.view["who"], seat.moves()) == ("handover", "Remy", [])
    assert "All hands are hidden" in seat.view["svg"]
    assert {line for line, _, _ in seat.view["story"] if "dealt" in line} == {
        "Pip is dealt a card.",
        "Remy is dealt a card.",
    }
    assert seat.post("move", action=room.tables[seat.id].sitting.game.legal_actions()[0]).status_code == 409
    assert seat.post("hint").status_code == 409
    seat.send("reveal")
    assert "Remy&#x27;s" in seat.view["svg"]
    while seat.view["stage"] == "turn":
        seat.send("move", action=seat.moves()[0])
    assert seat.view["who"] == "Pip"
    assert "All hands are hidden" in seat.client.get(f"{seat.path}/events/11").json()["svg"]


def test_a_shared_screen_shows_a_hand_through_a_turn_but_never_while_parcels_open(make_room, connect):
    seat = Seat(connect(make_room("beffababbo", max_rounds=2)), request("beffababbo", "person", "person", first=0))
    seat.send("reveal")
    stages = []
    while not seat.view["outcome"]:
        before = len(seat.view["story"])
        seat.send("move", action=seat.moves()[-1])
        stages.append(seat.view["stage"])
        if any(" turns " in line for line, _, _ in seat.view["story"][before + 1 :]):
            assert "All hands are hidden" in seat.view["svg"]
        if seat.view["stage"] == "handover":
            seat.send("reveal")
    assert stages[:4] == ["turn", "turn", "turn", "handover"]


def test_a_stale_doubled_or_illegal_move_changes_nothing(make_room, connect):
    seat = Seat(connect(make_room()), request("beffababbo", "person", "random"))
    before, move = seat.view, seat.moves()[0]
    for action in (21, -1, 22, 10**30, True, "0", 0.0, None, [move]):
        assert seat.post("move", action=action).status_code == 400
    for token in ("old", None, 5, [before["token"]]):
        assert seat.post("move", action=move, token=token).status_code == 409
    assert seat.look() == before
    after = seat.post("move", action=move).json()
    assert seat.post("move", action=move).status_code == 409
    assert seat.look() == after != before


def test_a_failing_bot_changes_nothing_and_its_cards_go_only_to_the_terminal(make_room, connect, own_bot, capsys):
    room = make_room("facestamp", seed=SEED, bots=own_bot(lambda *_: 1 / 0))
    seat = Seat(connect(room), request("facestamp", "person", "own-0", first=0))
    while (answer := seat.post("move", action=seat.moves()[0])).status_code == 200:
        seat.view = answer.json()
    assert answer.status_code == 500
    assert str(SEED) not in answer.text
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert seat.look() == seat.view


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_named_network_hints_with_its_own_probabilities(make_room, connect, game):
    room = make_room(game, hint="learned")
    seat = Seat(connect(room), request(game, "person", "random"))
    position = room.tables[seat.id].sitting.game
    (learned,) = load_policies(["learned"], position.setup)
    odds, chances = learned.evaluate(position.observation()[None], position.action_mask()[None])
    hint = seat.post("hint").json()
    assert (hint["moves"][0]["action"], hint["moves"][0]["chance"]) == (np.argmax(odds), odds.max())
    assert hint["win"] == chances[0]
    assert seat.look() == seat.view


def test_any_deck_has_every_bot_and_a_hint_and_an_easy_opponent_is_preselected(make_room, connect):
    client = connect(make_room("beffababbo", bots=[], deck={"gift": 13, "bomb 9": 9}))
    (page,) = client.get("/api/games").json()
    assert [place["who"] for place in page["places"]] == ["person", "greedy", "greedy", "greedy"]
    levels = [title.partition(" (")[0] for key, title in page["takers"] if key in BOT_NAMES]
    assert len(set(levels)) == len(BOT_NAMES)
    seat = Seat(client, request("beffababbo", "person", options={"gifts": 13}))
    assert seat.post("hint").json()["moves"][0]["action"] in seat.moves()


def test_a_game_with_no_picture_is_played_with_buttons(make_room, connect, monkeypatch):
    monkeypatch.setattr(facestamp, "SPEC", dataclasses.replace(facestamp.SPEC, picture=None))
    seat = Seat(connect(make_room("facestamp", max_turns=6)), request("facestamp", "person", "random"))
    assert "data-action" not in seat.view["svg"]
    assert seat.view["prompt"] == "Choose a move."
    seat.finish()
    assert (seat.view["stage"], seat.view["note"]) == ("over", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (request("chess", "person"), "game must be"),
        (request("facestamp", "person", "mine.safetensors"), "who must be"),
        (request("facestamp", "person", "json:loads"), "who must be"),
        (request("facestamp", "person", "search:999999"), "who must be"),
        (request("facestamp", "person", "random", options={"deck": "deck.csv"}), "not an option"),
        (request("facestamp", "person", "random", options=[]), "options must be"),
        (request("facestamp", "person", "random", first=3), "nobody sits"),
        (request("facestamp", "person"), "number of players"),
        (request("beffababbo"), "somebody must sit"),
        (request("beffababbo", "person", options={"gifts": 21}), "gifts must be"),
        (request("beffababbo", "person", first=[0]), "first must be"),
        ({"game": "facestamp", "places": [1, 2, 3, 4]}, "places must list"),
        ({"game": "facestamp", "places": [{"who": "person", "name": "Ada"}] * 4}, "same name"),
        ({"game": "beffababbo", "places": [{"who": "person", "name": "a" * 17}] * 4}, "at most 16"),
        ({"game": "beffababbo", "places": [{"who": "person", "name": "a\n"}] * 4}, "printable"),
        ({"record": "games.jsonl"}, "no game has been saved"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(make_room, connect, body, cause):
    room = make_room()
    answer = connect(room).post("/api/tables", json=body)
    assert (answer.status_code, room.tables) == (400, {})
    assert cause in answer.json()["error"]


def test_only_small_json_objects_are_read(make_room, connect):
    client, as_json = connect(make_room()), {"content-type": "application/json"}
    for content in (b"", b"[]", b"{", b"\xff", b"[" * 4000):
        assert client.post("/api/tables", content=content, headers=as_json).status_code == 400
    assert client.post("/api/tables", content=b" " * (MAX_REQUEST + 1), headers=as_json).status_code == 413
    assert client.post("/api/tables", content=json.dumps(request("beffababbo", "person"))).status_code == 400
    seat = Seat(client, request("beffababbo", "person"))
    assert [client.get(f"{seat.path}/events/{n}").status_code for n in ("0", "999", "-1", "x")] == [200, 400, 400, 400]
    assert [client.get(path).status_code for path in ("/", "/server.py", "/api/tables/x")] == [200, 404, 404]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:{port}", "origin": "http://localhost:{port}"}, 200),
        ({"host": "other.test:{port}"}, 403),
        ({"host": "127.0.0.1:1"}, 403),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_only_the_tables_own_page_is_answered(make_room, connect, headers, status):
    room = make_room("beffababbo")
    client = connect(room)
    headers = {name: value.format(port=client.base_url.port) for name, value in headers.items()}
    assert client.post("/api/tables", json=request("beffababbo", "person"), headers=headers).status_code == status
    page = client.get("/", headers=headers)
    assert (page.status_code, len(room.tables)) == (status, status == 200)
    assert "default-src 'self'" in page.headers["content-security-policy"]


def test_the_server_listens_on_loopback_and_says_when_its_port_is_taken():
    with listen(0) as listener:
        address, port = listener.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(ValueError, match=f"cannot listen on port {port}"):
            listen(port)


def test_answers_on_a_kept_connection_are_not_held_back():
    with listen(0) as listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as served:
        assert served.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_screen_is_never_passed_to_the_person_who_has_it_and_the_awaited_side_is_lit(make_room, connect):
    room = make_room("beffababbo", max_rounds=3)
    seat = Seat(connect(room), request("beffababbo", "person", "person", "random"))
    holder, kept = None, 0
    while not seat.view["outcome"]:
        if seat.view["stage"] == "turn":
            seat.send("move", action=seat.moves()[0])
            continue
        assert seat.view["has_screen"] == (seat.view["who"] == holder)
        lit = [f'fill="{mix(NIGHT, paint, 0.75)}"' in seat.view["svg"] for paint in PAINTS[:4]]
        assert lit == [name == seat.view["who"] for name in CHARACTERS]
        holder, kept = seat.view["who"], kept + seat.view["has_screen"]
        seat.send("reveal")
    assert kept


def test_facestamp_lights_the_face_of_the_person_who_is_awaited(make_room, connect):
    seat = Seat(connect(make_room("facestamp")), request("facestamp", "person", "person", first=0))
    seat.send("reveal")
    while seat.view["stage"] == "turn":
        seat.send("move", action=seat.moves()[0])
    assert re.findall(r'fill="#ffffff" text-anchor="middle">(Pip|Remy)<', seat.view["svg"]) == ["Remy"]


def test_a_full_room_drops_no_game_that_people_are_playing(make_room, connect, monkeypatch):
    monkeypatch.setattr(room_module, "MAX_TABLES", 2)
    room, solo = make_room("beffababbo"), request("beffababbo", "person")
    client = connect(room)
    first, _, second = Seat(client, solo), Seat(client, request("beffababbo", "random")), Seat(client, solo)
    assert list(room.tables) == [first.id, second.id]
    assert client.post("/api/tables", json=solo).status_code == 429
    assert client.delete(first.path).status_code == 200
    assert client.post("/api/tables", json=solo).status_code == 200


def test_finished_tables_never_crowd_out_a_game_in_progress(make_room, connect, finished_game, monkeypatch):
    monkeypatch.setattr(room_module, "MAX_TABLES", 2)
    room = make_room("facestamp")
    append_record(room.record_file, finished_game("facestamp", max_turns=2))
    client = connect(room)
    bots = Seat(client, request("facestamp", "random", "random"))
    watched = [Seat(client, {"record": 0}) for _ in range(4)]
    assert [client.get(seat.path).status_code for seat in (bots, *watched)] == [200, 404, 404, 200, 200]


def test_a_record_file_that_holds_something_else_is_left_alone(make_room, connect):
    room = make_room("facestamp", max_turns=2)
    room.record_file.write_text("my shopping list\n")
    seat = Seat(connect(room), request("facestamp", "person", "random"))
    seat.finish()
    assert "could not be saved" in seat.view["note"]
    assert "cannot be read" in seat.client.get("/api/history").json()["note"]
    assert room.record_file.read_text() == "my shopping list\n"
