"""The baselines: `python -m benchmarks.baselines` trains and evaluates every row, and rewrites docs/baselines.md.

Each result is stored in docs/baselines.json as soon as it is known, and each finished training run stays in `--runs`,
so a second call goes on where the first was stopped. Patterns such as "facestamp dmc *" choose what to measure.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.envs._io.writing import write_atomically

GAMES = {"facestamp": "FaceStamp", "beffababbo": "BeffaBabbo"}
SEEDS = (1, 2, 3)
FIGURES = DOCS / "baselines.json"
Figures = dict[str, dict[str, Any]]


class Method(NamedTuple):
    """A way to train. Its command is completed for each game, seed and output folder."""

    title: str
    steps: int
    command: str
    bot: str = "{out}/policy.safetensors"

    def words(self, game: str, seed: object, out: object) -> list[str]:
        return [word.format(game=game, seed=seed, out=out, steps=self.steps) for word in self.command.split()]


_TRAIN = "ludogym train {game} --steps {steps} --seed {seed} --threads 1 --eval-games 120 --out {out}"
METHODS = {
    "stock": Method(
        "Stock MaskablePPO",
        100_000,
        "python -m benchmarks.stock_ppo {game} --steps {steps} --seed {seed} --out {out}",
        "sb3:{out}/model.zip",
    ),
    "ppo": Method("PPO", 3_000_000, _TRAIN),
    "lens": Method("PPO with a lens", 3_000_000, f"{_TRAIN} --lens 1 --hidden 128 64"),
    "critic": Method("PPO with the state critic", 3_000_000, f"{_TRAIN} --critic state"),
    "dmc": Method("Deep Monte Carlo", 3_000_000, f"{_TRAIN} --algorithm dmc"),
    "jax": Method(
        "The JAX example",
        3_000_000,
        "python examples/jax_ppo.py --game {game} --steps {steps} --seeds {seed} --games 12 --out {out}",
        "{out}/{game}-{seed}.safetensors",
    ),
}
BOTS = ("random", "greedy", "expert", "learned-v1", "learned-v2", "learned-v3", "learned-v4", "master")
MASTER_GAMES = {"facestamp": 120, "beffababbo": 36}  # For each task. Search is far slower than any other bot.


def train(method: Method, game: str, seed: int, out: Path) -> float:
    """Make a training run, unless a finished one is in `out`. Returns the processor seconds that its command took."""
    finished = out / "seconds.txt"
    if not finished.exists():
        shutil.rmtree(out, ignore_errors=True)
        program, *words = method.words(game, seed, out)
        before = os.times()
        subprocess.run([sys.executable, *([] if program == "python" else ["-m", program]), *words], check=True)
        after = os.times()
        spent = after.children_user + after.children_system - before.children_user - before.children_system
        finished.write_text(f"{spent:.1f}")
    return float(finished.read_text())


def keys() -> Iterator[str]:
    """The name of each measurement: "GAME BOT", or "GAME METHOD SEED"."""
    for game in GAMES:
        yield from (f"{game} {bot}" for bot in BOTS if (game, bot) != ("facestamp", "learned-v4"))
        yield from (f"{game} {method} {seed}" for method in METHODS for seed in SEEDS)


def measure(key: str, runs: Path) -> dict[str, Any]:
    game, name, *seed = key.split()
    if name == "master":
        return _figure(ludogym.evaluate(game, name, games=MASTER_GAMES[game], decks=False))
    if not seed:
        return _figure(ludogym.evaluate(game, name))
    out = runs / game / f"{name}-{seed[0]}"
    seconds = train(METHODS[name], game, int(seed[0]), out)
    bot = METHODS[name].bot.format(game=game, seed=seed[0], out=out)
    return _figure(ludogym.evaluate(game, f"{name}={bot}", decks=False)) | {"seconds": seconds}


def _figure(result: Any) -> dict[str, Any]:
    figure = {name: round(getattr(result, name), 2) for name in ("score", "low", "high")}
    if result.decks:
        figure["decks"] = {name: round(getattr(result.decks, name), 2) for name in ("score", "low", "high")}
    return figure | {"games": result.games, "sha256": result.provenance["bots"][0]["sha256"]}


def sections(figures: Figures) -> dict[str, str]:
    """The page's tables, by the names of their marks."""
    commands = [[each.title, f"`{shlex.join(each.words('GAME', 'SEED', 'RUN'))}`"] for each in METHODS.values()]
    return {
        **{game: _methods_table(figures, game) for game in GAMES},
        "commands": table(["Method", "Command"], commands),
        "bots": _bots_table(figures),
    }


def _methods_table(figures: Figures, game: str) -> str:
    from ludogym.arena._stats.across_runs import mean_interval

    rows = []
    for name, method in METHODS.items():
        runs = [figures.get(f"{game} {name} {seed}", {}) for seed in SEEDS]
        if all(runs):
            scores = [run["score"] for run in runs]
            mean = _cell(*map(float, mean_interval(scores)))
            seconds = statistics.median(run["seconds"] for run in runs)
            rows.append([method.title, f"{method.steps:,}", mean, ", ".join(map(_score, scores)), f"{seconds:.0f}"])
    return table(["Method", "Steps", "Mean score (95% interval)", "Each seed", "CPU seconds a run"], rows)


def _bots_table(figures: Figures) -> str:
    def cells(figure: dict[str, Any]) -> list[str]:
        parts = (figure, figure.get("decks"))
        return [_cell(part["score"], part["low"], part["high"]) if part else "" for part in parts]

    header = [text for title in GAMES.values() for text in (title, f"{title}, unseen decks")]
    rows = [[f"`{bot}`", *(text for game in GAMES for text in cells(figures.get(f"{game} {bot}", {})))] for bot in BOTS]
    return table(["Bot", *header], rows)


def _cell(score: float, low: float, high: float) -> str:
    return f"**{_score(score)}** ({_score(low)} to {_score(high)})"


def _score(score: float) -> str:
    return f"{score:z.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN", help="what to measure (default: all)")
    parser.add_argument("--runs", type=Path, default=Path("runs/baselines"), help="the folder for the training runs")
    arguments = parser.parse_args()
    chosen = [key for key in keys() if any(fnmatch(key, pattern) for pattern in arguments.patterns)]
    if not chosen:
        parser.error(f"no measurement fits; they are: {', '.join(keys())}")
    figures: Figures = json.loads(FIGURES.read_text()) if FIGURES.exists() else {}
    for key in chosen:
        figures[key] = measure(key, arguments.runs.absolute())
        print(f"{key}: {figures[key]['score']}", flush=True)
        in_order = {key: figures[key] for key in keys() if key in figures}
        write_atomically(FIGURES, json.dumps(in_order, indent=1).encode() + b"\n")
    rewrite_page(DOCS / "baselines.md", sections(figures))


if __name__ == "__main__":
    main()
