"""The bot that gives hints during a game, and reviews it afterwards."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ludogym.arena._analysis.analyse import analyse
from ludogym.arena._analysis.review import Review, ReviewedMove, review
from ludogym.arena._records.records import GameRecord
from ludogym.envs.errors import PolicyError, printable
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup
from ludogym.policies._forms import labelled
from ludogym.policies.loading import load_policies, ships_network

MOST_HINTS = 4
MOST_COSTLY = 5
TRIFLE = 0.005  # A loss that would be shown as 0%.


@dataclass(frozen=True)
class Hint:
    moves: list[tuple[int, float]]  # Actions, the best first, each with a number of the kind that `measure` names.
    win_chance: float
    measure: str = "odds"  # How often the bot would play it; or the "win_chance", or the "payoff", that follows.


class Adviser:
    def __init__(self, setup: Setup, bot: str | None) -> None:
        """With no bot named, the shipped network hints, since it answers at once, and its search reviews."""
        defaults = ("learned", "master") if ships_network(setup.game) else ("search", "search")
        self._setup, (self._hinter, self._reviewer) = setup, (bot, bot) if bot else defaults
        self.name = printable(labelled(self._hinter).label or self._hinter)

    @cached_property
    def _policy(self) -> Any:
        return load_policies([self._hinter], self._setup)[0]

    def hint(self, game: Game) -> Hint:
        if not hasattr(self._policy, "evaluate"):
            moves = analyse(game, self._policy)[:MOST_HINTS]
            measure = "win_chance" if self._setup.spec.payoff is None else "payoff"
            return Hint([(move.action, getattr(move, measure)) for move in moves], moves[0].win_chance, measure)
        try:
            odds, chances = self._policy.evaluate(game.observation()[None], game.action_mask()[None])
            liked = [(action, float(odds[0][action])) for action in game.legal_actions()]
            return Hint(sorted(liked, key=lambda move: -move[1])[:MOST_HINTS], float(chances[0]))
        except Exception as error:
            fault = f"{type(error).__name__}: {printable(str(error))}"
            raise PolicyError(f"bot '{self.name}' gave no probabilities and chance of winning: {fault}") from error

    def review(self, record: GameRecord, seats: Sequence[int], progress: Callable[[int, int], None]) -> Review:
        return review(record, self._reviewer, seats=seats, progress=progress)


def costliest(result: Review) -> list[ReviewedMove]:
    """The few moves worth a second look: sure mistakes first, then losses that may be the search's noise."""
    losing = [move for move in result.moves if move.loss >= TRIFLE]
    return sorted(losing, key=lambda move: (not move.mistake, -move.loss))[:MOST_COSTLY]
