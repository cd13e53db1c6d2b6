"""A run among other processes, files and hardware."""

import os
import shutil
from pathlib import Path

import pytest
import torch

from ludogym import LudogymError, train
from ludogym.training._learning.device import choose_device
from ludogym.training._run import learner
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.folder import choose_folder

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("undrawn")]


@pytest.fixture(scope="module")
def first(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    train("facestamp", folder, steps=512, num_players=3, max_turns=12, **tiny | {"eval_games": 12})
    return folder


@pytest.fixture
def used(first, tmp_path):
    return shutil.copytree(first, tmp_path / "used")


def test_a_resume_holds_the_folder_from_before_it_reads(used, monkeypatch):
    read, refusals = Checkpoint.read, []

    def intrude(path):
        monkeypatch.setattr(Checkpoint, "read", read)
        with pytest.raises(LudogymError, match="still going") as caught:
            train("facestamp", used, resume=True, steps=2048)
        refusals.append(caught)
        return read(path)

    monkeypatch.setattr(Checkpoint, "read", intrude)
    assert train("facestamp", used, resume=True, steps=1024).steps == 1024 and refusals


def test_a_resume_may_repeat_any_part_of_its_settings(used, tmp_path):
    from ludogym import cli

    (file := tmp_path / "part.toml").write_text("rollout = 512\n")
    for words in (["--rollout", "512", "--players", "3", "--opponents", "greedy", "expert"], ["--config", str(file)]):
        cli.main(["train", "facestamp", "--out", str(used), "--resume", *words])


def test_a_resume_clears_what_killed_writers_left(used):
    left = [used / name for name in (".lock", ".policy.safetensors.0badf00d.partial", ".curve.png.0badf00d.partial")]
    for file in (*left, mine := used / ".notes.partial"):
        file.touch()
    train("facestamp", used, resume=True, steps=1024)
    assert mine.exists() and not any(file.exists() for file in left)


@pytest.mark.parametrize("names", [["", "-3"], ["-3"], ["-9", "-10"], ["-3", "-2"]])
def test_resume_takes_the_last_used_folder(tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    for age, name in enumerate([*names, "-best"]):
        (folder := Path(f"runs/facestamp{name}")).mkdir(parents=True)
        (folder / "checkpoint.safetensors").touch()
        os.utime(folder / "checkpoint.safetensors", (age, age))
    assert choose_folder("facestamp", None, True) == Path(f"runs/facestamp{names[-1]}")


@pytest.mark.parametrize("name", ["curve.png", "policy.safetensors"])
def test_a_file_that_a_viewer_holds_does_not_end_the_run(used, monkeypatch, name):
    """As on Windows. The policy is let go before the end."""
    replace, reports = Path.replace, []

    def held(path, target):
        if target.name == name and (name == "curve.png" or not reports):
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held)
    with pytest.warns(UserWarning, match=f"cannot write .*{name}: Access is denied"):
        assert train("facestamp", used, True, steps=1536, checkpoint_seconds=0, callback=reports.append).steps == 1536


@pytest.mark.parametrize(("threads", "expected"), [(None, 1), (2, 2)])
def test_the_callers_threads_are_honoured_and_restored(used, monkeypatch, threads, expected):
    seen, learn = set(), learner.PPO._learn
    monkeypatch.setattr(learner.PPO, "_learn", lambda *given: (seen.add(torch.get_num_threads()), learn(*given)))
    monkeypatch.setenv("LUDOGYM_NUM_THREADS", "4")
    torch.set_num_threads(1)
    train("facestamp", used, resume=True, steps=1024, threads=threads)
    assert seen == {expected} and torch.get_num_threads() == 1


def test_a_gpu_without_kernels_gives_way_to_the_cpu(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand much more")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    with pytest.warns(UserWarning, match=r"no kernel image is available\); training on the CPU"):
        assert choose_device("auto") == "cpu"
    with pytest.raises(LudogymError, match="no kernel image"):
        choose_device("cuda")
