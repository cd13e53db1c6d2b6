"""What the referee knows about bots that ask a language model or another process: how they fail, and their cost."""

from collections.abc import Mapping
from typing import NamedTuple

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError


class ServerError(LudogymError):
    """A language model could not be asked. No bot is at fault, so this stops a run whatever `on_fault` says."""


class Failure(NamedTuple):
    """Why a bot has no move in one game."""

    kind: str  # "unreadable", "illegal", "error" or "timeout".
    reason: str  # Follows the bot's name in a message, as in "gave no readable move: ...".


class FailedMoves(Exception):
    """Raised by a bot that found a move in only some of the games that it was asked about.

    Asking again could pay for the same calls twice, so the moves that it did find come along.

    Attributes:
        actions: One action for each row of the call, and -1 where the bot failed.
        failures: The cause for each row that failed, by its place in the call.
    """

    def __init__(self, actions: Array, failures: Mapping[int, Failure]) -> None:
        super().__init__(actions, failures)
        self.actions = actions
        self.failures = failures

    def __str__(self) -> str:
        return self.failures[min(self.failures)].reason


def usage_of(policy: object) -> dict[str, int]:
    """A copy of a language model's running totals: `calls`, `prompt_tokens` and `completion_tokens`.

    The token counts are there only if a server reports them. Any other bot gives an empty dict.
    """
    return dict(policy.usage) if reads_words(policy) else {}  # type: ignore[attr-defined]


def reads_words(policy: object) -> bool:
    """Whether the bot is told each game's history in words, as `Context.history`."""
    return getattr(policy, "reads_words", False) is True


def concurrency_of(policy: object) -> int:
    """How many games a language model can be asked about at once; 1 for any other bot."""
    return int(policy.concurrency) if reads_words(policy) else 1  # type: ignore[attr-defined]
