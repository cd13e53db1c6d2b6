"""Collecting rollouts: playing the training games, and recording the learner's decisions for any algorithm."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ludogym.envs._engine.threads import Task
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.batch import Batch
from ludogym.envs.players import check_policy, choose_legal, close_games
from ludogym.training._learning.actors import Actor, Turn
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._learning.feature_buffer import FeatureBuffer
from ludogym.training._learning.length_penalty import LengthPenalty
from ludogym.training._learning.opponent_pool import League
from ludogym.training._learning.shaping import Shaping
from ludogym.training._learning.state_critic import StateCritic
from ludogym.training._networks.model import Trainable
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import Reward
from ludogym.training._settings.plan import bot_label


class Collector:
    """Plays a batch of games in lockstep, one decision in each game at a time. A learning seat's decision is a step.

    Args:
        config: The run's settings.
        network: The network in training. Its kind, number format and device decide what the buffer stores.
        league: The opponent pool, with the batch of games, which must be dealt.
        random: The generator for the learner's moves.
        reward: The user's reward shaping.
        keeps_observations: Whether the buffer keeps the raw observations beside the network's inputs.

    Attributes:
        buffer: The buffer that is being filled, or was filled last.
        rollout: The buffer to learn from. It is the same one, unless collecting and learning overlap.
        critics: The further critics that adjust the advantages, by the prefix of their tensors in a checkpoint.
    """

    buffer: SeatBuffer
    rollout: SeatBuffer
    _spare: SeatBuffer

    def __init__(
        self,
        config: TrainConfig,
        network: Trainable,
        league: League,
        random: np.random.Generator,
        *,
        reward: Reward | None = None,
        keeps_observations: bool = False,
    ) -> None:
        self.config = config
        self.network = network
        self.league = league
        self.random = random
        self._keeps_observations = keeps_observations
        self._make_buffers()
        self._shaping = Shaping(reward, self.batch) if reward else None
        self._length_penalty = LengthPenalty(config.haste, self.batch.setup, self.buffer) if config.haste else None
        state_critic = StateCritic(config, self.buffer) if config.critic == "state" else None
        critics = {"haste": self._length_penalty, "critic": state_critic}
        self.critics: dict[str, Any] = {name: critic for name, critic in critics.items() if critic}
        self._own_kinds = self.batch.setup.kinds
        self._halted = False
        self._episodes = np.zeros((self.batch.size, MAX_SEATS), np.int64)
        self._start_episodes(self.batch.all_rows)

    @property
    def batch(self) -> Batch:
        return self.league.batch

    def collect(self, actor: Actor, teacher: Any = None) -> None:
        """Fill the buffer with the actor's moves, or with a teacher's in their place."""
        batch = self.batch
        league = self.league
        buffer = self.buffer
        buffer.reset(after=self.rollout)
        with torch.no_grad():
            while not buffer.full:
                if self._halted:
                    return
                actions = np.empty(batch.size, np.int64)
                players = batch.players()
                if len(rows := league.play(players, actions)):
                    actions[rows] = self._decide(rows, players[rows], actor, teacher)
                batch.play(actions, forfeit=True)  # The bots' moves are checked already, and the actor's are masked.
                if len(ended := np.flatnonzero(batch.over())):
                    self._end_games(ended)
        buffer.close(self.config.gae_lambda)
        for critic in self.critics.values():
            # The state critic reads one deck's cards, so it sits out the random decks of `deck_steps`.
            if not isinstance(critic, StateCritic) or batch.setup.kinds == self._own_kinds:
                critic.adjust(buffer, self.random)

    def collect_during(self, learn: Callable[[], None], actor: Actor, teacher: Any, in_thread: bool) -> None:
        """Let `learn` work on the full buffer while the actor fills the other one.

        Without `in_thread`, the games are played first and `learn` runs after them. The result is the same.
        """
        self.rollout, self.buffer, self._spare = self.buffer, self._spare, self.buffer
        if not in_thread:
            self.collect(actor, teacher)
            return learn()
        playing = Task(self.collect, actor, teacher)
        try:
            threading.Thread(target=playing.run, name="ludogym-rollout", daemon=True).start()
            learn()
            playing.run()  # This waits for the thread's call.
        finally:  # After a fault or a second Ctrl-C, no bot may go on playing.
            self._halted = True
            playing.cancel()
            self._halted = False
        if playing.error:
            raise playing.error

    def move_to(self, batch: Batch) -> None:
        """Drop the games in play, and go on in these, which have another deck. The network must have a lens."""
        close_games(self.batch)
        self.league.batch = batch
        self.network.setup = batch.setup
        for member in self.league.members:
            member.policy = check_policy(member.policy, batch.setup)
        self._make_buffers()
        self._start_episodes(batch.all_rows)

    def close(self) -> None:
        """Abandon the games in play, and tell the bots that have memory."""
        close_games(self.batch)

    def _make_buffers(self) -> None:
        # Two threads that shared a generator would draw from it in no fixed order.
        random = self.random.spawn(1)[0] if self.config.overlap else self.random
        self.buffer = self.rollout = self._new_buffer(random)
        self._spare = self._new_buffer(random) if self.config.overlap else self.buffer

    def _new_buffer(self, random: np.random.Generator) -> SeatBuffer:
        network = self.network
        setup = self.batch.setup
        state_size = setup.layout.size if self._keeps_observations else 0
        if self.config.critic == "state":
            state_size = setup.layout.state_size
        size = (self.config.rollout, self.batch.size)
        storage = (network.compute_dtype, network.device, random)
        if isinstance(network, MoveNetwork):
            return FeatureBuffer(*size, network.lens, setup.num_actions, *storage, state_size=state_size)
        return SeatBuffer(*size, (setup.layout.size, setup.num_actions), *storage, state_size=state_size)

    def _start_episodes(self, rows: Array) -> None:
        """Choose the opponents of games that were just dealt, and give each of their seats an episode number."""
        self.league.seat(rows)
        if self._keeps_observations:
            self._episodes[rows] = self.random.integers(1 << 62, size=(len(rows), MAX_SEATS))

    def _decide(self, rows: Array, seats: Array, actor: Actor, teacher: Any) -> Array:
        """Choose the learner's moves in these games, and record the decisions."""
        batch = self.batch
        buffer = self.buffer
        episodes = self._episodes[rows, seats]
        taught = None if teacher is None else choose_legal(teacher, batch, rows, bot_label(self.config.teacher))
        choices = actor(Turn(batch, rows, episodes, self.random, taught))
        if self._shaping:
            self._shaping.before_decisions(buffer, rows, seats, choices.observations)
        new = slice(buffer.count, buffer.count + len(rows))
        buffer.episodes[new] = episodes
        if self._length_penalty:
            buffer.rounds[new] = self._length_penalty.rounds(batch, rows)
        if buffer.states.size:
            buffer.states[new] = batch.reveal(rows) if self.config.critic == "state" else choices.observations
        buffer.add(rows, seats, *choices[1:])
        return choices.actions

    def _end_games(self, rows: Array) -> None:
        """Hand out the rewards of games that have ended, and deal new ones."""
        if self._shaping:
            self._shaping.before_ends(self.buffer, rows)
        rewards = self.batch.score(rows)[1]
        self.buffer.end_games(rows, rewards)
        self.league.record(rows, rewards)
        close_games(self.batch, rows)
        self.batch.deal(None, rows)
        self._start_episodes(rows)
