import io
import re
import signal
import subprocess
import sys

import httpx
import pytest

from ludogym.arena.records import read_records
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
    assert "Player 1: learned-v2" in printed
    assert re.search(r"\d+%  play .*chance of winning at \d+%", printed, re.DOTALL)


def test_people_who_share_a_keyboard_see_no_hand_until_it_is_passed(play):
    printed, _ = play("facestamp --seats person person --first-player 0", "", "1", "1", "1")
    before, first_turn, *_ = printed.split("Pass the keyboard to")
    assert "hand:" not in before
    assert first_turn.startswith(" Player 0")
    assert len(set(re.findall(r"(Player \d) .*\n +hand:", first_turn))) == 1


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
        ("--port 70000", "--port"),
        ("--seed -1", "--seed"),
        ("--record no/such/folder/games.jsonl", "cannot write"),
    ],
)
def test_bad_input_exits_with_the_cause(arguments, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["play", "--no-browser", *arguments.split()])
    assert stop.value.code == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_command_serves_the_seats_it_was_given_until_interrupted(tmp_path):
    arguments = "play beffababbo --no-browser --characters Befana,Jack --seats search:7 person --gifts 40 --record g"
    command = [sys.executable, "-m", "ludogym", *arguments.split()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            (page,) = httpx.get(f"{address}api/games", trust_env=False, timeout=120).json()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
    assert [place["who"] for place in page["places"]] == ["nobody", "own-0", "nobody", "person"]
    assert page["choices"][0]["value"] == 40
