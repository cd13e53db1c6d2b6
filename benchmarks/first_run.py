"""What `ludogym train --recipe fast` gives. Run it on a machine with two idle cores.

strength   the share of the wins against the expert after a minute and after less, beside another checkout's minute
speed      steps a second with a lens, in turns with another checkout
stalling   how long solo BeffaBabbo lasts, once learned-v2 has trained on at that table with and without haste
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import ludogym
from ludogym.arena._stats.text import percent, table
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.players import take_turn

GAMES = ("facestamp", "beffababbo")
HERE = Path(ludogym.__file__).parents[1]
LENS = "--lens 1 --hidden 128 64 --value-weight 3"
SEED = 20261226  # Of the games that judge a policy. No training run uses it.
SHORT_RUN = {"facestamp": 15, "beffababbo": 30}  # The aim: in so many seconds, match a minute of release 6567681.
SOLO_GAMES = 2000
ROUNDS = 3


def train(folder: Path, words: str, source: Path = HERE) -> dict[str, Any]:
    """The command's result, in a process of its own. `source` is the folder that holds the package."""
    command = [sys.executable, "-m", "ludogym", "train", *words.split(), "--json"]
    output = subprocess.check_output(command, cwd=folder, env={**os.environ, "PYTHONPATH": str(source)})
    return json.loads(output)


def strength(folder: Path, arguments: argparse.Namespace) -> list[list[str]]:
    grid = [["Game", "Trainer", "Seconds", "Million steps", "Against expert, by seed", "Mean"]]
    for game in GAMES:
        trainers = [("this checkout", HERE, SHORT_RUN[game]), ("this checkout", HERE, 60)]
        if arguments.beside:
            trainers.insert(0, ("the other checkout", arguments.beside.resolve(), 60))
        for name, source, seconds in trainers:
            words = f"{game} --recipe fast --minutes {seconds / 60} --threads {arguments.threads} --eval-games 12"
            runs = [train(folder, f"{words} --seed {seed} {arguments.flags}", source) for seed in arguments.seeds]
            others = ["expert"] * (runs[0]["players"] - 1)
            seatings = [[folder / run["policy"], *others] for run in runs]
            shares = [ludogym.match(game, bots, arguments.games, SEED).bots[0].win_share for bots in seatings]
            steps = f"{mean(run['steps'] for run in runs) / 1e6:.1f}"
            grid.append([game, name, str(seconds), steps, ", ".join(map(percent, shares)), percent(mean(shares))])
            print(*grid[-1], file=sys.stderr, flush=True)
    return grid


def speed(folder: Path, arguments: argparse.Namespace) -> list[list[str]]:
    trainers = {"this checkout": (HERE, ""), "this checkout, --overlap": (HERE, "--overlap")}
    if arguments.beside:
        trainers = {"the other checkout": (arguments.beside.resolve(), ""), **trainers}
    grid = [["Game", "Trainer", "Steps a second", "Ratio", "Lowest to highest"]]
    for game in GAMES:
        words = f"{game} {LENS} --threads {arguments.threads} --eval-games 12"
        for source, flags in trainers.values():
            train(folder, f"{words} {flags} --steps 1", source)  # To compile.
        rates = np.empty((len(trainers), ROUNDS))
        for turn in range(ROUNDS):
            for row, (source, flags) in enumerate(trainers.values()):
                run = train(folder, f"{words} {flags} --minutes 0.25", source)
                rates[row, turn] = run["steps"] / run["seconds"]
        for name, own, ratios in zip(trainers, rates, rates / rates[0], strict=True):
            spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
            grid.append([game, name, f"{np.median(own):,.0f}", f"{np.median(ratios):.2f}", spread])
    return grid


def solo(policy: Path, deterministic: bool) -> list[str]:
    """The wins, the share at the cap and the median rounds."""
    setup, bot = (
        ludogym.make_setup("beffababbo", num_players=1),
        ludogym.load_policy(policy, deterministic=deterministic),
    )
    batch = Batch(setup, SOLO_GAMES)
    batch.deal(spread_seeds(SEED, SOLO_GAMES))
    while len(rows := np.flatnonzero(~batch.over())):
        take_turn(bot, batch, rows)
    wins = batch.score()[0][:, setup.seat_sides[0]].mean()
    capped = setup.spec.capped(batch.states).mean()
    return [percent(wins), percent(capped), f"{np.median(batch.states['round_number']):.0f}"]


def stalling(folder: Path, arguments: argparse.Namespace) -> list[list[str]]:
    grid = [["Haste", "Seed", "Moves", "Wins", "At the cap", "Median rounds"]]
    words = f"beffababbo --recipe fast --steps {arguments.steps} --threads {arguments.threads} --eval-games 12"
    words += " --init learned-v2 --players 1 --learning-rate 5e-4 --entropy 0.004"  # A young policy does not yet stall.
    for name, flags in (("none", "--haste 0"), ("the recipe's", "")):
        for seed in arguments.seeds:
            policy = folder / train(folder, f"{words} --seed {seed} {arguments.flags} {flags}")["policy"]
            for moves, deterministic in (("sampled", False), ("favourite", True)):
                grid.append([name, str(seed), moves, *solo(policy, deterministic)])
    return grid


def main() -> None:
    parts = {part.__name__: part for part in (strength, speed, stalling)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--games", type=int, default=12_000, help="strength: against the expert, for each seed")
    parser.add_argument(
        "--beside", type=Path, metavar="DIR", help="strength and speed: a folder with another ludogym package"
    )
    parser.add_argument("--steps", type=int, default=1_000_000, help="stalling: of each run")
    parser.add_argument("--flags", default="", help="strength and stalling: more flags for each run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            print(table(parts[name](Path(folder), arguments)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
