"""Fit the belief model of FaceStamp's search to the hands in self-play, and rewrite its file.

    python scripts/fit_tells.py

The objective is a pseudo-likelihood: the true deal should be likelier than every deal that differs from it by one card
traded with the pile or with a second hand.
"""

import argparse

import numpy as np
import torch
from safetensors.torch import save_file

import ludogym
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.facestamp.rules import seat_after
from ludogym.envs.setup import make_setup
from ludogym.policies.facestamp import tells
from ludogym.policies.facestamp.tells import CARD_NOTES, SEAT_NOTES, WIDTH, note_card, note_seat, wants

TABLES = (2, 2, 3, 4, 4)  # The numbers of players, in the proportion in which they are played.
SAMPLED = np.array([0.05, 0.05, 0.08, 0.12, 0.25, 0.5])  # The share of positions used, by the leader's stamps.
HELD_OUT = 30_000
BATCH = 640


def write_examples(
    states: Array, kits: Array, places: Array, seats: Array, cards: Array, hands: Array, piles: Array, free: Array
) -> None:
    """A kernel that writes the arrays which `collect` describes. `places` picks each state's first other seat."""
    kit = kits[0]
    for row in range(len(states)):
        state = states[row]
        others = state.num_players - 1
        for which in range(min(others, 2)):
            seat = seat_after(state, state.player, 1 + (places[row] + which) % others)
            note_seat(state, kit, seat, seats[row, which])
            wishes = wants(state, seat)
            for card in range(kit.num_kinds):
                note_card(state, kit, seat, wishes, card, cards[row, which, card])
            for card in state.hand[seat]:
                hands[row, which, card] += 1
        for card in state.pile[: state.pile_size]:
            piles[row, 0, card] += 1
        for card in range(kit.num_kinds):
            free[row, 0, card] = not state.held[state.player, card]


def collect(games: int) -> list[torch.Tensor]:
    """Examples from self-play, with a row for each sampled position.

    The five tensors are the features of up to two other seats, the features of each kind of card for those seats, their
    true hands, the draw pile, and the kinds that may be traded into the pile.
    """
    batch = Batch([make_setup("facestamp", num_players=players) for players in TABLES], games)
    bot = ludogym.load_policy("learned-v2", game="facestamp")
    random = np.random.default_rng(0)
    kernel = batch.setup.kernels.compile(write_examples)
    kinds = batch.setup.kit["num_kinds"][0]
    parts = []
    shapes = [(2, SEAT_NOTES), (2, kinds, CARD_NOTES), (2, kinds), (1, kinds), (1, kinds)]
    batch.deal(spread_seeds(0, games))
    while len(rows := np.flatnonzero(~batch.over())):
        states = batch.states[rows[random.random(len(rows)) < SAMPLED[batch.states["stamps"][rows].max(1)]]]
        out = [np.zeros((len(states), *shape), np.float32) for shape in shapes]
        kernel(states, batch.setup.kit, random.integers(states["num_players"] - 1), *out)
        parts.append([torch.from_numpy(array).half() for array in out])
        batch.play(bot.act(*batch.look(rows)), rows)
    return [torch.cat(arrays) for arrays in zip(*parts, strict=True)]


def gain(weights: dict[str, torch.Tensor], data: list[torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    """The log-pseudo-likelihood of the true cards under the model, less that under a uniform deal, in nats a card."""
    seats, cards, hands, piles, free = (array[rows].float() for array in data)
    units = (seats @ weights["seat"] + weights["bias"])[:, :, None] + cards @ weights["card"]
    odds = (units.relu() @ weights["output"]).exp()
    theirs = hands.flip(1)

    def rivals(odds: torch.Tensor) -> torch.Tensor:
        """For each card in a hand: the total weight of the true deal and its trades, if the true deal weighs 1."""
        relative = odds / odds.flip(1)
        with_pile = (odds * piles).sum(2, keepdim=True)
        with_seat = (relative * theirs).sum(2, keepdim=True)
        return 1 + free * with_pile / odds + with_seat / relative

    return (hands * (rivals(torch.ones_like(odds)) / rivals(odds)).log()).sum() / hands.sum()


def fit(games: int, steps: int) -> float:
    torch.manual_seed(0)
    data = collect(games)
    rows = torch.randperm(len(data[0]))
    shapes = {"seat": (SEAT_NOTES, WIDTH), "card": (CARD_NOTES, WIDTH), "bias": (WIDTH,), "output": (WIDTH,)}
    weights = {name: (0.2 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.AdamW(weights.values(), 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        (-gain(weights, data, rows[torch.randint(HELD_OUT, len(rows), (BATCH,))])).backward()
        optimiser.step()
        schedule.step()
    save_file({name: weight.detach().flatten() for name, weight in weights.items()}, tells.FILE)
    return gain(weights, data, rows[:HELD_OUT]).item()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--steps", type=int, default=10_000)
    print(f"{fit(**vars(parser.parse_args())):.3f} nats a card better than a uniform deal, on held-out positions")
