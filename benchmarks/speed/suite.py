"""What is measured, and in which order."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.speed.timing import Result
from ludogym.envs.registry import GAMES

ROOT = Path(__file__).parents[2]
TITLES = {"facestamp": "FaceStamp", "beffababbo": "BeffaBabbo"}
PEERS = ("open_spiel", "open_spiel_playouts", "pgx", "rlcard", "pettingzoo")
OURS = ("vector", "single", "pettingzoo", "playouts")
SIZES = (1_000, 10_000, 100_000)
PACKAGES = ("ludogym", "numpy", "numba", "gymnasium", "pettingzoo", "open_spiel", "pgx", "jax", "rlcard")
STARTS = 5
FIRST_STEP = """
import gymnasium
env = gymnasium.make("ludogym:{env_id}", opponents={opponents!r})
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""


class Suite:
    """`cache` is an empty folder for numba, so that the first start is a cold one."""

    def __init__(self, cache: str, seconds: float, steps: int, opponents: str) -> None:
        self.variables = os.environ | {"NUMBA_CACHE_DIR": cache, "JAX_PLATFORMS": "cpu"}
        self.variables.pop("LUDOGYM_NUM_THREADS", None)
        self.seconds, self.steps, self.opponents = seconds, steps, opponents
        pinnable = hasattr(os, "sched_getaffinity")
        self.cores = sorted(os.sched_getaffinity(0)) if pinnable else list(range(os.cpu_count() or 1))

    def run(self) -> Result:
        games: Result = {game: {"cold_seconds": self._first_step(game, self.opponents)} for game in TITLES}
        for game, results in games.items():
            results.update(self._game(game))
        peers = {name: self._measure(f"peers:{name}", seconds=2 * self.seconds) for name in PEERS}
        with ThreadPoolExecutor() as pool:  # These are not timed, so they may share the machine.
            runs = pool.map(lambda game: self._measure("resources:endurance", None, game=game, steps=self.steps), games)
            for results, endurance in zip(games.values(), runs, strict=True):
                results["endurance"] = endurance
        return {"machine": self._machine(), "opponents": self.opponents, "peers": peers, "games": games}

    def _game(self, game: str) -> Result:
        results: Result = {name: self._measure(f"ours:{name}", game=game) for name in OURS}
        for name in ("vector", "single"):
            results[f"{name}_opponents"] = self._measure(f"ours:{name}", game=game, opponents=self.opponents)
        results["threads"] = self._measure("ours:threads", 2, game=game)["rates"]
        results["scaling"] = {str(size): self._measure("resources:scaling", game=game, size=size) for size in SIZES}
        starts = [
            (
                self._time("import gymnasium, numba"),
                self._first_step(game, None),
                self._first_step(game, self.opponents),
            )
            for _ in range(STARTS)
        ]
        medians = map(statistics.median, zip(*starts, strict=True))
        results["warm_seconds"] = dict(zip(("imports", "alone", "opponents"), medians, strict=True))
        return results

    def _measure(self, target: str, cores: int | None = 1, **arguments: Any) -> Result:
        print(target, *arguments.values(), file=sys.stderr)
        allowed = json.dumps(self.cores[-cores:] if cores else self.cores)
        printed = self._python(
            "-m", "benchmarks.speed.worker", allowed, target, json.dumps({"seconds": self.seconds, **arguments})
        )
        return json.loads(printed.splitlines()[-1])

    def _first_step(self, game: str, opponents: str | None) -> float:
        return self._time(FIRST_STEP.format(env_id=GAMES[game].env_id, opponents=opponents))

    def _time(self, code: str) -> float:
        start = time.perf_counter()
        self._python("-c", code)
        return time.perf_counter() - start

    def _python(self, *arguments: str) -> str:
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=ROOT, env=self.variables, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def _machine(self) -> Result:
        listing = Path("/proc/cpuinfo")
        lines = listing.read_text().splitlines() if listing.exists() else []
        models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
        return {
            "processor": models[0] if models else platform.machine(),
            "cores": len(self.cores),
            "system": platform.system(),
            "versions": {"Python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
        }
