import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from ludogym.arena._contests.match import match
from ludogym.arena._records.records import read_records

OWN_BOT = """
class Chatty:
    moves = 0

    def act(self, observations, masks, seeds):
        print("thinking")
        self.moves += len(masks)
        return masks.argmax(1) if self.moves < 3000 else 1 / 0
"""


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


@pytest.mark.slow
def test_tournament_writes_every_form(ludogym):
    code, out, _ = ludogym("tournament facestamp random greedy --players 3 --games 30 --json --csv t.csv --chart t.png")
    assert code == 0 and [bot["name"] for bot in json.loads(out)["bots"]] == ["random", "greedy"]
    assert Path("t.csv").read_text().splitlines()[1].startswith('"greedy",')
    with Image.open("t.png") as chart:
        assert chart.format == "PNG"


@pytest.mark.slow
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
        ("replay games --json", "go with --review"),
        ("replay games --review --bot nobody", "unknown bot"),
        ("match facestamp random greedy --margin 0.1 --record games", "--until-decided"),
        ("match facestamp random greedy --until-decided --margin 5", "such as 0.01"),
        ("match facestamp random greedy --seed soon", "or 'secret'"),
        ("match beffababbo random --until-decided", "at least 2"),
        ("tournament facestamp random greedy --anchor expert --record games", "one of the bots (random, greedy)"),
        ("collect facestamp random random", "--out FILE.npz"),
        ("collect facestamp random random --out games", "holds recorded games"),
        ("collect facestamp random random --games 1000000000 --out new.npz", "do not fit in memory"),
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


def test_a_junk_line_or_a_game_that_is_not_installed_costs_that_line_alone(ludogym):
    match("beffababbo", ["random"] * 2, games=2, record="good", max_rounds=1)
    first, second = Path("good").read_text().splitlines()
    Path("games").write_text("\n".join([first.replace("beffababbo", "chess"), first, *["junk"] * 20, second]))
    assert ludogym("match beffababbo random random --games 1 --max-rounds 1 --record games")[0] == 0
    for line, words in [("replay games --list", "3: "), ("replay games", "Game 1 of 3"), ("ranking games", "3 games")]:
        code, out, err = ludogym(line)
        assert code == 0 and words in out
        assert "line 1: unknown game 'chess'" in err and "line 3: not a record" in err and "21 lines are left" in err
    Path("notes").write_text("junk\n" * 20)
    code, _, err = ludogym("replay notes")
    assert code == 2 and err.count("\n") == 1


def test_labels_name_the_bots_in_every_output(ludogym):
    line = "tournament facestamp new=expert old=greedy --games 20 --anchor old --csv t.csv --chart t.svg --record games"
    code, out, _ = ludogym(line)
    assert code == 0 and out.splitlines()[4].split()[:4] == ["2", "old", "+0", "anchor"]
    assert all("new" in Path(name).read_text() for name in ("t.csv", "t.svg"))
    assert {name for record in read_records("games") for name in record.bots} == {"new", "old"}


def test_a_verdict_with_a_secret_seed_can_be_repeated(ludogym):
    line = "match facestamp expert random --until-decided --unpaired --json --seed"
    one, other = (json.loads(ludogym(f"{line} secret")[1]) for _ in range(2))
    assert one["seed"] != other["seed"] and one["verdict"] == "better" and not one["paired"]
    assert json.loads(ludogym(f"{line} {one['seed']}")[1]) == one


@pytest.mark.slow
def test_a_review_judges_each_decision_of_the_seat_and_repeats(ludogym):
    match("facestamp", ["random"] * 2, games=1, record="games", max_turns=4)
    (record,) = read_records("games")
    line = "replay games --review --bot greedy --seat 1 --seed 3"
    moves = json.loads(ludogym(f"{line} --json")[1])["moves"]
    own = [action for game, action in record.decisions() if game.current_player == 1]
    assert [move["action"] for move in moves] == own != []
    code, out, _ = ludogym(line)
    assert code == 0 and out.startswith("Game 1 of 1") and "Mean loss" in out and out == ludogym(line)[1]
