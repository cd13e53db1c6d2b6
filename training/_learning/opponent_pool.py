"""The opponent pool: fixed bots and past snapshots of the learner, beside plain self-play.

Opponents are drawn as in prioritised fictitious self-play (Vinyals et al., 2019): most often those that it beats least.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.players import ask_each_bot, choose_legal

SELF = -1  # In place of a member's index: the learner.
MEMORY = 4000  # The number of games over which a member's score is averaged.
SHARPNESS = 4.0  # A member is drawn in proportion to exp(-SHARPNESS * score).


@dataclass
class Member:
    """An opponent in the pool.

    Attributes:
        name: What metrics call it.
        policy: The bot.
        score: An exponential moving average of the learner's reward against copies of it. It starts at 0, which is an
            even match, so a few lucky games cannot make the learner neglect this member.
        weights: A snapshot's weights, for checkpoints.
        evidence: The share of that average which games have filled, from 0 to 1. The rest is the starting value.
    """

    name: str
    policy: Any
    score: float = 0.0
    weights: dict[str, Array] = field(default_factory=dict, kw_only=True)
    evidence: float = field(default=0.0, kw_only=True)


def mean_reward(members: Sequence[Member]) -> float:
    """The learner's recent mean reward against these members, free of the starting value. NaN before any game ends."""
    rewards = [member.score / member.evidence for member in members if member.evidence]
    return float(np.mean(rewards)) if rewards else np.nan


class League:
    """The pool, and who plays in each game. Against a member, the learner takes one seat and its copies the rest.

    Attributes:
        members: The fixed bots, of which there are `num_fixed`, and then the snapshots.
        rivals: For each game, the index of its member, or SELF where the learner takes every seat.
        seats: For each game against a member, the learner's seat.
    """

    def __init__(
        self, batch: Batch, fixed: Sequence[Member], self_play: float, max_snapshots: int, random: Any
    ) -> None:
        self.batch = batch
        self.members = list(fixed)
        self.num_fixed = len(fixed)
        self.self_play = self_play
        self.max_snapshots = max_snapshots
        self.random = random
        self.rivals = np.full(batch.size, SELF)
        self.seats = np.zeros(batch.size, np.int64)

    def chances(self) -> Array:
        """The probability with which each member is drawn."""
        scores = np.array([member.score for member in self.members])
        weights = np.exp(SHARPNESS * (scores.min() - scores))  # Shifted, since a game's own payoffs may be large.
        return weights / weights.sum()

    def seat(self, rows: Array) -> None:
        """Choose the opponents of games that were just dealt."""
        if self.members:
            rivals = np.searchsorted(self.chances().cumsum()[:-1], self.random.random(len(rows)))
            self.rivals[rows] = np.where(self.random.random(len(rows)) < self.self_play, SELF, rivals)
            self.seats[rows] = self.random.integers(self.batch.states["num_players"][rows])

    def play(self, players: Array, actions: Array) -> Array:
        """Write the members' moves into `actions`. Returns the games in which it is the learner's turn."""
        owners = np.where(players == self.seats, SELF, self.rivals)
        policies = [member.policy for member in self.members]
        names = [member.name for member in self.members]
        for rows, moves in ask_each_bot(policies, self.batch, self.batch.all_rows, owners, names, choose_legal):
            actions[rows] = moves
        return np.flatnonzero(owners == SELF)

    def record(self, rows: Array, rewards: Array) -> None:
        """Update the scores from games that have ended. `rewards` has every seat's reward in each."""
        results = rewards[np.arange(len(rows)), self.seats[rows]]
        bins = self.rivals[rows] + 1  # Self-play goes into bin 0.
        games = np.bincount(bins, minlength=len(self.members) + 1)[1:]
        totals = np.bincount(bins, results, minlength=len(self.members) + 1)[1:]
        for member, count, total in zip(self.members, games.tolist(), totals.tolist(), strict=True):
            member.score += (total - count * member.score) / max(MEMORY, count)
            member.evidence += (1 - member.evidence) * count / max(MEMORY, count)

    def add_snapshot(self, snapshot: Member) -> None:
        """A full pool loses the snapshot that the learner beats most. Its games in play go on against the new one."""
        snapshots = range(self.num_fixed, len(self.members))
        if len(snapshots) < self.max_snapshots:
            self.members.append(snapshot)
        elif snapshots:
            self.members[max(snapshots, key=lambda index: self.members[index].score)] = snapshot
