"""Finding the games in which a Python bot fails, so that one bad position does not cost it a whole batch."""

import dataclasses
import functools
import os
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from ludogym.envs._bots.blame import BOT_FAULTS, policy_name, raised
from ludogym.envs._bots.language import FailedMoves, Failure, ServerError
from ludogym.envs._bots.memory import always_gets_context
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import shown
from ludogym.envs.players import Context, Views

FAULT_KINDS = ("illegal", "error", "timeout", "unreadable")
MAX_REASON = 500


def failure_of(error: BaseException) -> Failure:
    """An exception from a bot as a fault, with the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Failure("error", f"{raised(error)[:300]} ({os.path.basename(frame.filename)}, line {frame.lineno})")


def actions_or_failure(answer: Any, count: int) -> Array | Failure:
    """What a bot returned for `count` rows as whole numbers, not yet known to be legal."""
    try:
        actions = np.asarray(answer)
    except Exception:
        actions = np.empty(0)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        return Failure("unreadable", f"returned {shown(answer)}, not a list or array with one whole number a game")
    return actions


class RowByRow:
    """Wraps a bot. If it fails on a batch, each row is asked again alone, and `FailedMoves` names those that fail.

    Args:
        policy: The bot.
        note: Called with a message if the bot's `end` raises. The game is over by then, so that costs it nothing.
    """

    def __init__(self, policy: Any, note: Callable[[str], None]) -> None:
        self._policy = policy
        self._note = note
        self._always_gets_context = always_gets_context(policy)
        self.name = policy_name(policy)
        name = "act_on_views" if hasattr(policy, "act_on_views") else "act"
        self._method = getattr(policy, name)
        # The referee reads the signature to learn whether the bot takes a context.
        setattr(self, name, functools.update_wrapper(functools.partial(self._ask), self._method, updated=()))

    def end(self, ids: Array, rewards: Array) -> None:
        try:
            if callable(end := getattr(self._policy, "end", None)):
                end(ids, rewards)
        except BOT_FAULTS as error:
            self._note(f"In end(ids, rewards), it {failure_of(error).reason}")

    def _ask(self, *arguments: Any, **context: Context) -> Array:
        count = len(arguments[0])
        whole = self._try(arguments, context, slice(None))
        if not isinstance(whole, Failure):
            return whole
        actions = np.full(count, -1)
        if count == 1:
            raise FailedMoves(actions, {0: whole})
        failures = {}
        for row in range(count):
            if isinstance(answer := self._try(arguments, context, slice(row, row + 1)), Failure):
                failures[row] = answer
            elif answer[0] < 0:  # Among `FailedMoves`, this would stand for a row that was not asked.
                failures[row] = Failure("illegal", f"broke the rules: there is no action {answer[0]}")
            else:
                actions[row] = min(int(answer[0]), np.iinfo(np.int64).max)
        if failures:
            raise FailedMoves(actions, failures)
        return actions

    def _try(self, arguments: tuple[Any, ...], context: dict[str, Context], rows: slice) -> Array | Failure:
        parts = [_part(each, rows) for each in arguments]
        try:
            answer = self._method(*parts, **{name: _part(value, rows) for name, value in context.items()})
        except ServerError:
            raise
        except BOT_FAULTS as error:
            return failure_of(error)
        return actions_or_failure(answer, len(parts[0]))


def _part(argument: Any, rows: slice) -> Any:
    """Some rows of an argument of `act` or `act_on_views`. They are copies, since a bot may write to its arrays."""
    if isinstance(argument, Views):
        observations, masks = argument.observations[rows].copy(), argument.masks[rows].copy()
        return Views(argument.setups[rows], argument.guesses[rows], observations, masks)
    if isinstance(argument, Context):
        by_row: dict[str, Any] = {
            name: value[rows].copy() for name, value in vars(argument).items() if isinstance(value, np.ndarray)
        }
        return dataclasses.replace(argument, **by_row)
    return argument[rows].copy()
