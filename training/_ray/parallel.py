"""Data-parallel training: one of several learners that each play their own games, joined by torch.distributed.

PPO's workers average their gradients at every step, which needs the same number of steps in each. Other algorithms
may take any steps, with any optimisers, so their workers average their parameters after each update (local SGD).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from ludogym.training._learning.ppo import PPO
from ludogym.training._run.algorithm_state import parameters_in
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.learner import Learner
from ludogym.training._settings.hooks import Hooks


class ParallelLearner(Learner):
    """A `Learner` in an open process group, from which it takes its rank and the number of workers."""

    def __init__(self, start: Checkpoint, opponents: Sequence[Any], *, hooks: Hooks | None = None) -> None:
        super().__init__(start, opponents, distributed.get_rank(), distributed.get_world_size(), hooks=hooks)
        if isinstance(self.algorithm, PPO):
            foreign = bool(hooks and hooks.network)  # A user's network may hold parameters that it does not use.
            wrapper = DistributedDataParallel(self.network, broadcast_buffers=False, find_unused_parameters=foreign)
            self.algorithm.learn_through(wrapper)

    @torch.no_grad()
    def share_weights(self) -> None:
        unshared = [] if isinstance(self.algorithm, PPO) else vars(self.algorithm)
        for parameter in dict.fromkeys(parameters_in([unshared, self.collector.critics.get("critic")])):
            if parameter.is_floating_point():
                distributed.all_reduce(parameter)
                parameter /= self.workers

    def agree(self, seconds: float, stop: bool) -> tuple[float, bool]:
        message = torch.tensor([seconds, stop], dtype=torch.float64)
        distributed.broadcast(message, 0)
        return float(message[0]), bool(message[1])

    def pool_scores(self) -> None:
        totals = torch.tensor([(member.score, member.evidence) for member in self.league.members], dtype=torch.float64)
        distributed.all_reduce(totals)
        for member, means in zip(self.league.members, (totals / self.workers).tolist(), strict=True):
            member.score, member.evidence = means
