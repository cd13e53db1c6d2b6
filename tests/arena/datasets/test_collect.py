import json
import re
import runpy
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from arena_bots import FAULTS, Faulty, First

from ludogym import LudogymError, collect, match, read_records
from ludogym.arena import BotFault
from ludogym.arena._contests import shards
from ludogym.arena._datasets import collect as _collect
from ludogym.arena._datasets.dataset import ARRAYS


class Scribbler(First):
    def act(self, observations, masks, seeds):
        actions = masks.argmax(1)
        observations[:], masks[:] = 7, False
        return actions


def assert_holds(data, records):
    rows = [
        (
            game.observation(),
            game.action_mask(),
            action,
            game.current_player,
            number,
            end.returns()[game.current_player],
        )
        for number, record in enumerate(records)
        for end in [record.replay()]
        for game, action in record.decisions()
    ]
    for name, column in zip(ARRAYS, zip(*rows, strict=True), strict=False):
        assert np.array_equal(data[name], np.array(column, data[name].dtype)), name
    for number, record in enumerate(records):
        assert [data.names[bot] for bot in data.bots[number]] == record.bots and data.seeds[number] == record.seed
        finals = [record.replay().observation(seat) for seat in range(len(record.bots))]
        assert np.array_equal(data.final_observations[number], finals)


@pytest.mark.parametrize(("game", "seats"), [("facestamp", 2), ("facestamp", 4), ("beffababbo", 1), ("beffababbo", 3)])
def test_the_rows_are_the_decisions_of_an_unpaired_match(game, seats, tmp_path, monkeypatch):
    bots = dict(list({"mine": Scribbler(), "b": "expert", "c": "greedy", "d": "greedy"}.items())[:seats])
    match(game, bots, games=9, seed=3, paired=False, record=tmp_path / "games")
    monkeypatch.setattr(shards, "MAX_BATCH", 4)
    monkeypatch.setattr(_collect, "_GAMES_A_THREAD", 1)
    monkeypatch.setenv("LUDOGYM_NUM_THREADS", "3")
    data = collect(game, bots, games=9, seed=3)
    assert_holds(data, read_records(tmp_path / "games"))
    assert data.complete and len(set(data.seeds)) == 9


def test_a_fault_keeps_the_finished_games(tmp_path):
    with pytest.raises(BotFault) as caught:
        collect("facestamp", ["greedy", Faulty(FAULTS["is not legal"], 600)], record=tmp_path / "games")
    assert not caught.value.result.complete and len(caught.value.result.seeds) > 4
    assert_holds(caught.value.result, read_records(tmp_path / "games"))


@pytest.mark.slow
def test_memory_follows_the_result():
    collect("facestamp", ["expert"] * 2, games=2)
    tracemalloc.start()
    try:
        data = collect("facestamp", ["expert"] * 2, games=2000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.1 * sum(data[name].nbytes for name in ARRAYS)


def test_too_large_a_request_is_refused_after_a_few_games_and_one_that_fits_is_not(monkeypatch):
    fitting, done = collect("facestamp", ["expert"] * 2, games=300), [0]
    monkeypatch.setattr(_collect, "free_memory", lambda: 1.05 * sum(fitting[name].nbytes for name in ARRAYS))
    assert collect("facestamp", ["expert"] * 2, games=300).complete
    with pytest.raises(LudogymError, match="1,000 games do not fit in memory"):
        collect("facestamp", ["expert"] * 2, games=1000, progress=lambda games, _: done.append(games))
    assert done[-1] < 50


def test_the_file_holds_the_arrays_and_a_version_without_pickles(ludogym):
    for games in (3, 5):  # A dataset may replace a dataset.
        code, out, _ = ludogym(f"collect beffababbo e=expert random --games {games} --gifts 40 --out data.npz --json")
    data = collect("beffababbo", {"e": "expert", "random": "random"}, games=5, gifts=40)
    with np.load("data.npz", allow_pickle=False) as file:
        assert code == 0 and all(np.array_equal(file[name], data[name]) for name in ARRAYS)
        about = json.loads(file["ludogym"].item())
    assert [bot["name"] for bot in about["provenance"]["bots"]] == ["e", "random"]
    assert about == json.loads(out) == data.to_dict() and (about["format"], about["version"]) == ("ludogym-dataset", 1)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_minari_loads_the_export_and_its_environment_agrees(ludogym, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("minari").absolute()))
    line = "collect facestamp expert expert expert --games 4 --max-turns 30 --minari facestamp/expert-v0"
    assert ludogym(line)[0] == 0
    data, loaded = collect("facestamp", ["expert"] * 3, 4, max_turns=30), minari.load_dataset("facestamp/expert-v0")
    assert (loaded.total_episodes, loaded.total_steps) == (12, len(data))
    assert list(minari.list_local_datasets()) == [loaded.id] == ["facestamp/expert-v0"]
    for episode, about in zip(loaded, loaded.storage.get_episode_metadata(range(12)), strict=True):
        rows = (data.games == about["game"]) & (data.seats == about["seat"])
        assert np.array_equal(episode.observations[:-1], data.observations[rows])
        assert np.array_equal(episode.observations[-1], data.final_observations[about["game"], about["seat"]])
        assert np.array_equal(episode.infos["action_mask"][:-1], data.masks[rows])
        assert np.array_equal(episode.actions, data.actions[rows]) and about["bot"] == "expert"
        assert episode.rewards.sum() == episode.rewards[-1] == data.returns[rows][0]
        assert episode.terminations.sum() == episode.terminations[-1] == 1
    env = loaded.recover_environment()
    assert env.observation_space == loaded.observation_space and env.unwrapped.setup.options == data.setup.options
    assert env.unwrapped.opponents == "expert" and env.spec.max_episode_steps  # d3rlpy needs a step limit.
    assert "exists" in ludogym(line)[2] and "is written as" in ludogym(line.removesuffix("-v0"))[2]


@pytest.mark.slow
def test_minaris_environment_has_a_bot_that_played_or_says_otherwise(ludogym, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("minari").absolute()))
    collect("facestamp", [First(), First("second")], 2).to_minari("own-v0")
    own = minari.load_dataset("own-v0")
    assert f"{own.recover_environment().unwrapped.opponents}, did not play" in own.storage.metadata["description"]

    line = "collect facestamp expert greedy --games 2 --minari"
    assert "one built-in bot" in ludogym(f"{line} mixed-v0 --env-opponents mine:bot")[2]
    assert ludogym(f"{line} mixed-v0")[0] == 0
    assert minari.load_dataset("mixed-v0").recover_environment().unwrapped.opponents == "greedy"
    assert ludogym("collect facestamp random random --games 1 --minari random-v0 --env-opponents greedy")[0] == 0
    combined = minari.combine_datasets([minari.load_dataset(name) for name in ("mixed-v0", "random-v0")], "both-v0")
    assert combined.total_episodes == 6


@pytest.mark.slow
def test_a_full_disk_gives_one_message_and_leaves_no_minari_folder(ludogym, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("minari").absolute()))
    data = collect("facestamp", ["greedy"] * 2, 100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    start = subprocess.Popen

    def with_a_small_disk(*given, **more):
        return start(*given, **more, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1])))

    monkeypatch.setattr(subprocess, "Popen", with_a_small_disk)
    with pytest.raises(LudogymError, match=r"cannot write the Minari dataset in \S+full-v0: File too large$"):
        data.to_minari("full-v0")
    assert list(Path("minari").iterdir()) == []


def test_a_stopped_collection_goes_beside_the_whole_one(ludogym):
    Path("stops_early.py").write_text(
        "from arena_bots import FAULTS, Faulty\n\ndef bot():\n    return Faulty(FAULTS['is not legal'], 150)\n"
    )
    assert ludogym("collect facestamp greedy greedy --games 40 --out data.npz")[0] == 0
    whole = Path("data.npz").read_bytes()
    for part in ("data.part1.npz", "data.part2.npz"):
        code, _, err = ludogym("collect facestamp stops_early:bot greedy --games 40 --out data.npz")
        assert code == 2 and part in err and Path("data.npz").read_bytes() == whole
        with np.load(part) as file:
            assert 0 < len(file["seeds"]) < 40 and not json.loads(file["ludogym"].item())["complete"]


def test_without_minari_the_error_says_how_to_install_it(ludogym, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install 'ludogym[minari]'" in ludogym("collect facestamp random random --minari mine-v0")[2]


@pytest.mark.slow
def test_the_example_clones_expert(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--games", "600", "--epochs", "4", "--match-games", "20"])
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "clone_expert.py"), run_name="__main__")
    out = capsys.readouterr().out
    agreements = [float(found) for found in re.findall(r"makes ([\d.]+)%", out)]
    assert agreements[-1] > agreements[0] + 3 and "Against expert it wins" in out
