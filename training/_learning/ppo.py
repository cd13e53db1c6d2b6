"""MaskablePPO for turn-taking seats. The update is sb3-contrib's own; only the collecting of rollouts differs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from ludogym.envs.authoring.record import Array
from ludogym.envs.players import check_policy, choose_legal, close_games
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._learning.device import choose_device
from ludogym.training._learning.feature_buffer import FeatureBuffer
from ludogym.training._learning.length_penalty import Haste
from ludogym.training._learning.opponent_pool import League
from ludogym.training._learning.shaping import Shaping
from ludogym.training._learning.vec_env import SB3VecEnv
from ludogym.training._networks.model import PADDING, TablePolicy, Trainable, masked_softmax
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training._networks.own import OwnNetwork
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import Reward
from ludogym.training._settings.plan import bot_label


def choose_dtype(precision: str, device: Any) -> Any:
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32


class _Tables:
    """The environment's games, stepped with no observations or infos: only the learner's rows need looking at."""

    def __init__(self, env: SB3VecEnv) -> None:
        env.reset()
        self.native, self.batch = env.native, env.native.batch

    def step_async(self, actions: Array) -> None:
        self.batch.play(actions, forfeit=self.native.on_illegal != "raise")

    def step_wait(self) -> Array:
        """The games that have ended. They are left for the caller to deal again."""
        return np.flatnonzero(self.batch.over())


class SelfPlayPPO(MaskablePPO):
    """Every game moves by one decision at a time, and each decision of a learning seat is a step.

    `buffer` is filled and `rollout_buffer` is learned from. They are one, unless playing and learning overlap.
    """

    policy: TablePolicy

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
        super().__init__(
            TablePolicy,
            env,
            n_steps=config.batch_size,  # Only to pass SB3's check of the sizes: `_setup_model` makes the buffer.
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            vf_coef=config.value_weight,
            device=choose_device(config.device),
            _init_setup_model=False,
        )
        self.tables, self.league, self.random, self.config = _Tables(env), league, random, config
        if config.precision != "auto" or not isinstance(network, OwnNetwork):
            network.compute_dtype = choose_dtype(config.precision, self.device)
        self.policy_kwargs = {"network": network.to(self.device)}
        self._setup_model()
        self.set_logger(Logger(None, []))
        batch = self.tables.batch
        self.shaping = Shaping(reward, batch) if reward else None
        self.haste = Haste(config.haste, batch.setup, self.buffer) if config.haste else None
        self._player, self._halted = ThreadPoolExecutor(1, "ludogym-rollout"), False
        league.seat(batch.all_rows)

    def _setup_model(self) -> None:
        config = self.config
        self.clip_range, self.lr_schedule = FloatSchedule(config.clip_range), FloatSchedule(config.learning_rate)
        self.policy = TablePolicy(self.observation_space, self.action_space, self.lr_schedule, **self.policy_kwargs)
        self._make_buffers()

    def _make_buffers(self) -> None:
        config = self.config
        # Two threads that shared a generator would draw from it in no fixed order.
        random = self.random.spawn(1)[0] if config.overlap else self.random
        self.buffer = self._learned = self._new_buffer(random)
        self._spare = self._new_buffer(random) if config.overlap else self.buffer
        self.rollout_buffer = self.buffer  # type: ignore[assignment]

    def _new_buffer(self, random: Any) -> SeatBuffer:
        network, setup, size = self.policy.network, self.tables.batch.setup, (self.config.rollout, self.n_envs)
        if isinstance(network, MoveNetwork):
            return FeatureBuffer(*size, network.lens, setup.num_actions, network.compute_dtype, self.device, random)
        return SeatBuffer(*size, (setup.layout.size, setup.num_actions), network.compute_dtype, self.device, random)

    def set_progress(self, progress: float) -> None:
        config = self.config
        self.lr_schedule = FloatSchedule(
            config.learning_rate + progress * (config.final_learning_rate - config.learning_rate)
        )
        self.ent_coef = config.entropy + progress * (config.final_entropy - config.entropy)

    def move_to(self, env: SB3VecEnv) -> None:
        """Drop the games in play, and go on in those of another deck. Only a network with a lens can."""
        close_games(self.tables.batch)
        self.tables, league = _Tables(env), self.league
        league.batch = batch = self.tables.batch
        self.policy.network.setup = batch.setup
        for member in league.members:
            member.policy = check_policy(member.policy, batch.setup)
        self._make_buffers()
        league.seat(batch.all_rows)

    def collect(self, teacher: Any = None) -> None:
        """Fill the buffer. A teacher makes the learner's moves in its place."""
        self._play(self.policy.network.frozen(), teacher)

    def learn_and_collect(self, learn: Callable[[], None], teacher: Any, at_once: bool) -> None:
        """Learn from the full buffer, and fill the other by the weights as they were. `at_once` changes no result."""
        layers = self.policy.network.frozen()
        self._learned, self.buffer, self._spare = self.buffer, self._spare, self.buffer
        self.rollout_buffer = self._learned  # type: ignore[assignment]
        if not at_once:
            self._play(layers, teacher)
            return learn()
        playing = self._player.submit(self._play, layers, teacher)
        try:
            learn()
            playing.result()
        finally:  # After a fault or a second Ctrl-C, no bot may go on playing.
            self._halted = True
            wait([playing])
            self._halted = False

    def close(self) -> None:
        """Abandon the games in play."""
        self._player.shutdown()
        close_games(self.tables.batch)

    def train(self) -> None:
        """The value loss grows with the square of the rewards, and would drown the policy's in the layers that they
        share. So it is scaled down where a game's payoffs, or a user's shaping, are larger than a win.
        """
        self.vf_coef = self.config.value_weight / max(float(np.square(self._learned.returns).mean()), 1.0)
        super().train()

    def imitate(self) -> None:
        """In place of PPO's update: make the buffer's moves likelier, and learn their values."""
        optimizer = self.policy.optimizer
        self._update_learning_rate(optimizer)
        for batch in self._learned.get(self.config.batch_size):
            values, logs, _ = self.policy.evaluate_actions(batch.observations, batch.actions, batch.action_masks)
            imitation_loss, value_loss = -logs.mean(), (values - batch.returns).square().mean()
            optimizer.zero_grad()
            (imitation_loss + self.vf_coef * value_loss).backward()
            torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            optimizer.step()
        self.logger.record("train/imitation_loss", imitation_loss.item())
        self.logger.record("train/value_loss", value_loss.item())

    @torch.no_grad()
    def _play(self, layers: Any, teacher: Any) -> None:
        batch, league, buffer = self.tables.batch, self.league, self.buffer
        buffer.reset(after=self._learned)
        while not buffer.full:
            if self._halted:
                return
            actions, players = np.empty(batch.size, np.int64), batch.players()
            if len(rows := league.play(players, actions)):
                actions[rows] = self._decide(rows, players[rows], layers, teacher)
            self.tables.step_async(actions)
            if len(rows := self.tables.step_wait()):
                if self.shaping:
                    self.shaping.before_ends(buffer, rows)
                rewards = batch.score(rows)[1]
                buffer.end_games(rows, rewards)
                league.record(rows, rewards)
                close_games(batch, rows)
                batch.deal(None, rows)
                league.seat(rows)
        buffer.close(self.gae_lambda)
        if self.haste:
            self.haste.charge(buffer, self.random)

    def _decide(self, rows: Array, seats: Array, layers: Any, teacher: Any) -> Array:
        network, batch, buffer, count = self.policy.network, self.tables.batch, self.buffer, len(rows)
        seen, legal, _ = batch.look(np.concatenate([rows, np.full(-count % PADDING, rows[0])]))
        inputs, masks = network.read(seen, legal, self.device), torch.as_tensor(legal, device=self.device)
        logits, values, masks = (part[:count] for part in (*network(inputs, layers, masks), masks))
        probabilities, logs = masked_softmax(logits, masks)
        if values.ndim > 1:
            values = (probabilities * values).sum(1)
        totals = probabilities.cumsum(1)
        draws = torch.as_tensor(1 - self.random.random((count, 1), np.float32), device=self.device)
        chosen = torch.searchsorted(totals, draws * totals[:, -1:]).clamp_(max=masks.shape[1] - 1)
        # A parallel cumsum may round a masked action's total above its neighbour's.
        if not masks.gather(1, chosen).all():
            chosen = torch.where(masks.gather(1, chosen), chosen, logs.argmax(1, keepdim=True))
        if teacher is not None:
            taught = choose_legal(teacher, batch, rows, bot_label(self.config.teacher))
            chosen = torch.as_tensor(taught.astype(np.int64), device=self.device)[:, None]
        actions, logs, values = (part.cpu().numpy() for part in (chosen[:, 0], logs.gather(1, chosen)[:, 0], values))
        if self.shaping:
            self.shaping.before_decisions(buffer, rows, seats, seen[:count])
        if self.haste:
            buffer.rounds[buffer.count : buffer.count + count] = self.haste.rounds(batch, rows)
        buffer.add(rows, seats, inputs[:count] if torch.is_tensor(inputs) else inputs, masks, actions, logs, values)
        return actions
