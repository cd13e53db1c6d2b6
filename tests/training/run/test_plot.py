"""`ludogym plot`, on runs whose curves are made up."""

import csv
import sys

import pytest
from scipy import stats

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
    steps, values, low, _ = lines[0].band("eval/expert")
    assert low is None
    assert steps.tolist() == [200, 300] and values.round(6).tolist() == [[0.3, 0.4], [0.5, 0.6]]


def test_the_csv_has_students_interval_over_three_seeds(plot, tmp_path):
    (tmp_path / "c").mkdir()
    run_of([(100, 0.31), (200, 0.95)], seed=3).write(tmp_path / "c" / "checkpoint.safetensors")
    plot("@plain=a", "b", "c", "lr=$1_$", "--csv", "curves.csv")
    early, late, alone, _ = csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    assert [early[name] for name in ("line", "metric", "steps", "runs")] == ["'@plain", "eval/expert", "100", "3"]
    figures = [float(early[name]) for name in ("low", "high", "mean", "min", "max")]
    assert figures == pytest.approx([*stats.ttest_1samp([0.25, 0.25, 0.31], 0).confidence_interval(), 0.27, 0.25, 0.31])
    assert float(late["high"]) == 1 and (alone["runs"], alone["low"]) == ("1", "")


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "band"), [([], "95% interval"), (["--band", "range"], "range")])
def test_three_seeds_get_a_confidence_band(plot, tmp_path, flags, band):
    (tmp_path / "c").mkdir()
    run_of([(100, 0.3), (200, 0.6)], seed=3).write(tmp_path / "c" / "checkpoint.safetensors")
    plot("a", "b", "c", "--out", "curves.svg", *flags)
    assert f"<!-- a (mean and {band} of 3 seeds) -->" in (tmp_path / "curves.svg").read_text()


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
        ("a", "--out FIGURE, --csv FILE or both"),
        ("a --out c.png --csv c.png", "different files"),
        ("a --csv b/checkpoint.safetensors", "would be lost"),
        ("a --out c.txt", "must end in .png"),
        ("a --out b/checkpoint.safetensors", "would be lost"),
        ("a --out c.png --metric loss", "they have eval/expert, train/value_loss"),
    ],
)
def test_bad_input_is_named(plot, capsys, tmp_path, words, cause):
    with pytest.raises(SystemExit):
        plot(*words.split())
    assert cause in capsys.readouterr().err and not list(tmp_path.glob("c.*"))
