"""Who the learner plays: itself, past snapshots and fixed bots, most often those that it beats least."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.players import ask_each_bot, choose_legal

SELF = -1
MEMORY = 4000  # Games over which a member's score is averaged.
SHARPNESS = 4.0


@dataclass
class Member:
    name: str
    policy: Any
    score: float = 0.0  # The learner's recent mean reward against copies of it: 0 is level.
    weights: dict[str, Array] = field(default_factory=dict, kw_only=True)  # A snapshot's, for checkpoints.


class League:
    """In a game against a member, the learner takes one seat and copies of the member take the rest."""

    def __init__(
        self, batch: Batch, fixed: Sequence[Member], self_play: float, max_snapshots: int, random: Any
    ) -> None:
        self.batch, self.members, self.num_fixed = batch, list(fixed), len(fixed)
        self.self_play, self.max_snapshots, self.random = self_play, max_snapshots, random
        self.rivals, self.seats = np.full(batch.size, SELF), np.zeros(batch.size, np.int64)

    def chances(self) -> Array:
        scores = np.array([member.score for member in self.members])
        odds = np.exp(SHARPNESS * (scores.min() - scores))  # A game's own payoffs may be large.
        return odds / odds.sum()

    def seat(self, rows: Array) -> None:
        """Choose the opponents of games that were just dealt."""
        if self.members:
            rivals = np.searchsorted(self.chances().cumsum()[:-1], self.random.random(len(rows)))
            self.rivals[rows] = np.where(self.random.random(len(rows)) < self.self_play, SELF, rivals)
            self.seats[rows] = self.random.integers(self.batch.states["num_players"][rows])

    def play(self, players: Array, actions: Array) -> Array:
        """Fill in the members' moves. Returns the games in which it is the learner's turn."""
        owners = np.where(players == self.seats, SELF, self.rivals)
        policies = [member.policy for member in self.members]
        names = [member.name for member in self.members]
        for rows, moves in ask_each_bot(policies, self.batch, self.batch.all_rows, owners, names, choose_legal):
            actions[rows] = moves
        return np.flatnonzero(owners == SELF)

    def record(self, rows: Array, rewards: Array) -> None:
        results, rivals = rewards[np.arange(len(rows)), self.seats[rows]], self.rivals[rows]
        games = np.bincount(rivals + 1, minlength=len(self.members) + 1)[1:]
        totals = np.bincount(rivals + 1, results, minlength=len(self.members) + 1)[1:]
        for member, count, total in zip(self.members, games.tolist(), totals.tolist(), strict=True):
            member.score += (total - count * member.score) / max(MEMORY, count)

    def add_snapshot(self, snapshot: Member) -> None:
        """A full pool loses the snapshot that the learner beats most. Its games in play go on against the new one."""
        snapshots = range(self.num_fixed, len(self.members))
        if len(snapshots) < self.max_snapshots:
            self.members.append(snapshot)
        elif snapshots:
            self.members[max(snapshots, key=lambda index: self.members[index].score)] = snapshot
