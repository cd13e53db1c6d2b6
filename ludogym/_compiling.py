"""Fills the cache of machine code for everything that is built in, on several cores.

Each step makes small calls of the kind that users make, since a kernel compiles for the types of its first call. The
steps of the first wave compile the large shared rules, and those of the second the many kernels that only call them.
"""

import signal
import tempfile
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import ludogym
from ludogym.envs._engine.threads import usable_cpus
from ludogym.envs.authoring._cache import CheckedCache, cache_folders
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup, make_setup
from ludogym.policies._precompile import compile_seats
from ludogym.policies._shipped import shipped_networks
from ludogym.policies.loading import load_policies
from ludogym.policies.scripted import lenses, scripted_bots

Step = Callable[[Setup], None]


def compile_games(games: Sequence[str], workers: int | None, progress: Callable[[int, int, str], None]) -> Path:
    """Run every step for these games, in `workers` processes or one for each core. Returns the cache's folder."""
    from loky import ProcessPoolExecutor

    if (folder := cache_folders().to_write) is None:
        raise LudogymError("there is no folder to keep compiled code in: set NUMBA_CACHE_DIR to one that is writable")
    waves = [[(game, step) for step in steps if _is_installed(step) for game in games] for steps in WAVES]
    total = sum(map(len, waves))
    done = 0
    progress(done, total, "")
    pool = ProcessPoolExecutor(min(workers or usable_cpus(), max(map(len, waves))), initializer=_ignore_ctrl_c)
    try:
        for wave in waves:
            for future in as_completed([pool.submit(run_step, *task) for task in wave]):
                done += 1
                progress(done, total, future.result())
    except BrokenExecutor:
        raise LudogymError("a process died while it compiled. If memory is short, try --workers 1") from None
    finally:
        pool.shutdown(kill_workers=True)
    return folder


def run_step(game: str, step: Step) -> str:
    """Run one step in this process, and return its description."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # These calls are not the user's, and neither is advice about them.
        step(make_setup(game))
    if CheckedCache.write_error:
        raise CheckedCache.write_error
    return f"{game}: {step.__name__}"


def _is_installed(step: Step) -> bool:
    """Whether the extra that a step needs, if any, is there."""
    needs: dict[Step, tuple[str, ...]] = {training: ("torch", "sb3_contrib"), jax: ("jax",)}
    return all(map(find_spec, needs.get(step, ())))


def _ignore_ctrl_c() -> None:
    """The parent hears it too, and ends the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _scripts(setup: Setup) -> list[str]:
    return ["random", "greedy", "expert"] if scripted_bots(setup.game) else ["random"]


def _ask_about_no_games(setup: Setup, bots: list[str]) -> None:
    """Compile the bots without the game's rules, which another process is compiling meanwhile."""
    observations = np.empty((0, setup.layout.size), np.float32)
    masks = np.empty((0, setup.num_actions), np.bool_)
    for policy in load_policies(bots, setup):
        policy.act(observations, masks, np.empty(0, np.int64))


def networks(setup: Setup) -> None:
    _ask_about_no_games(setup, list(shipped_networks(setup.game)))


def scripts(setup: Setup) -> None:
    _ask_about_no_games(setup, _scripts(setup))


def rules(setup: Setup) -> None:
    compile_seats(setup, [])
    batch = Batch(setup, 2)
    batch.deal([0, 1])
    batch.reveal()
    batch.advance([-1, -1])
    batch.waiting_for_others(np.zeros(2, np.int64))
    for row in np.flatnonzero(~batch.over()).tolist():
        batch.load(batch.game(row).resample(0), [row])
    batch.play([-1], [0], forfeit=True)
    batch.play_out()


def searches(setup: Setup) -> None:
    for bot in load_policies(["search", *(f"master:1:{name}" for name in shipped_networks(setup.game))], setup):
        compile_seats(setup, [bot], judge=bot)


def environments(setup: Setup) -> None:
    env_id = find_game(setup.game).env_id
    for events in (0, 1) if setup.events else (0,):
        env = gymnasium.make(env_id, opponents="random", events=events)
        env.step(env.reset(seed=0)[1]["action_mask"].argmax())
        envs = gymnasium.make_vec(env_id, 2, opponents="random", events=events)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))


def matches(setup: Setup) -> None:
    compile_seats(setup, load_policies([*_scripts(setup), *shipped_networks(setup.game)], setup))
    ludogym.collect(setup.game, ["random"] * setup.num_players, games=setup.num_players)


def training(setup: Setup) -> None:
    """The kernels of the trainer, and those that pick a move from the logits of a user's model."""
    import torch

    model = torch.nn.Linear(setup.layout.size, setup.num_actions)
    for deterministic in (False, True):
        bots = [ludogym.from_torch(model, deterministic)] * setup.num_players
        ludogym.match(setup.game, bots, games=setup.num_players)
    small: dict[str, Any] = dict.fromkeys(("steps", "rollout", "batch_size", "num_envs", "eval_games"), 64)
    for lens in range(len(lenses(setup.game)) + 1):
        with tempfile.TemporaryDirectory() as folder:
            ludogym.train(setup.game, folder, lens=lens, haste=0.01 * bool(lens), device="cpu", threads=1, **small)


def jax(setup: Setup) -> None:
    from jax import random

    env = ludogym.to_jax(setup.game)
    key = random.PRNGKey(0)
    state = env.init(key)
    env.observe(env.resample(env.step(state, state.legal_action_mask.argmax()), key))


# Within a wave the longest steps come first, so that no core is left with one at the end.
WAVES: tuple[tuple[Step, ...], ...] = ((networks, rules, scripts), (training, searches, environments, matches, jax))
