"""Fresh interpreters, forked workers and spawned ones."""

import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from support.environments import every_game, make_vec, run_batch, run_python, same

from ludogym.envs.registry import GAMES

pytestmark = pytest.mark.slow

# A file, since a spawned worker must be able to import its function.
THREADED_WORKERS = """
import hashlib, multiprocessing, sys, threading
import gymnasium as gym

def digest(env_id):
    envs = gym.make_vec("ludogym:" + env_id, 8192, opponents=None, num_threads=2)
    observations, info = envs.reset(seed=0)
    for _ in range(5):
        observations, *_, info = envs.step(info["action_mask"].argmax(1))
    assert threading.active_count() > 1
    return hashlib.sha256(observations).hexdigest()

if __name__ == "__main__":
    ids = ["ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0"]
    expected = list(map(digest, ids))  # The parent's threads are running when it forks.
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        print(pool.map_async(digest, ids).get(200) == expected)
"""


def imported_by(*arguments):
    """The top-level packages that a run imports."""
    code = "import atexit, sys; atexit.register(lambda: print('\\n', *{name.split('.')[0] for name in sys.modules}))\n"
    return set(run_python("-c", code + arguments[0], *arguments[1:]).splitlines()[-1].split())


def test_importing_loads_nothing_heavy():
    assert {"ludogym", "torch", "numba", "llvmlite", "matplotlib", "scipy"} & imported_by("import ludogym") == {
        "ludogym"
    }


@pytest.mark.parametrize("command", [[], ["match"], ["train"]])
def test_help_loads_neither_torch_nor_numba(command):
    loaded = imported_by("import runpy; runpy.run_module('ludogym', run_name='__main__')", *command, "--help")
    assert {"ludogym", "torch", "numba"} & loaded == {"ludogym"}


@every_game
def test_an_id_works_with_no_import_and_play_needs_no_torch(game):
    code = f"import gymnasium; env = gymnasium.make('ludogym:{GAMES[game].env_id}'); env.reset(); env.step(0)"
    assert {"ludogym", "torch"} & imported_by(code) == {"ludogym"}


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_threaded_batches_run_in_workers(method, tmp_path):
    (script := tmp_path / "workers.py").write_text(THREADED_WORKERS)
    assert run_python(script, method) == "True"


@every_game
def test_the_ids_resolve_in_spawned_workers(game):
    native = make_vec(game, 3, "random", size=2)
    workers = make_vec(game, 3, "random", size=2, vectorization_mode="async", vector_kwargs={"context": "spawn"})
    try:
        assert isinstance(workers, gym.vector.AsyncVectorEnv)
        assert same(*(run_batch(each, each.reset(seed=0)[1], 30) for each in (native, workers)))
        assert same(np.stack(workers.call("action_masks")), native.action_masks())
    finally:
        workers.close()
