"""MaskablePPO for turn-taking seats. The update is sb3-contrib's own; only the collecting of rollouts differs."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError
from ludogym.envs.players import choose
from ludogym.training._networks.model import PADDING, TablePolicy, Trainable, masked_softmax
from ludogym.training.buffer import SeatBuffer
from ludogym.training.config import TrainConfig
from ludogym.training.league import League
from ludogym.training.vec_env import SB3VecEnv


def choose_dtype(precision: str, device: Any) -> Any:
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32


class SelfPlayPPO(MaskablePPO):
    """Every game moves by one decision at a time, and each decision of a learning seat is a step."""

    policy: TablePolicy

    def __init__(self, config: TrainConfig, env: SB3VecEnv, network: Trainable, league: League, random: Any) -> None:
        if config.device == "cuda" and not torch.cuda.is_available():
            raise LudogymError("device is 'cuda', but this torch finds no GPU")
        super().__init__(
            TablePolicy,
            env,
            n_steps=config.batch_size,  # Only to pass SB3's check of the sizes: `_setup_model` makes the buffer.
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            vf_coef=config.value_weight,
            device=config.device,
            _init_setup_model=False,
        )
        self.tables, self.league, self.random, self.config = env, league, random, config
        network.compute_dtype = choose_dtype(config.precision, self.device)
        self.policy_kwargs = {"network": network.to(self.device)}
        self._setup_model()
        self.set_logger(Logger(None, []))
        self._seen = env.reset()
        league.seat(np.arange(env.num_envs))

    def _setup_model(self) -> None:
        config, setup = self.config, self.tables.native.setup
        self.clip_range, self.lr_schedule = FloatSchedule(config.clip_range), FloatSchedule(config.learning_rate)
        self.policy = TablePolicy(self.observation_space, self.action_space, self.lr_schedule, **self.policy_kwargs)
        shape, dtype = (setup.layout.size, setup.num_actions), self.policy.network.compute_dtype
        self.buffer = SeatBuffer(config.rollout, self.n_envs, shape, dtype, self.device, self.random)
        self.rollout_buffer = self.buffer  # type: ignore[assignment]

    def set_progress(self, progress: float) -> None:
        config = self.config
        self.lr_schedule = FloatSchedule(
            config.learning_rate + progress * (config.final_learning_rate - config.learning_rate)
        )
        self.ent_coef = config.entropy + progress * (config.final_entropy - config.entropy)

    @torch.no_grad()
    def collect(self, teacher: Any = None) -> None:
        """Fill the buffer. A teacher makes the learner's moves in its place."""
        tables, league, layers = self.tables, self.league, self.policy.network.ready()
        self.buffer.reset()
        while not self.buffer.full:
            actions = np.empty(self.n_envs, np.int64)
            if len(rows := league.play(tables.players, actions)):
                actions[rows] = self._decide(rows, layers, teacher)
            tables.step_async(actions)
            self._seen, _, ended, infos = tables.step_wait()
            if len(rows := np.flatnonzero(ended)):
                rewards = np.array([infos[row]["rewards"] for row in rows])
                self.buffer.end_games(rows, rewards)
                league.record(rows, rewards)
                league.seat(rows)
        self.buffer.close(self.gae_lambda)

    def imitate(self) -> None:
        """In place of PPO's update: make the buffer's moves likelier, and learn their values."""
        optimizer = self.policy.optimizer
        self._update_learning_rate(optimizer)
        for batch in self.buffer.get(self.config.batch_size):
            values, logs, _ = self.policy.evaluate_actions(batch.observations, batch.actions, batch.action_masks)
            imitation_loss, value_loss = -logs.mean(), (values - batch.returns).square().mean()
            optimizer.zero_grad()
            (imitation_loss + self.vf_coef * value_loss).backward()
            torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            optimizer.step()
        self.logger.record("train/imitation_loss", imitation_loss.item())
        self.logger.record("train/value_loss", value_loss.item())

    def _decide(self, rows: Array, layers: Any, teacher: Any) -> Array:
        network, count = self.policy.network, len(rows)
        padded = np.concatenate([rows, np.zeros(-count % PADDING, np.int64)])
        observations = torch.from_numpy(self._seen).to(self.device, network.compute_dtype)
        observations = observations.index_select(0, torch.as_tensor(padded, device=self.device))
        masks = torch.as_tensor(self.tables.action_masks()[padded], device=self.device)
        logits, values, masks = (part[:count] for part in (*network(observations, layers, masks), masks))
        probabilities, logs = masked_softmax(logits, masks)
        if values.ndim > 1:
            values = (probabilities * values).sum(1)
        totals = probabilities.cumsum(1)
        draws = torch.as_tensor(1 - self.random.random((count, 1), np.float32), device=self.device)
        chosen = torch.searchsorted(totals, draws * totals[:, -1:])
        # A parallel cumsum may round a masked action's total above its neighbour's.
        if not masks.gather(1, chosen).all():
            chosen = torch.where(masks.gather(1, chosen), chosen, logs.argmax(1, keepdim=True))
        if teacher is not None:
            chosen = torch.as_tensor(choose(teacher, self.tables.native.batch, rows), device=self.device)[:, None]
        actions, logs, values = (part.cpu().numpy() for part in (chosen[:, 0], logs.gather(1, chosen)[:, 0], values))
        self.buffer.add(rows, self.tables.players[rows], observations[:count], masks, actions, logs, values)
        return actions
