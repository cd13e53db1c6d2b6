"""No command destroys a file that it did not set out to replace, or leaves one half written."""

import json
import os
import resource
import shutil
import signal
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import filelock
import numpy as np
import pytest
from safetensors.numpy import save_file

from ludogym import match, read_records
from ludogym.arena import CutRecordWarning, append_record

STORED = Path(__file__).parents[2] / "fixtures" / "releases" / "9ab5a1b"


def sb3_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("policy.pth", "")


def stored(name):
    return lambda path: shutil.copy(STORED / name, path)


KINDS = [
    ("a policy", stored("policy.safetensors")),
    ("a training checkpoint", stored("checkpoint.safetensors")),
    ("a network's weights", lambda path: save_file({"w": np.zeros(1)}, path)),
    ("a deck", stored("deck.csv")),
    ("a deck", lambda path: path.write_text("Carte;Quantité\ncadeau;beaucoup\n", "cp1252")),
    ("a saved game", stored("game.json")),
    ("recorded games", stored("records.jsonl")),
    ("recorded games", lambda path: path.write_text("# mine\n" + (STORED / "records.jsonl").read_text(), "utf-16")),
    ("settings in TOML", stored("training.toml")),
    ("a Stable-Baselines3 model", sb3_zip),
]
WRITERS = [
    "tournament facestamp random greedy --csv",
    "tournament facestamp random greedy --chart",
    "collect facestamp random greedy --out",
    f"replay {STORED / 'records.jsonl'} --gif",
]


@pytest.mark.parametrize(("kind", "make"), KINDS)
def test_a_file_that_ludogym_reads_is_kept_under_any_name_or_link(ludogym, kind, make):
    make(Path("mine.png"))
    os.symlink("mine.png", "soft.png")
    os.link("mine.png", "hard.png")
    before = Path("mine.png").read_bytes()
    for line, name in zip(WRITERS, ("mine.png", "soft.png", "hard.png", "soft.png"), strict=True):
        code, out, err = ludogym(f"{line} {name}")
        assert (code, out) == (2, "") and f"'{name}' holds {kind}," in err
    assert kind == "recorded games" or ludogym("match facestamp random greedy --record soft.png")[0] == 2
    assert Path("mine.png").read_bytes() == before


@pytest.mark.parametrize("flag", ["--csv", "--record"])
def test_a_bots_own_files_are_kept(ludogym, flag):
    Path("weights").touch()
    Path("mine.py").write_text("raise SystemExit")
    os.link("mine.py", "twin")
    for name in ("weights", "twin"):
        code, _, err = ludogym(f"tournament facestamp a=mine:load:weights greedy {flag} {name}")
        assert code == 2 and "also an input" in err


@pytest.mark.slow
def test_an_output_replaces_its_own_older_self_through_a_link(ludogym):
    os.symlink("real.csv", "t.csv")
    for games in (2, 4):
        assert ludogym(f"tournament facestamp random greedy --games {games} --csv t.csv --chart t.svg")[0] == 0
    assert Path("t.csv").is_symlink() and ",4," in Path("real.csv").read_text()


@contextmanager
def disk_full_at(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    "line",
    [
        "tournament facestamp random greedy --games 2 --csv t.csv --chart old.png",
        "collect facestamp random greedy --games 2 --out old.png",
        "replay games --gif old.png",
    ],
)
@pytest.mark.slow
def test_a_full_disk_leaves_the_old_file_and_is_named(ludogym, line):
    match("facestamp", ["random"] * 2, games=1, max_turns=1, record="games")
    printed = ludogym(line)[1]
    Path("old.png").write_text("old")
    files = sorted(os.listdir())
    with disk_full_at(5000):
        code, out, err = ludogym(line)
    assert (code, out) == (2, printed) and "old.png: File too large" in err
    assert Path("old.png").read_text() == "old" and sorted(os.listdir()) == files


def test_one_output_that_fails_does_not_cost_the_next(ludogym, monkeypatch):
    def full_disk(result, path):
        raise OSError(28, "No space left on device", path)

    monkeypatch.setattr("ludogym.arena._reports.exports.write_csv", full_disk)
    code, out, err = ludogym("tournament facestamp random greedy --games 2 --csv t.csv --chart t.svg --json")
    assert code == 2 and "t.csv: No space" in err and json.loads(out)["complete"] and Path("t.svg").exists()


def test_a_full_disk_stops_a_match_with_the_games_that_its_file_holds(ludogym):
    ludogym("match facestamp random greedy --games 2")
    with disk_full_at(20_000):
        code, out, err = ludogym("match facestamp random greedy --record games --json")
    assert code == 2 and "cannot write records to games" in err
    assert json.loads(out)["games"] == len(read_records("games")) > 0 and Path("games").read_text().endswith("}\n")


def test_another_writer_that_is_cut_off_in_mid_line_costs_that_line_alone(tmp_path):
    def die_in_mid_line(*_):
        with open(tmp_path / "games", "a") as file:
            file.write('{"format":"ludogym-record","vers')

    match("facestamp", ["random"] * 2, games=20, record=tmp_path / "games", progress=die_in_mid_line)
    lines = (tmp_path / "games").read_text().splitlines()
    assert len([json.loads(line) for line in lines if line.endswith("}")]) == 20  # Whole for any other tool too.
    with pytest.warns(CutRecordWarning):
        assert len(read_records(tmp_path / "games")) == 20


def test_a_writer_waits_for_another_to_end_its_line(tmp_path):
    first, second = read_records(STORED / "records.jsonl")
    with open(tmp_path / "games", "w") as file:
        filelock.lock_descriptor(file.fileno())
        print(first.to_json()[:50], end="", file=file, flush=True)
        waiting = threading.Thread(target=append_record, args=(tmp_path / "games", second))
        waiting.start()
        waiting.join(0.1)
        print(first.to_json()[50:], file=file, flush=True)
    waiting.join()
    assert read_records(tmp_path / "games") == [first, second]
