"""One of several learners that play their own games and average their gradients through torch.distributed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.learner import Learner
from ludogym.training._settings.hooks import Hooks


class ParallelLearner(Learner):
    """Needs an open process group. Every update has the same number of minibatches, so the workers stay in step."""

    def __init__(self, start: Checkpoint, opponents: Sequence[Any], *, hooks: Hooks | None = None) -> None:
        super().__init__(start, opponents, distributed.get_rank(), distributed.get_world_size(), hooks=hooks)
        foreign = bool(hooks and hooks.network)  # A user's network may hold parameters that it does not use.
        wrapper = DistributedDataParallel(self.network, broadcast_buffers=False, find_unused_parameters=foreign)
        self.ppo.policy.learn_through(wrapper)

    def agree(self, seconds: float, stop: bool) -> tuple[float, bool]:
        word = torch.tensor([seconds, stop], dtype=torch.float64)
        distributed.broadcast(word, 0)
        return float(word[0]), bool(word[1])

    def pool_scores(self) -> None:
        scores = torch.tensor([member.score for member in self.league.members], dtype=torch.float64)
        distributed.all_reduce(scores)
        for member, total in zip(self.league.members, scores.tolist(), strict=True):
            member.score = total / self.workers
