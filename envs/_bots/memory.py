"""What a bot with memory is given at each decision, and at the end of each game."""

from __future__ import annotations

import inspect
import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ludogym.envs._bots.blame import BOT_FAULTS, blame, raised
from ludogym.envs._bots.language import reads_words
from ludogym.envs._engine.events import EventLog
from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup

_CLOSED = 0  # In place of an id.


@dataclass(frozen=True, eq=False)
class Context:
    """What a bot gets if its `act` has a fourth parameter named `context`. The arrays have a row a decision.

    If the bot also has `end(ids, rewards)`, that is called once for each id, when its game ends or is abandoned.

    Attributes:
        ids: One int64 for this seat in this game, the same at each of its decisions. It is random, whatever the seed,
            so it says nothing of the deal.
        first: Whether this is the first decision under that id.
        events: What the seat has seen since its last decision, that decision included: an int32 array of
            (rows, longest, 5), newest last and padded in front with zeros.
        setup: The game, options and deck. `setup.events` names the event types.
        history: For a bot whose `reads_words` is True: for each row, all that the seat has seen and done in its game,
            as a list of sentences. None for any other bot.
        seats: The seat that is to move, in each row.
    """

    ids: Array
    first: Array
    events: Array
    setup: Setup
    history: list[list[str]] | None = None
    seats: Array | None = None


def always_gets_context(policy: Any) -> bool:
    """Whether the bot needs ids and seats even where there are no events, as a bot in another process does."""
    return getattr(policy, "_always_gets_context", False) is True


def context_parameter(policy: Any) -> inspect.Parameter | None:
    """The `context` parameter of the method through which the policy is asked, if it has one."""
    method, before = (policy.act_on_views, 2) if hasattr(policy, "act_on_views") else (policy.act, 3)
    if inspect.ismethod(method) and inspect.isfunction(method.__func__):
        return _find_once(method.__func__, before + 1)
    return _find(method, before)


def _find(function: Any, before: int) -> inspect.Parameter | None:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # Compiled code may have no signature.
        return None
    if (found := parameters.get("context")) is None:
        return None
    follows = found.kind == found.POSITIONAL_OR_KEYWORD and list(parameters).index("context") >= before
    return found if follows or found.kind == found.KEYWORD_ONLY else None


_find_once = lru_cache(256)(_find)


class Memory:
    """The games that one bot has open in a batch: an id for each seat, and how many events it was given there."""

    def __init__(self, policy: Any, name: str | None, log: EventLog) -> None:
        self.policy = policy
        self._name = name
        self._ids = np.zeros_like(log.counts)
        self._given = np.zeros_like(log.counts)

    @property
    def is_open(self) -> bool:
        return bool(self._ids.any())

    def context(self, log: EventLog, setup: Setup, rows: Array, seats: Array) -> Context:
        ids = self._ids[rows, seats]
        first = ids == _CLOSED
        if count := int(first.sum()):  # From the system, since a forked or copied generator would repeat.
            ids[first] = (np.frombuffer(os.urandom(8 * count), np.uint64) >> np.uint64(1)).astype(np.int64) | 1
            self._ids[rows, seats] = ids
        events = log.since(rows, seats, self._given[rows, seats])
        self._given[rows, seats] = log.counts[rows, seats]
        history = None
        if log.journal and reads_words(self.policy):
            history = [log.journal.lines(setup, *place) for place in zip(rows.tolist(), seats.tolist(), strict=True)]
        return Context(ids, first, events, setup, history, seats)

    def close(self, rows: Array, rewards: Array, over: Array) -> None:
        """End the bot's ids in these games. `rewards` has a column a seat. A game that is not `over` was abandoned."""
        if reads_words(self.policy):  # A transcript must tell an abandoned game from a draw.
            rewards = np.where(over[:, None], rewards, np.nan)
        ids = self._ids[rows]
        self._ids[rows] = _CLOSED
        self._given[rows] = 0
        if (seated := ids != _CLOSED).any() and callable(end := getattr(self.policy, "end", None)):
            try:
                end(ids[seated], rewards[seated])
            except BOT_FAULTS as error:
                raise blame(self.policy, self._name, f"{raised(error)}\nThat was in its end(ids, rewards).") from error
