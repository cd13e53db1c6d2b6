"""The default algorithm: Proximal Policy Optimization (Schulman et al., 2017), by sb3-contrib's own MaskablePPO update.

sb3-contrib's collection of rollouts assumes one agent a game, so `collector.py` replaces it.
"""

from collections.abc import Callable
from typing import Any, Self

from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule
from torch import nn

from ludogym.training._learning.algorithm import MAX_GRADIENT_NORM, Algorithm, Provisions
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._learning.collector import Collector
from ludogym.training._learning.device import choose_dtype as choose_dtype, place_network
from ludogym.training._learning.imitation import imitate
from ludogym.training._learning.opponent_pool import League
from ludogym.training._learning.vec_env import SB3VecEnv
from ludogym.training._networks.model import TablePolicy, Trainable
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import Reward

METRICS = ("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "value_loss")


class PPO(Algorithm):
    """Hands each rollout to `MaskablePPO.train`. It reads the buffer as it is, so a lens's features are not recomputed.

    Attributes:
        model: The MaskablePPO, which has no environment and never collects.
    """

    def build(self) -> None:
        config = self.config
        model = self.model = MaskablePPO(
            TablePolicy,
            None,  # type: ignore[arg-type]
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            max_grad_norm=MAX_GRADIENT_NORM,
            device=self.device,
            _init_setup_model=False,
        )
        model.action_space = spaces.Discrete(self.setup.num_actions)
        model.clip_range = FloatSchedule(config.clip_range)
        observations = spaces.Box(*self.setup.layout.bounds(self.setup.layout.size))
        model.policy = TablePolicy(
            observations, model.action_space, FloatSchedule(config.learning_rate), network=self.network
        )
        model.policy.optimizer = self.optimizer
        model.set_logger(Logger(None, []))

    def learn_through(self, wrapper: nn.Module) -> None:
        """Send the updates' forward passes through a wrapper of the network, such as DistributedDataParallel."""
        self._trained = wrapper
        self.model.policy.learn_through(wrapper)

    def _learn(self, buffer: SeatBuffer) -> None:
        self._begin_update(buffer)
        model = self.model
        model.rollout_buffer = buffer  # type: ignore[assignment]
        model.lr_schedule = FloatSchedule(self.learning_rate)
        model.ent_coef = self.entropy_weight
        model.vf_coef = self.value_weight
        model.train()
        for name in METRICS:
            self.log(name, model.logger.name_to_value[f"train/{name}"])


class SelfPlayPPO:
    """A `Collector` and `PPO` as one object, for programs that were written against this class.

    Any other attribute is looked up in the collector, such as `buffer`, and then in MaskablePPO, such as `policy`.
    """

    def __init__(
        self,
        config: TrainConfig,
        env: SB3VecEnv,
        network: Trainable,
        league: League,
        random: Any,
        *,
        reward: Reward | None = None,
    ) -> None:
        env.reset()
        self.collector = Collector(config, place_network(network, config), league, random, reward=reward)
        self.algorithm = PPO(Provisions(config, league.batch.setup, network, lambda: network, random))
        self.algorithm.build()

    @classmethod
    def _around(cls, collector: Collector, algorithm: Any) -> Self:
        both = cls.__new__(cls)
        both.collector = collector
        both.algorithm = algorithm
        return both

    def __getattr__(self, name: str) -> Any:
        if name in ("collector", "algorithm"):
            raise AttributeError(name)
        return getattr(self.collector if hasattr(self.collector, name) else self.algorithm.model, name)

    def set_progress(self, progress: float) -> None:
        """Move the schedules of the learning rate and the entropy bonus to this share of the run."""
        self.algorithm._set_progress(progress)

    def move_to(self, env: SB3VecEnv) -> None:
        """Drop the games in play, and go on in those of another deck. The network must have a lens."""
        env.reset()
        self.collector.move_to(env.native.batch)

    def collect(self, teacher: Any = None) -> None:
        """Fill the buffer. A teacher makes the learner's moves in its place."""
        self.collector.collect(self.algorithm._actor(), teacher)

    def learn_and_collect(self, learn: Callable[[], None], teacher: Any, at_once: bool) -> None:
        """Learn from the full buffer, and fill the other by the weights as they were. `at_once` changes no result."""
        self.collector.collect_during(learn, self.algorithm._actor(), teacher, at_once)

    def close(self) -> None:
        """Abandon the games in play."""
        self.collector.close()

    def train(self) -> None:
        """Make PPO's update from the collected rollout."""
        self.algorithm._learn(self.collector.rollout)

    def imitate(self) -> None:
        """In place of PPO's update: make the rollout's moves likelier, and learn their values."""
        imitate(self.algorithm, self.collector.rollout)
