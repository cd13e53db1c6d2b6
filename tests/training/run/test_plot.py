"""`ludogym plot`, on runs whose curves are made up."""

import sys

import pytest

from ludogym import TrainConfig, cli
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.curves import group_runs
from ludogym.training._settings.plan import Plan


def run_of(points, reward=None, **settings):
    curve = [{"steps": steps, "eval/expert": share, "train/value_loss": 1.0} for steps, share in points]
    return Checkpoint(Plan("facestamp", {}, TrainConfig(**settings), reward=reward), curve=curve)


@pytest.fixture
def plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, settings in {"a": {"seed": 1}, "b": {"seed": 2}, "lr=$1_$": {"lens": 1}}.items():
        (tmp_path / name).mkdir()
        run_of([(100, 0.25), (200, 0.5)], **settings).write(tmp_path / name / "checkpoint.safetensors")
    return lambda *words: cli.main(["plot", *words])


def test_only_runs_that_differ_in_their_seed_share_a_line():
    runs = {
        "first": run_of([(100, 0.2), (300, 0.4)], seed=1),
        "wider": run_of([], seed=2, hidden=[8]),
        "shaped": run_of([], seed=2, reward="bonus"),
        "same seed": run_of([], seed=1),
        "second": run_of([(200, 0.5), (400, 0.7)], seed=2, threads=4, eval_every=200),
    }
    lines = group_runs(list(runs.items()))
    assert {line.name: len(line.runs) for line in lines} == {"first": 2, "wider": 1, "shaped": 1, "same seed": 1}
    steps, values = lines[0].band("eval/expert")
    assert steps.tolist() == [200, 300] and values.round(6).tolist() == [[0.3, 0.4], [0.5, 0.6]]


@pytest.mark.slow
def test_the_figure_names_its_lines_and_needs_no_torch(plot, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    plot("_plain=a", "b", "lr=$1_$", "--out", "curves.svg")
    figure = (tmp_path / "curves.svg").read_text()
    for text in ("_plain (mean and range of 2 seeds)", "lr=$1_$", "facestamp, 2 players, against expert"):
        assert f"<!-- {text} -->" in figure


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nowhere --out c.png", "nowhere is no run's folder"),
        ("a --out c.txt", "must end in .png"),
        ("a --out b/checkpoint.safetensors", "would be lost"),
        ("a --out c.png --metric loss", "they have eval/expert, train/value_loss"),
    ],
)
def test_bad_input_is_named(plot, capsys, tmp_path, words, cause):
    with pytest.raises(SystemExit):
        plot(*words.split())
    assert cause in capsys.readouterr().err and not list(tmp_path.glob("c.*"))
