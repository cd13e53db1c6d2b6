"""The manual's sweep, with Optuna's own pruner."""

import re

import optuna
import pytest

import ludogym


def test_the_manuals_sweep_prunes_trials_and_goes_on(request, tmp_path, monkeypatch):
    page = (request.config.rootpath / "docs" / "training.md").read_text("utf-8")
    (sweep,) = (block for block in re.findall(r"```py\n(.*?)```", page, re.DOTALL) if "optuna" in block)
    monkeypatch.chdir(tmp_path)
    small = sweep.replace("1_000_000", "100_000").replace("250_000", "30_000").replace("n_trials=20", "n_trials=3")
    names = {}
    exec(small.replace("MedianPruner()", "ThresholdPruner(lower=1.0)"), names)
    assert [trial.state for trial in names["study"].trials] == [optuna.trial.TrialState.PRUNED] * 3
    exec(small.replace("n_trials=3", "n_trials=1"), names)
    assert 0 < names["study"].best_value < 1


def test_raising_in_the_callback_is_told_the_way_that_works(tmp_path):
    def prune(report):
        raise optuna.TrialPruned

    with pytest.raises(ludogym.LudogymError, match=r"TrialPruned.*return False, and raise once train\(\) returns"):
        ludogym.train("facestamp", tmp_path, callback=prune, rollout=2048, eval_games=12)
