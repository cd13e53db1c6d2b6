"""Deep Monte Carlo, the method of DouZero (Zha et al., 2021) and RLCard. It uses only the public side of `Algorithm`.

The learner plays epsilon-greedily by its action values, and regresses each action's value to the return of the whole
episode. There is no bootstrapping, so a decision waits until its game has ended.

The action value is split as in a dueling network (Wang et al., 2016). The value head learns the return, and each logit
learns how far its move's return lies above the position's value. The best move is the same as without the split, the
logits need not each relearn the position's worth, and the saved value is an expected reward, as search needs.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from ludogym.training._learning.algorithm import Algorithm
from ludogym.training._learning.decisions import Decisions

# DouZero explores in 1% of its moves and plays billions. A run of minutes needs far more exploration.
FIRST_EPSILON = 0.3  # The share of moves that are random falls linearly from this...
FINAL_EPSILON = 0.1  # ...to this.
# A move changes the return far less than luck does. Unless the value loss and the steps are small, they drown that.
VALUE_SHARE = 0.05  # Of the run's value weight.
RATE_SHARE = 0.4  # Of the run's learning rate.
LOGITS_A_REWARD = 10.0  # A logit of 1 stands for a tenth of a win's reward, which is the scale that search expects.


class DeepMonteCarlo(Algorithm):
    """`--algorithm dmc`. It ignores the settings of PPO's loss: `clip_range` and the entropy bonus."""

    deterministic = True

    def build(self) -> None:
        self._waiting: list[Decisions] = []  # Decisions of games in play. A resumed run deals anew, so none is saved.
        self._waiting_setup = self.setup

    def act(self, batch: Decisions) -> tuple[Tensor, Tensor]:
        logits, values = self.evaluate(batch)
        epsilon = FIRST_EPSILON + self.progress * (FINAL_EPSILON - FIRST_EPSILON)
        best = logits == logits.max(1, keepdim=True).values
        return (1 - epsilon) * _uniform(best) + epsilon * _uniform(batch.masks), values

    def update(self, rollout: Decisions) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = RATE_SHARE * self.learning_rate
        super().update(self._finished_episodes(rollout))

    def loss(self, batch: Decisions) -> Tensor:
        logits, values = self.evaluate(batch)
        advantages = logits.gather(1, batch.actions[:, None])[:, 0] / LOGITS_A_REWARD
        value_loss = mse_loss(values, batch.returns)
        self.log("value_loss", value_loss)
        return mse_loss(advantages, batch.advantages) + VALUE_SHARE * self.value_weight * value_loss

    def _finished_episodes(self, rollout: Decisions) -> Decisions:
        """The decisions whose games have now ended, with Monte Carlo returns and advantages."""
        if self._waiting_setup is not self.setup:  # The games in play were dropped for those of another deck.
            self.build()
        length_penalty = rollout.advantages - (rollout.returns - rollout.values)
        new = replace(rollout, advantages=length_penalty, next_observations=None, next_masks=None)  # type: ignore[arg-type]
        known = Decisions.cat([*self._waiting, new])
        is_finished = torch.isin(known.episodes, known.episodes[known.ended])
        self._waiting = [known[~is_finished]]
        finished = known[is_finished]
        returns = rewards_to_go(finished.rewards, finished.episodes)
        return replace(finished, returns=returns, advantages=finished.advantages + returns - finished.values)


def rewards_to_go(rewards: Tensor, episodes: Tensor) -> Tensor:
    """For each decision, the sum of its reward and the later rewards of its episode. Rows are in order of time."""
    episodes, order = episodes.sort(stable=True)
    rewards = rewards[order].double()
    totals = rewards.cumsum(0)
    lasts = torch.searchsorted(episodes, episodes, right=True) - 1
    return (totals[lasts] - totals + rewards).float()[order.argsort()]


def _uniform(allowed: Tensor) -> Tensor:
    return allowed / allowed.sum(1, keepdim=True)
