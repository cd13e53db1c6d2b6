"""Actors: what chooses the learner's moves while a rollout is collected."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.training._networks.model import PADDING, Trainable, masked_softmax


class Turn(NamedTuple):
    """The games in which the learner is to move."""

    batch: Batch
    rows: Array
    episodes: Array  # For each row, the number that identifies this seat's episode.
    random: np.random.Generator  # For sampling the moves.
    taught: Array | None  # A teacher's moves, which are played in place of the sampled ones.


class Choices(NamedTuple):
    """The learner's moves in one `Turn`, with all that the buffer records of them."""

    observations: Array
    inputs: Any  # The network's inputs: the observations as a tensor, or a lens's `Features`.
    masks: Tensor
    actions: Array
    log_probabilities: Array
    values: Array


Actor = Callable[[Turn], Choices]


def torch_actor(network: Trainable) -> Actor:
    """Sample moves from a network without a lens, as it is now. Later updates of it do not reach this actor."""
    layers = network.frozen()

    def act(turn: Turn) -> Choices:
        count = len(turn.rows)
        padding = np.full(-count % PADDING, turn.rows[0])
        observations, legal, _ = turn.batch.look(np.concatenate([turn.rows, padding]))
        inputs = network.read(observations, legal, network.device)
        masks = torch.as_tensor(legal, device=network.device)
        logits, values, masks = (part[:count] for part in (*network(inputs, layers, masks), masks))
        probabilities, logs = masked_softmax(logits, masks)
        moves = sample(turn, probabilities, logs)
        return Choices(observations[:count], inputs[:count], masks, *moves, values.cpu().numpy())

    return act


def sample(turn: Turn, probabilities: Tensor, logs: Tensor) -> tuple[Array, Array]:
    """Draw an action from each row of probabilities. Returns the actions and their log-probabilities."""
    totals = probabilities.cumsum(1)
    draws = torch.as_tensor(1 - turn.random.random((len(totals), 1), np.float32), device=logs.device)
    chosen = torch.searchsorted(totals, draws * totals[:, -1:]).clamp_(max=totals.shape[1] - 1)
    # A parallel cumsum may round a masked action's total above its neighbour's.
    if not (possible := probabilities.gather(1, chosen) > 0).all():
        chosen = torch.where(possible, chosen, logs.argmax(1, keepdim=True))
    if turn.taught is not None:
        chosen = torch.as_tensor(turn.taught.astype(np.int64), device=logs.device)[:, None]
    return chosen[:, 0].cpu().numpy(), logs.gather(1, chosen)[:, 0].cpu().numpy()
