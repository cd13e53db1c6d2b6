import contextlib
import io
import itertools
import re
import signal
import subprocess
import sys

import httpx
import pytest
from play.seats import Seat, request

from ludogym import terminal
from ludogym.arena._records.records import read_records
from ludogym.cli import main


@pytest.fixture
def play(monkeypatch, capsys, tmp_path):
    """Runs `ludogym play --terminal` on typed lines. Returns what it printed and what it saved."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))

    def run(arguments, *typed):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        main(["play", "--terminal", "--seed", "3", *arguments.split()])
        saved = tmp_path / ".ludogym" / "games.jsonl"
        return capsys.readouterr().out, read_records(saved) if saved.exists() else []

    return run


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_whole_game_in_text_is_saved(play, game):
    printed, (record,) = play(f"{game} --seats person random", *["1"] * 999)
    assert record.bots == ["person", "random"]
    assert record.replay().outcome() in printed


def test_a_mistyped_move_is_asked_again_and_changes_nothing(play):
    table = "beffababbo --seats person --max-rounds 1"
    play(table, *["1"] * 99)
    printed, (plain, mistyped) = play(table, "0", "99", "", "fly", "\x1b[2J", "²", "place", "rules", *["1"] * 99)
    assert mistyped.actions == plain.actions
    assert (printed.count("is not one of the choices"), printed.count("fits more than one")) == (6, 1)
    assert "\x1b" not in printed
    assert "Win the most gifts" in printed


def test_a_move_can_be_typed_in_words(play):
    printed, saved = play("beffababbo --seats person --first-player 0", " GIFT ", "quit")
    assert "Santa places gift under Santa." in printed
    assert "nothing was saved" in printed
    assert saved == []


def test_the_game_is_asked_for_and_a_hint_is_given(play):
    printed, _ = play("", "facestamp", "hint")
    assert "Player 1: learned-v3" in printed
    assert re.search(r"\d+%  play .*chance of winning at \d+%", printed, re.DOTALL)


def test_people_who_share_a_keyboard_see_no_hand_until_it_is_passed(play):
    printed, _ = play("facestamp --seats person person --first-player 0", "", "1", "1", "1")
    before, first_turn, *_ = printed.split("Pass the keyboard to")
    assert "hand:" not in before
    assert first_turn.startswith(" Player 0")
    assert len(set(re.findall(r"(Player \d) .*\n +hand:", first_turn))) == 1


def test_the_keyboard_is_never_passed_to_the_person_who_has_it(play):
    printed, _ = play("beffababbo --seats person person --max-rounds 3", *["1"] * 999)
    turns = re.findall(r"Pass the keyboard to (\w+)|(\w+), it is you again", printed)
    for earlier, (passed, kept) in itertools.pairwise(turns):
        assert (passed or kept in earlier) and (not passed or passed not in earlier)
    assert any(kept for _, kept in turns)


def test_an_enter_typed_ahead_does_not_show_the_next_hand(monkeypatch, capsys):
    waits, clock = iter([0.0, 0.1, 3.0]), [0.0]

    def enter(prompt):
        clock[0] += next(waits)
        return ""

    monkeypatch.setattr(sys, "stdin", type("Keyboard", (), {"isatty": lambda self: True})())
    monkeypatch.setattr(terminal, "time", type("Clock", (), {"monotonic": staticmethod(lambda: clock[0])}))
    monkeypatch.setattr("builtins.input", enter)
    terminal._hand_over("Remy", has_keyboard=False)
    assert list(waits) == []


def test_a_chosen_bot_hints_and_reviews_and_a_labelled_one_takes_a_seat(play):
    table = "facestamp --seats person Rex=random --first-player 0 --max-turns 2 --hint coach=greedy"
    printed, (record,) = play(table, "hint", "1", "review")
    assert record.bots == ["person", "Rex"] and record.time.date() == record.date
    assert "chance of winning after each move" in printed and "The coach bot puts" in printed
    assert "The limit of 2 turns was reached" in printed
    assert re.search(r"Mean loss\n0 +person +1 ", printed)


def test_a_home_that_cannot_be_written_is_found_out_before_the_game(play, tmp_path, capsys):
    (tmp_path / ".ludogym").write_text("")  # Unlike a folder's mode, this stops root too.
    with pytest.raises(SystemExit):
        play("facestamp", "1")
    printed = capsys.readouterr()
    assert printed.out == "" and "--record" in printed.err


def test_bots_alone_need_no_typing(play):
    printed, (record,) = play("facestamp --seats random greedy --max-turns 9")
    assert record.replay().outcome() in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--players 3", "name the game"),
        ("facestamp --players 3 --seats person random", "give one a seat"),
        ("facestamp --seats person nonsense", "unknown bot"),
        ("--bot missing.safetensors", "missing.safetensors"),
        ("facestamp --terminal --bot missing.safetensors", "missing.safetensors"),
        ("facestamp --gifts 20", "no option"),
        ("--hint nonsense", "unknown bot"),
        ("facestamp --terminal --hint nonsense", "unknown bot"),
        ("facestamp --terminal --seats person person=random", "choose another label"),
        ("--bot mine=random --bot mine=greedy", "two bots are called"),
        ("--port 70000", "--port"),
        ("--seed -1", "--seed"),
        ("--record no/such/folder/games.jsonl", "cannot write"),
    ],
)
def test_bad_input_exits_with_the_cause(arguments, cause, capsys, play):
    with pytest.raises(SystemExit) as stop:
        main(["play", "--no-browser", *arguments.split()])
    assert stop.value.code == 2
    assert cause in capsys.readouterr().err


@contextlib.contextmanager
def serving(arguments, folder):
    command = [sys.executable, "-m", "ludogym", "play", "--no-browser", "--record", "g", *arguments.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=300, verify=False) as client:
                yield server, client
        finally:
            server.kill()


@pytest.mark.slow
def test_the_command_serves_its_seats_keeps_a_game_through_a_kill_and_stops_on_an_interrupt(tmp_path):
    with serving("beffababbo --characters Befana,Jack --seats one=random person --gifts 40", tmp_path) as (_, client):
        (page,) = client.get("/api/games").json()
        seat = Seat(client, request("beffababbo", "nobody", "own-0", "nobody", "person"))
        seat.send("move", action=seat.moves()[0])
    assert [place["who"] for place in page["places"]] == ["nobody", "own-0", "nobody", "person"]
    assert page["choices"][0]["value"] == 40

    with serving("beffababbo --bot one=random", tmp_path) as (server, again):
        assert again.base_url == client.base_url
        assert again.get(seat.path).json() | {"token": ""} == seat.view | {"token": ""}
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
