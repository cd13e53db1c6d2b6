"""Takes the measurements, one group at a time."""

import platform
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed import races
from benchmarks.speed.processes import CORES, Ask, Checkout
from benchmarks.speed.races import SIDES, TITLES, Race
from benchmarks.speed.timing import Result

RACES = {
    name: getattr(races, name) for name in ("baseline", "crazy_eights", "leduc", "jax", "threads", "events", "protocol")
}
GROUPS = (*RACES, "warm", "first_use", "memory")
SIZES = (1_000, 10_000, 100_000)
FIRST_STEP = """
import gymnasium
env = gymnasium.make("ludogym:ludogym/{}-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""


def in_turns(calls: dict[Any, Callable[[], Any]], rounds: int) -> dict[Any, list[Any]]:
    """Each call's answers, after a round to warm up. Every other round runs backwards, so that drift favours none."""
    answers: dict[Any, list[Any]] = {name: [] for name in calls}
    for number in range(1 + rounds):
        for name in reversed(calls) if number % 2 else calls:
            answers[name].append(calls[name]())
    return {name: each[1:] for name, each in answers.items()}


def machine() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, {len(CORES)} cores, {platform.system()}"


@dataclass
class Suite:
    ours: Checkout
    baseline: Checkout
    seconds: float
    rounds: int
    steps: int

    def measure(self, group: str) -> Result:
        if group not in RACES:
            return {game: getattr(self, f"_{group}")(game) for game in _announced(group, TITLES)}
        planned = RACES[group]()
        names = {way["process"] for race in planned.values() for side in race.values() for way in side.values()}
        with ExitStack() as stack:
            checkouts = {name: self.baseline if name == "baseline" else self.ours for name in names}
            cores = 2 if group in ("threads", "protocol") else 1
            workers = {name: stack.enter_context(checkout.worker(cores)) for name, checkout in checkouts.items()}
            return {name: self._race(planned[name], workers) for name in _announced(group, planned)}

    def _race(self, race: Race, workers: dict[str, Ask]) -> Result:
        def spell(process: str, **arguments: Any) -> Result:
            return workers[process]("timing:spell", seconds=self.seconds, **arguments)

        calls = {(side, name): partial(spell, **way) for side, routes in race.items() for name, way in routes.items()}
        result: Result = {side: {} for side in race}
        for (side, name), spells in in_turns(calls, self.rounds).items():
            result[side][name] = {"observed": spells[0]["observed"], "rates": [round(each["rate"]) for each in spells]}
        return result

    def _warm(self, game: str) -> Result:
        sides = {"ours": self.ours, "baseline": self.baseline}
        code = FIRST_STEP.format(TITLES[game])
        return in_turns({side: partial(checkout.seconds, code) for side, checkout in sides.items()}, self.rounds)

    def _first_use(self, game: str) -> Result:
        """Both sides run at once on one core, so that whatever else slows the machine slows them alike."""

        def on_empty_cache(checkout: Checkout) -> Result:
            with tempfile.TemporaryDirectory() as empty, Checkout(checkout.folder, Path(empty)).worker() as ask:
                return ask("first_use:stages", game=game, title=TITLES[game])

        with ThreadPoolExecutor() as pool:
            return dict(zip(SIDES, pool.map(on_empty_cache, (self.ours, self.baseline)), strict=True))

    def _memory(self, game: str) -> Result:
        def alone(checkout: Checkout, function: str, **arguments: Any) -> Any:
            with checkout.worker() as ask:
                return ask(f"resources:{function}", game=game, **arguments)

        for checkout in (self.ours, self.baseline):
            alone(checkout, "growth", size=SIZES[0])  # Compiling would set a peak that hides the games.
        return {
            "growth": {str(size): alone(self.ours, "growth", size=size) for size in SIZES},
            "steps": self.steps,
            "peaks": alone(self.ours, "endurance", steps=self.steps),
            "baseline_peak": alone(self.baseline, "endurance", steps=self.steps)[-1],
        }


def _announced(group: str, names: Iterable[str]) -> Iterable[str]:
    for name in names:
        print(f"{group}: {name}", file=sys.stderr)
        yield name
