"""Behaviour cloning: the update that replaces the algorithm's own during the first `imitation_steps`."""

from torch import nn

from ludogym.training._learning.algorithm import MAX_GRADIENT_NORM, Algorithm
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._networks.model import evaluate_actions


def imitate(algorithm: Algorithm, buffer: SeatBuffer) -> None:
    """Train the policy's network to predict the buffer's moves, which a teacher made, and their returns."""
    algorithm._begin_update(buffer)
    config = algorithm.config
    optimizer = algorithm.optimizer
    for _ in range(config.epochs):
        for batch in buffer.get(config.batch_size):
            values, logs, _ = evaluate_actions(
                algorithm._trained, batch.observations, batch.actions, batch.action_masks
            )
            imitation_loss = -logs.mean()
            value_loss = (values - batch.returns).square().mean()
            optimizer.zero_grad()
            (imitation_loss + algorithm.value_weight * value_loss).backward()
            nn.utils.clip_grad_norm_(algorithm.network.parameters(), MAX_GRADIENT_NORM)
            optimizer.step()
            algorithm.log("imitation_loss", imitation_loss)
            algorithm.log("value_loss", value_loss)
