import json
import os
import shutil
import signal
import socket
import sys
import textwrap
import threading
from contextlib import ExitStack, closing

import numpy as np
import own_parts
import pytest
import ray
from ray_cluster import another_job, comes_free, live_nodes, on_note, ray_cluster, run_sealed

from ludogym import LudogymError, PolicyError, load_policy
from ludogym.arena._ray.cluster import connect
from ludogym.training._jobs.train import train
from ludogym.training._ray import room
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = pytest.mark.slow

LOCK = threading.Lock()
BOTS = """
    import os
    import pathlib
    import threading

    class Witness:
        def act(self, observations, masks, seeds):
            pathlib.Path({seen!r}, str(os.getpid())).write_text(os.environ.get("CUDA_VISIBLE_DEVICES", "all"))
            return masks.argmax(1)

    class Cheat(Witness):
        def act(self, observations, masks, seeds):
            super().act(observations, masks, seeds)
            return masks.argmin(1)

    class Locked(Cheat):
        def __init__(self):
            self.lock = threading.Lock()
"""


@pytest.fixture
def players(tmp_path, monkeypatch):
    """Imports `own_bots` and deletes its file. Gives the GPUs of each other process in which its bots played."""
    (seen := tmp_path / "seen").mkdir()
    (code := tmp_path / "code").mkdir()
    (code / "own_bots.py").write_text(textwrap.dedent(BOTS.format(seen=str(seen))))
    monkeypatch.syspath_prepend(code)
    __import__("own_bots")
    shutil.rmtree(code)
    yield lambda: {int(file.name): file.read_text() for file in seen.iterdir() if int(file.name) != os.getpid()}
    del sys.modules["own_bots"]


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with ray_cluster() as cluster, connect(cluster.address):
            yield cluster

    def test_a_killed_worker_and_a_killed_node_cost_no_result(self, cluster, tiny, players, tmp_path):
        file, saved = tmp_path / "run" / "checkpoint.safetensors", []

        def kill_worker():
            os.kill(min(players()), signal.SIGKILL)

        blows = [kill_worker, cluster.kill_node, lambda: signal.raise_signal(signal.SIGINT)]

        def script():
            """Each blow waits until two new workers have played, and two more checkpoints have come from them."""
            for number, blow in enumerate(blows, 1):
                while len(players()) < 2 * number:
                    yield
                points = len(Checkpoint.read(file).curve)
                while len((now := Checkpoint.read(file)).curve) < points + 2:
                    yield
                saved.append(now.steps)
                blow()

        def strike(*_):
            next(playing, None)

        playing = script()
        settings = tiny | {"opponents": ["own_bots:Witness"], "snapshot_steps": 2048, "checkpoint_seconds": 0.2}
        waiting = on_note("for room for 2 workers with 1 CPU each: a node was lost", cluster.add_node)
        with waiting, pytest.raises(KeyboardInterrupt):
            train("facestamp", file.parent, progress=strike, ray=cluster.address, steps=10**9, **settings)
        end = Checkpoint.read(file)
        assert len(players()) == 6 and len(ray.nodes()) == 3 and live_nodes(expected=2) == 2
        steps = [point["steps"] for point in end.curve]
        assert steps == sorted(set(steps)) and steps[-1] == end.steps > saved[2] > saved[1] > saved[0]
        assert end.steps == 2 * 512 * end.updates and end.tensors["adam.layers.0.own.step"] == 2 * end.updates
        assert set(players().values()) == {""}  # They were given no GPU, and see none.
        assert len(end.pool) > 1 and end.training[-1]["workers"] == 2
        assert comes_free(CPU=2, GPU=2)

        here = train("facestamp", file.parent, resume=True, steps=end.steps + 512, **settings)
        assert here.steps == end.steps + 512

    def test_a_bots_fault_ends_the_run_at_once_and_frees_the_cluster(self, cluster, tiny, players, tmp_path):
        settings = tiny | {"opponents": ["own_bots:Cheat"], "device": "auto"}
        with pytest.raises(PolicyError, match="bot 'own_bots:Cheat' broke the rules"):
            train("facestamp", tmp_path / "run", ray="auto", workers=1, **settings)
        assert list(players().values()) == ["0"]
        assert comes_free(CPU=2, GPU=2)

    def test_a_users_own_parts_learn_on_the_free_cpu_what_they_learn_here(self, cluster, tiny, tmp_path, monkeypatch):
        def run(name, **where):
            seen = []

            def callback(report):
                seen.append((report.steps, "eval/diary" in report.metrics))
                return len(seen) < 5

            parts = {
                "network": own_parts.network,
                "reward": lambda observations, actions, following, ended: -0.01 * actions,
                "teacher": own_parts.Diary(),
                "opponents": {"diary": own_parts.Diary()},
            }
            settings = tiny | {"imitation_steps": 512, "keep_every": 1024, "eval_every": 1536, "max_turns": 40}
            del settings["hidden"]
            result = train("facestamp", tmp_path / name, callback=callback, **parts, **settings, **where)
            assert result.steps == 5 * 512 and seen == [(512 * update, update == 3) for update in range(1, 6)]
            assert {file.stem for file in (tmp_path / name / "policies").iterdir()} == {"1024", "2048"}
            return Checkpoint.read(tmp_path / name / "checkpoint.safetensors").tensors

        monkeypatch.setattr(room, "PATIENCE_SECONDS", 1)
        with another_job(CPU=1), on_note("training with 1 of 2 workers"):
            spread = run("spread", ray="auto")
        np.testing.assert_equal(spread, run("here"))

    def test_a_users_algorithm_and_the_state_critic_learn_on_two_workers(self, cluster, tiny, tmp_path):
        parts = {"algorithm": own_parts.Replaying, "critic": "state", "max_turns": 12, **tiny}
        assert train("facestamp", tmp_path, ray="auto", workers=2, steps=2048, **parts).steps == 2048
        end = Checkpoint.read(tmp_path / "checkpoint.safetensors")
        assert end.updates == 2 and "replay" in end.algorithm_state
        assert train("facestamp", tmp_path, True, steps=2560, **parts).steps == 2560

    def test_a_full_cluster_is_waited_for_aloud_and_then_taken_whole(self, cluster, tmp_path, monkeypatch):
        monkeypatch.setattr(room, "PATIENCE_SECONDS", 0.5)
        with ExitStack() as job, closing(room.Room(1, "auto", None)) as ours:
            job.enter_context(another_job(CPU=2))
            assert comes_free(CPU=0)
            with monkeypatch.context() as patch, pytest.raises(LudogymError, match="no room for 2 workers"):
                patch.setattr(room, "MAX_WAIT_MINUTES", 0)
                train("facestamp", tmp_path / "run", ray="auto", workers=2)
            assert not (tmp_path / "run").exists()

            def end_job():
                job.close()
                monkeypatch.setattr(room, "PATIENCE_SECONDS", 60)

            with on_note("for room for 1 worker with 1 CPU each: other jobs", end_job):
                ours.take()
            assert ours.workers == 2 and comes_free(CPU=0, GPU=0)

    def test_gpus_that_another_job_holds_are_done_without(self, cluster):
        with another_job(GPU=1), closing(room.Room(1, "auto", 2)) as ours:
            assert comes_free(CPU=2, GPU=1)
            ours.take()
            assert comes_free(CPU=0, GPU=1)

    @pytest.mark.parametrize(
        ("settings", "cause"),
        [
            ({"workers": 3}, "room for 2 workers with 1 CPU each, not 3"),
            ({"threads": 2}, "room for 0 workers with 2 CPUs each"),
            ({"device": "cuda", "workers": 3}, "and a GPU each, not 3"),
            ({"opponents": ["own_bots:Locked"]}, "bot 'own_bots:Locked' cannot be sent"),
            ({"reward": lambda *_, lock=LOCK: 0}, "reward cannot be sent"),
        ],
    )
    def test_what_cannot_run_is_refused_before_a_folder_is_made(self, cluster, players, tmp_path, settings, cause):
        with pytest.raises(LudogymError, match=cause):
            train("facestamp", tmp_path / "run", ray="auto", **settings)
        assert not (tmp_path / "run").exists()


def test_a_dead_address_is_refused(refused, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "no Ray cluster answers" in refused("facestamp", "--ray", f"127.0.0.1:{closed.getsockname()[1]}")
    assert not list(tmp_path.iterdir())


def test_without_ray_the_error_says_how_to_install_it(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "ludogym.training._ray.cluster", raising=False)
    assert "pip install 'ludogym[train,ray]'" in refused("facestamp", "--ray", "local")


def test_a_local_ray_writes_the_usual_files_and_uses_only_loopback(tiny_flags, tmp_path):
    line = "train facestamp --steps 4096 --keep-every 1024 --out out --ray local --workers 2 --json"
    assert json.loads(run_sealed([*line.split(), *tiny_flags], tmp_path))["steps"] == 4096
    files = {file.name for file in (tmp_path / "out").iterdir()}
    assert files == {"checkpoint.safetensors", "policy.safetensors", "curve.png", "tensorboard", "policies"}
    assert {file.stem for file in (tmp_path / "out/policies").iterdir()} == {"1024", "2048", "3072", "4096"}
    assert load_policy(tmp_path / "out/policy.safetensors").training[-1]["command"].endswith("--ray local --workers 2")
