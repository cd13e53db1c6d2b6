"""Fit the belief model of FaceStamp's second lens to the hands in `learned-v2`'s self-play.

    python scripts/fit_signs.py OUT

Released policies depend on the shipped file, so this script writes to a file that you name, for use in a new lens.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

import ludogym
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.facestamp.state import MAX_KINDS
from ludogym.policies._inference.stack import stack_ints
from ludogym.policies.facestamp._hand_belief import (
    CONTEXT,
    INDICATORS,
    count_unseen,
    list_indicators,
    matches,
    write_context,
)
from ludogym.policies.facestamp.lens import _read_table, new_outlook

TABLES = (2, 2, 3, 4, 4)  # The numbers of players, in the proportion in which they are played.
SAMPLED = 0.15  # The share of positions that become examples.
HELD_OUT = 30_000
BATCH = 1024


def write_features(kits: Array, seen: Array, context: Array, indicators: Array) -> None:
    """A kernel that writes the belief model's inputs for one observation."""
    kit = kits[0]
    outlook = new_outlook()
    firsts = stack_ints(INDICATORS)
    seconds = stack_ints(INDICATORS)
    unseen = stack_ints(MAX_KINDS)
    held = stack_ints(MAX_KINDS)
    traits = stack_ints(MAX_KINDS)
    _read_table(kit, seen, outlook)
    list_indicators(kit, seen, outlook, firsts, seconds)
    write_context(kit, seen, outlook, count_unseen(kit, seen, unseen, held, traits)[2], context)
    for kind in range(kit.num_kinds):
        for indicator in range(INDICATORS):
            indicators[kind, indicator] = matches(traits[kind], firsts[indicator], seconds[indicator])


def collect(games: int) -> list[torch.Tensor]:
    """For positions before a reshuffle: the context, each kind's indicators and unseen copies, and the next hand."""
    batch = Batch([ludogym.make_setup("facestamp", num_players=players) for players in TABLES], games)
    setup = batch.setup
    bot = ludogym.load_policy("learned-v2", "facestamp")
    random = np.random.default_rng(0)
    kernel = setup.kernels.compile(write_features)
    parts = []
    batch.deal(spread_seeds(0, games))
    while len(rows := np.flatnonzero(~batch.over())):
        seen, masks, seeds = batch.look(rows)
        sampled = (random.random(len(rows)) < SAMPLED) & ~seen[:, setup.layout["held"]].any(1)
        states = batch.states[rows[sampled]]
        contexts = np.zeros((len(states), CONTEXT), np.float32)
        indicators = np.zeros((len(states), len(setup.kinds), INDICATORS), np.uint8)
        for arrays in zip(seen[sampled], contexts, indicators, strict=True):
            kernel(setup.kit, *arrays)
        hands = states["hand"][np.arange(len(states)), (states["player"] + 1) % states["num_players"]]
        parts.append((contexts, indicators, seen[sampled, setup.layout["unseen"]], hands.astype(np.int64)))
        batch.play(bot.act(seen, masks, seeds), rows)
    return [torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True)]


def gain(weights: torch.Tensor, data: list[torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    """The log-likelihood of the true cards under the model, less that under a uniform deal, in nats a card."""
    contexts, indicators, unseen, hands = (array[rows] for array in data)
    logs = (indicators.float() * (contexts @ weights)[:, None]).sum(2)
    return logs.gather(1, hands).mean() - ((unseen * logs.exp()).sum(1) / unseen.sum(1)).log().mean()


def fit(out: Path, games: int, steps: int) -> float:
    torch.manual_seed(0)
    data = collect(games)
    rows = torch.randperm(len(data[0]))
    weights = torch.zeros(CONTEXT, INDICATORS, requires_grad=True)
    optimiser = torch.optim.AdamW([weights], 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        (-gain(weights, data, rows[torch.randint(HELD_OUT, len(rows), (BATCH,))])).backward()
        optimiser.step()
        schedule.step()
    write_atomically(out, save({"weights": weights.detach().flatten().numpy()}))
    return gain(weights, data, rows[:HELD_OUT]).item()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--steps", type=int, default=5000)
    print(f"{fit(**vars(parser.parse_args())):.3f} nats a card better than a uniform deal, on held-out positions")
