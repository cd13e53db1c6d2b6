import multiprocessing
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from ludogym import cli
from ludogym.policies.loading import load_policies
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import Hooks
from ludogym.training._settings.plan import Plan

TINY = {
    "rollout": 512,
    "batch_size": 256,
    "epochs": 1,
    "num_envs": 32,
    "hidden": [32],
    "eval_games": 24,
    "threads": 1,
    "device": "cpu",
    "precision": "float32",
}


@pytest.fixture(scope="session")
def tiny(sampled_once):
    """The settings of a run whose update takes milliseconds."""
    return TINY


@pytest.fixture(scope="session")
def sampled_once():
    """Every new network measures its inputs on the same random play, which takes longer than a tiny run."""
    from ludogym.training._networks import model, move_network

    sample, known = model.sample_decisions, {}

    def remembered(setups, **keywords):
        if (key := repr(([(setup.game, setup.options) for setup in setups], keywords))) not in known:
            known[key] = sample(setups, **keywords)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        for module in (model, move_network):
            patch.setattr(module, "sample_decisions", remembered)
        yield


@pytest.fixture(scope="module")
def undrawn():
    """For tests that look at no curve: drawing one takes longer than a tiny run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ludogym.training._run.folder.draw_run", lambda _: b"")
        yield


@pytest.fixture(scope="session")
def tiny_flags():
    return " ".join(f"--{name.replace('_', '-')} {str(value).strip('[]')}" for name, value in TINY.items()).split()


@pytest.fixture(scope="session")
def make_learner(sampled_once):
    """A learner with tiny settings, or one that goes on from a checkpoint."""
    from ludogym.training._run.learner import Learner

    def make(start="facestamp", options=None, reward=None, **settings):
        if isinstance(start, str):
            plan = Plan.make(start, options or {}, TrainConfig(**TINY | settings))
            start = Checkpoint(replace(plan, reward=reward and "reward"))
        return Learner(start, load_policies(start.plan.opponents, start.plan.setup), hooks=Hooks(reward=reward))

    return make


@pytest.fixture
def refused(capsys, tmp_path, monkeypatch):
    """Runs `ludogym train` in an empty folder, asserts that it exits as on bad input, and gives its message."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as caught:
            cli.main(["train", *map(str, words)])
        assert caught.value.code == 2
        return capsys.readouterr().err

    return run


@pytest.fixture
def launch():
    """Starts a function of children.py in a process of its own, forked from one that has torch loaded already."""
    context, children = multiprocessing.get_context("forkserver"), []
    context.set_forkserver_preload(["sb3_contrib", "torch._dynamo", "torch.utils.tensorboard", "matplotlib.figure"])

    def start(function, *arguments):
        script = str(Path(__file__).with_name("children.py"))
        children.append(context.Process(target=runpy.run_path, args=(script, {"CALL": (function, arguments)})))
        children[-1].start()
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.join()
