"""The adviser: the bot that gives hints during a game, and reviews the game afterwards."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ludogym.arena._analysis.analyse import analyse
from ludogym.arena._analysis.review import Review, ReviewedMove, decision_seed, review
from ludogym.arena._records.records import GameRecord
from ludogym.envs._bots.language import reads_words
from ludogym.envs.errors import LudogymError, PolicyError, printable, shown
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup
from ludogym.policies._forms import labelled
from ludogym.policies.loading import load_policies

MOST_HINTS = 4
MOST_COSTLY = 5
SMALLEST_LOSS = 0.005  # A smaller loss would be shown as 0%.
HINT_SECONDS = 1.0
SLOW_HINTS = 2  # After so many hints in a row that took over HINT_SECONDS, the network gives the rest by itself.
_SEED = 0


@dataclass(frozen=True)
class Hint:
    """The adviser's opinion of one decision.

    Attributes:
        moves: The best few actions, best first, each with the number that `measure` names.
        win_chance: The seat's chance of winning. A network in a game with payoffs does not estimate it: then None.
        measure: "odds" if the numbers are a network's probabilities of playing each move. Otherwise the moves were
            judged as a review judges them, and the numbers are the "win_chance" or the "payoff" after each.
        payoff: The seat's expected payoff, in a game that has its own; else None.
        bot: What to call the bot that gave the hint.
    """

    moves: list[tuple[int, float]]
    win_chance: float | None
    measure: str = "odds"
    payoff: float | None = None
    bot: str = ""


class Adviser:
    """Hints and reviews for one table.

    A hint tries the moves with the same judge, and on the same imagined deals, as the review will, so a review never
    faults a hinted move. There are two exceptions, in which a network hints with its own probabilities: if the user
    names that network, and if the default judge proves too slow on this computer.

    Attributes:
        name: What to call the judge.
        gave_quick_hints: Whether any hint so far came from a network's probabilities, so that a review may disagree.
    """

    def __init__(self, setup: Setup, bot: str | None) -> None:
        """With no bot named, the judge is `master`, or `search` if the game ships no network that fits this table."""
        self._setup = setup
        self._network = None if bot else _shipped_network(setup)
        self._bot = bot or ("master" if self._network else "search")
        self._slow_hints = 0
        self.name = labelled(self._bot).label or self._bot
        self.gave_quick_hints = False

    @cached_property
    def judge(self) -> Any:
        """The policy that judges the moves. It is loaded when it is first needed."""
        return load_judge(self._bot, self._setup)

    def hint(self, game: Game, earlier_decisions: int) -> Hint:
        """Advise the seat to act, which has made `earlier_decisions` in this game."""
        if self._network and self._slow_hints >= SLOW_HINTS:
            return self._ask_network(self._network, "learned", game)
        if hasattr(self.judge, "evaluate"):
            return self._ask_network(self.judge, self.name, game)
        start = time.monotonic()
        estimates = analyse(game, self.judge, decision_seed(_SEED, earlier_decisions))[:MOST_HINTS]
        self._slow_hints = self._slow_hints + 1 if time.monotonic() - start > HINT_SECONDS else 0
        measure = "win_chance" if self._setup.spec.payoff is None else "payoff"
        moves = [(estimate.action, getattr(estimate, measure)) for estimate in estimates]
        return Hint(moves, estimates[0].win_chance, measure, estimates[0].payoff, self.name)

    def review(self, record: GameRecord, seats: Sequence[int], progress: Callable[[int, int], None]) -> Review:
        """Judge every decision of those seats."""
        return review(record, self.judge, _SEED, seats=seats, progress=progress)

    def _ask_network(self, network: Any, name: str, game: Game) -> Hint:
        try:
            probabilities, values = network.evaluate(game.observation()[None], game.action_mask()[None])
            moves = [(action, float(probabilities[0][action])) for action in game.legal_actions()]
            value = float(values[0])
        except Exception as error:
            fault = printable(f"bot '{name}' gave no probabilities and value: {type(error).__name__}: {error}")
            raise PolicyError(fault) from error
        self.gave_quick_hints = True
        moves = sorted(moves, key=lambda move: -move[1])[:MOST_HINTS]
        if self._setup.spec.payoff is None:
            return Hint(moves, value, bot=name)
        return Hint(moves, None, payoff=value, bot=name)


def load_judge(bot: str, setup: Setup) -> Any:
    """Load a bot that is to give hints and reviews."""
    (judge,) = load_policies([bot], setup)
    if reads_words(judge):
        raise LudogymError(f"the language model {shown(bot)} cannot give hints: each would take thousands of calls")
    return judge


def _shipped_network(setup: Setup) -> Any:
    try:
        return load_policies(["learned"], setup)[0]
    except LudogymError:
        return None


def costliest(result: Review) -> list[ReviewedMove]:
    """The few moves worth a second look: sure mistakes, then losses that may be noise, each group costliest first."""
    losing = [move for move in result.moves if move.loss >= SMALLEST_LOSS and move.better_action is not None]
    return sorted(losing, key=lambda move: (not move.mistake, -move.loss))[:MOST_COSTLY]
