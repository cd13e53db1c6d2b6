"""A league grows: its folder keeps each table, and the result is that of playing everything at once."""

import csv
import json
import os
import shlex
import shutil
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from arena_bots import First
from arena_program import spelled
from playwright.sync_api import sync_playwright

from ludogym import LudogymError, read_records, tournament
from ludogym.arena import Interrupted, write_csv
from ludogym.arena._league import logs
from ludogym.arena._league.fingerprints import fingerprint
from ludogym.policies._adapters._processes.child import launcher

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[3] / "examples" / "entrants"
FIRST = "def act(observations, masks, seeds):\n    return masks.argmax(1)\n"
LAST = "def act(observations, masks, seeds):\n    return masks.shape[1] - 1 - masks[:, ::-1].argmax(1)\n"
UNLUCKY = """
def act(observations, masks, seeds):
    print("thinking")
    return masks.argmax(1) if (seeds % 50).all() else 1 / 0
"""


@pytest.fixture(scope="module", autouse=True)
def one_launcher():
    with launcher.held():
        yield


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    """The tests run in a folder that has three entrants."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder := tmp_path / "bots").mkdir()
    for name, code in {"ann": FIRST, "bob": LAST, "cleo": UNLUCKY}.items():
        (folder / f"{name}.py").write_text(code)
    return folder


def league(out="league", game="facestamp", given=("greedy",), **arguments):
    """The result, and the tables that this run played. The entrants stay in this process unless a test says so."""
    Path("played").unlink(missing_ok=True)
    arguments = {"games": 7, "move_seconds": None, "entrants": "bots", "record": "played", **arguments}
    result = tournament(game, given, out=out, **arguments)
    return result, {frozenset(record.bots) for record in read_records("played")}


def add_program(path, mode, every=1):
    path.write_text(f"#!/bin/sh\nexec {spelled(mode, every).removeprefix('exec:')}\n")
    path.chmod(0o755)


def test_the_one_command_rates_a_folder_of_good_and_bad_entrants(ludogym, bots):
    add_program(bots / "dan.sh", "sound")
    add_program(bots / "mute", "nonsense")
    shutil.copy(Path(__file__).parents[2] / "fixtures/releases/6567681/policy.safetensors", bots / "wrong.safetensors")
    files = {
        "broken.py": "import no_such_package",
        "junk.onnx": "junk",
        "notes.txt": "",
        "_helper.py": "",
        ".hidden.py": "",
    }
    for name, content in files.items():
        (bots / name).write_text(content)
    (bots / "bob.py").unlink()
    (bots / "cleo.py").unlink()
    (bots / "ann.py").write_text("print('thinking')\n" + FIRST)
    line = "tournament facestamp --games 2 expert --entrants bots/ --out league/ --move-seconds 99 --csv league/all.csv"
    code, out, err = ludogym(f"{line} --json")
    result = json.loads(out)
    faults = {bot["name"]: {kind: count for kind, count in bot["faults"].items() if count} for bot in result["bots"]}
    assert code == 0 and result["complete"] and "notes.txt" in err and "_helper" not in err
    assert {name: list(kinds) for name, kinds in faults.items()} == {
        **{name: [] for name in ("expert", "ann", "dan")},
        **{name: ["error"] for name in ("broken", "junk", "wrong")},
        "mute": ["unreadable"],
    }
    assert (result["seed"], result["paired"], "seed" in result["provenance"]) == (None, False, False)
    assert "No module named 'no_such_package'" in Path("league/logs/broken.log").read_text()
    assert "thinking" in Path("league/logs/ann.log").read_text()
    assert "'I would rather not'" in (log := Path("league/logs/mute.log").read_text()) and "the legal actions" in log
    assert ludogym(f"{line} --json")[1] == out


@pytest.mark.skipif(not shutil.which("node") and os.environ.get("CI") != "true", reason="node is not on PATH")
def test_the_example_entrants_make_no_fault_and_beat_random():
    result = tournament("facestamp", ["random"], 40, seed=0, entrants=EXAMPLES, move_seconds=120)
    assert [bot.name for bot in result.bots] == ["random", "miser", "stamper"]
    assert not any(any(bot.faults.values()) for bot in result.bots)
    assert all(row[0].low > 0.5 for row in result.cross_table[1:])
    assert "ludogym" not in [line.split()[1] for line in (EXAMPLES / "stamper.py").open() if "import " in line]


@pytest.mark.parametrize(("game", "seats"), [("facestamp", 2), ("beffababbo", 3), ("misere", 2)])
def test_a_new_or_changed_entrant_plays_only_its_own_tables(game, seats, bots, request):
    if game == "misere":  # It has payoffs, and an option of its own called on_fault.
        request.getfixturevalue("own_games")
    options = {"game": game, "num_players": seats, "seed": 3, "games": 13} | ({"max_rounds": 3} if seats == 3 else {})
    league(**options)
    assert league(**options)[1] == set()
    (bots / "abe.py").write_text(LAST)
    _, tables = league(**options)
    assert len(tables) == (4 if seats == 2 else 6) and all("abe" in table for table in tables)
    (bots / "bob.py").write_text(FIRST)
    (bots / "ann.py").unlink()
    bots.rename("moved")
    grown, tables = league(entrants="moved", **options)
    assert len(tables) == 3 and all("bob" in table for table in tables)
    assert grown.bots["cleo"].faults["error"] > 0
    for out in ("fresh", None):
        assert league(out, entrants="moved", **options)[0].to_dict() == grown.to_dict()


def test_entrants_give_one_result_in_this_process_and_in_their_own():
    assert league(None, seed=1)[0].to_dict() == league(None, seed=1, move_seconds=120)[0].to_dict()


def test_a_stopped_run_goes_on_where_it_stopped_and_records_each_game_once():
    def interrupt(done, total):
        if done > 2 * 20:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        league(games=20, progress=interrupt, record="games")
    assert caught.value.result.games == 40 and "stopped early" in Path("league/leaderboard.html").read_text()
    shutil.copytree("league", "copy", ignore=shutil.ignore_patterns("tables"))
    resumed = tournament("facestamp", ["greedy"], 20, entrants="bots", out="league", move_seconds=None, record="games")
    assert resumed.to_dict() == league("copy", games=20)[0].to_dict()
    assert Path("games").read_text() == Path("played").read_text()


@pytest.mark.parametrize("paired", [False, True])
def test_the_secret_seed_stays_in_one_private_file_and_a_changed_entrant_meets_new_deals(paired, bots):
    def deals():
        return {record.seed for record in read_records("played") if "ann" in record.bots}

    result, _ = league(paired=paired)
    first = deals()
    secret = Path("league/secret-seed")
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600 and result.seed is None
    texts = [path.read_text() for path in Path().rglob("*") if path.is_file() and path != secret]
    digits = secret.read_text().strip()
    assert not any(form in text for text in (*texts, repr(result.to_dict())) for form in (digits, str(int(digits, 16))))
    league("another", paired=paired)
    assert first.isdisjoint(deals())
    (bots / "ann.py").write_text(FIRST + "# Changed.\n")
    league(paired=paired)
    assert deals() and first.isdisjoint(deals())
    secret.unlink()
    with pytest.raises(LudogymError, match="secret-seed is missing"):
        league(paired=paired)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"games": 4}, "games=2, not 4"),
        ({"seed": 0}, "seed=secret, not 0"),
        ({"paired": True}, "paired=False, not True"),
        ({"on_fault": "random"}, "on_fault='forfeit', not 'random'"),
        ({"move_seconds": 2}, "move_seconds=None, not 2.0"),
        ({"max_turns": 9}, "max_turns=1000, not 9"),
        ({"game": "beffababbo"}, "game='facestamp', not 'beffababbo'"),
        ({"out": "bots"}, "holds files but no league"),
        ({"out": "bots/ann.py"}, "cannot use"),
        ({"out": 3}, "out: a file or folder"),
        ({"entrants": "missing"}, "cannot read the entrants"),
        ({"entrants": "league/tables"}, "there is no entrant"),
        ({"entrants": ["bots"]}, "entrants: a file or folder"),
    ],
    ids=str,
)
def test_other_options_and_other_folders_are_refused_and_nothing_changes(arguments, words):
    def files():
        return {path: path.read_bytes() for path in Path().glob("[bl]*/**/*") if path.is_file()}

    league(games=2)
    before = files()
    with pytest.raises(LudogymError, match=words):
        league(**{"games": 2, **arguments})
    assert files() == before


def test_two_files_of_one_name_and_two_runs_in_one_folder_are_refused(bots):
    with pytest.raises(LudogymError, match="in use by a run"):
        league(progress=lambda *_: league())
    (bots / "ann.onnx").write_text("")
    with pytest.raises(LudogymError, match=r"ann\.onnx and ann\.py would both be"):
        league()


def test_a_damaged_or_newer_file_is_named():
    league(games=2)
    for path in (Path("league/league.json"), next(Path("league/tables").iterdir())):
        sound = path.read_text()
        document = json.loads(sound)
        damaged = [sound[:40], json.dumps(document | {"version": 2})]
        damaged += [json.dumps({name: value for name, value in document.items() if name != gone}) for gone in document]
        if "endings" in document:
            wrong = (None, "text", [[[9, 9], 1]], [[[1, 1], 10**30]], [{}, {}])
            damaged += [
                json.dumps(document | {name: value}) for name in ("bots", "endings", "capped") for value in wrong
            ]
        for text in damaged:
            path.write_text(text)
            with pytest.raises(LudogymError, match=path.name):
                league(games=2)
        path.write_text("\ufeff" + sound.replace("\n", "\r\n"))
        assert league(games=2)[1] == set()


def test_a_league_that_was_stored_in_version_1_opens_and_plays_nothing():
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "league-1", "stored")
    result, tables = league("stored/league", given=(), entrants="stored/bots", games=6, seed=1)
    assert (
        tables == set()
        and result.to_dict() == league(None, given=(), entrants="stored/bots", games=6, seed=1)[0].to_dict()
    )


def test_an_upgrade_replays_no_table_of_a_frozen_script(bots, monkeypatch):
    assert league(given=["greedy"])[1]
    monkeypatch.setattr("ludogym.arena._league.fingerprints.__version__", "99")
    assert league(given=["greedy"])[1] == set()


def test_an_entrant_that_could_not_load_is_tried_again(bots):
    (bots / "late.py").write_text("import _needed_by_late\n" + FIRST)
    assert league()[0].bots["late"].win_share == 0
    assert league()[1] == set()
    (bots / "_needed_by_late.py").write_text("")
    sys.path_importer_cache.clear()
    result, tables = league()
    assert len(tables) == 4 and not any(result.bots["late"].faults.values())


def test_a_flood_of_output_is_cut_and_does_not_hide_the_faults(bots, monkeypatch):
    monkeypatch.setattr(logs, "MAX_OUTPUT", 100_000)
    add_program(bots / "loud", "flood", 20)
    (bots / "cleo.py").write_text(UNLUCKY.replace('"thinking"', '"thinking " * 5000'))
    result, _ = league(seed=0)
    assert not any(result.bots["loud"].faults.values())
    loud, cleo = (Path(f"league/logs/{name}.log").read_text() for name in ("loud", "cleo"))
    assert len(loud) < 101_000 and "left out" in loud and "\x1b" not in loud and "\\x1b[2Jspam" in loud
    assert len(cleo) < 120_000 and "Fault (error)" in cleo[101_000:]


def test_an_objects_fingerprint_follows_its_state_and_its_code(bots):
    def made(weights):
        bot = First()
        bot.weights = np.array(weights)
        bot.rule = lambda: weights
        return fingerprint(bot, "facestamp")

    assert made([1, 2]) == made([1, 2]) != made([1, 3])
    Path("a_module.py").write_text(FIRST)
    spellings = ["a_module:act", f"exec:python {shlex.quote(str(bots / 'ann.py'))}"]
    before = {fingerprint(each, "facestamp") for each in spellings}
    for path in (Path("a_module.py"), bots / "ann.py"):
        path.write_text(LAST)
    assert before.isdisjoint(fingerprint(each, "facestamp") for each in spellings)


def test_the_csv_adds_intervals_and_faults_after_its_first_columns():
    result, _ = league(None, seed=0)
    write_csv(result, "all.csv")
    with open("all.csv", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert list(rows["ann"])[:10] == [
        "name",
        "rating",
        "low",
        "high",
        "win_share",
        "games",
        *(f"v {name}" for name in rows),
    ]
    cell = [float(rows["greedy"][f"{end}v ann"]) for end in ("", "low ", "high ")]
    assert cell == pytest.approx(list(vars(result.cross_table[0][1]).values()), abs=1e-6)
    assert int(rows["cleo"]["error_faults"]) == result.bots["cleo"].faults["error"] > 0


def test_the_leaderboard_shows_the_result_in_a_browser_and_keeps_names_and_messages_text(bots):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    name = '"><img src=x onerror=alert(1)>' + "W" * 60
    (bots / f"{name}.py").write_text("def act(*_):\n    raise ValueError('</td><script>alert(2)</script>')\n")
    result, _ = league(seed=0)
    best = [result.bots[place] for place in result.best_first()]
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(
            viewport={"width": 360, "height": 640}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := Path("league/leaderboard.html").resolve().as_uri())
        assert requests == [address] and page.locator("img, script").count() == 0
        assert page.locator("#ratings bdi").all_text_contents() == [bot.name for bot in best]
        rating, interval, *_, thinking = page.locator("#ratings tbody tr").first.locator("td").all_text_contents()
        assert int(rating) == round(best[0].rating) and interval.startswith(f"{round(best[0].low):+} to")
        assert float(thinking) > 0 and page.locator("#cross-table td small").count() == 5 * 4
        assert "</td><script>alert(2)</script>" in page.locator("#faults").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
