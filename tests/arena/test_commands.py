import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from ludogym.arena.match import match
from ludogym.arena.records import read_records
from ludogym.cli import main

OWN_BOT = """
class Chatty:
    moves = 0

    def act(self, observations, masks, seeds):
        print("thinking")
        self.moves += len(masks)
        return masks.argmax(1) if self.moves < 3000 else 1 / 0
"""


@pytest.fixture
def ludogym(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        try:
            main(line.split())
        except SystemExit as exit:
            return exit.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_match_prints_pythons_result_as_json_or_as_a_table(ludogym):
    result = match("beffababbo", ["greedy", "random"], games=50, seed=4, gifts=40)
    line = "match beffababbo greedy random --games 50 --seed 4 --gifts 40"
    assert json.loads(ludogym(f"{line} --json")[1]) == result.to_dict()
    assert ludogym(line)[:2] == (0, f"{result}\n") and "Jack (dummy)" in str(result)


def test_a_users_faulty_bot_exits_with_2_and_leaves_clean_json_and_its_games(ludogym):
    Path("chatty_bot.py").write_text(OWN_BOT)
    code, out, err = ludogym("match facestamp chatty_bot:Chatty greedy --record games --json")
    result = json.loads(out)
    assert code == 2 and "bot 'chatty_bot:Chatty' raised ZeroDivisionError" in err and "Top card" in err
    assert not result["complete"] and result["games"] == len(read_records("games")) > 0
    assert f"Added {result['games']} games to games." in err


def test_tournament_writes_every_form(ludogym):
    code, out, _ = ludogym("tournament facestamp random greedy --players 3 --games 30 --json --csv t.csv --chart t.png")
    assert code == 0 and [bot["name"] for bot in json.loads(out)["bots"]] == ["random", "greedy"]
    assert Path("t.csv").read_text().splitlines()[1].startswith('"greedy",')
    with Image.open("t.png") as chart:
        assert chart.format == "PNG"


def test_recorded_games_are_told_listed_drawn_and_ranked(ludogym):
    for seed in (0, 1):
        ludogym(f"match beffababbo greedy random --games 2 --max-rounds 1 --seed {seed} --record games")
    last = read_records("games")[-1]
    with open("games", "a") as file:
        file.write(last.to_json()[:100])
    code, out, err = ludogym("replay games --game last")
    assert code == 0 and out.startswith("Game 4 of 4: beffababbo") and out.endswith(f"{last.replay().outcome()}\n")
    assert "line 5 is cut off" in err
    assert ludogym("replay games --tables --seat 0")[1].count("Santa's hand:") > 10
    assert len(ludogym("replay games --list")[1].splitlines()) == 4
    assert json.loads(ludogym("ranking games --json")[1])["years"][0]["games"] == 4
    assert "Befana" in ludogym("ranking games")[1]
    assert ludogym("replay games --gif game.gif")[0] == 0
    with Image.open("game.gif") as gif:
        assert gif.n_frames > 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("match facestamp random random --players 3", "one bot a seat"),
        ("match facestamp random random --record missing/games", "cannot write records"),
        ("match facestamp random random --record .", "cannot write records"),
        ("tournament facestamp random greedy --csv games", "holds recorded games"),
        ("tournament facestamp random greedy --csv new --record new", "different files"),
        ("tournament facestamp random greedy --chart t.doc --record games", "must end in .png"),
        ("tournament facestamp random greedy --csv missing/t.csv --record games", "does not exist"),
        ("replay games --gif games", "holds recorded games"),
        ("replay games --game 3", "holds 2 games, so there is no game 3"),
        ("replay games --game 0", "counted from 1"),
        ("replay games --seat 2", "seat must be"),
        ("replay missing", "cannot read missing"),
        ("ranking games", "no beffababbo game"),
        ("ranking .", "cannot read"),
    ],
)
def test_bad_input_exits_with_2_and_one_line_and_loses_nothing(ludogym, line, words):
    match("facestamp", ["random"] * 2, games=2, record="games")
    before = Path("games").read_bytes()
    code, out, err = ludogym(line)
    assert (code, out) == (2, "") and words in err and err.count("\n") == 1
    assert Path("games").read_bytes() == before


@pytest.mark.slow
def test_ctrl_c_reports_and_keeps_the_finished_games(tmp_path):
    path = tmp_path / "games"
    line = f"-m ludogym match facestamp greedy random --games 100000000 --json --record {path}"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 100_000):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130 and "Traceback" not in err
    assert json.loads(out)["games"] == len(read_records(path)) > 0
