"""A finished game, with each decision judged by what its seat could know."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ludogym.arena._analysis.analyse import estimates, judged, load_analyst, standard_error
from ludogym.arena._records.records import GameRecord
from ludogym.arena._stats.text import percent, table
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import MAX_SEED, whole_number
from ludogym.envs.game import Game
from ludogym.policies._search.rollouts import roll_out

NOISE = 3.0  # Standard errors. Over the usual 2, since the best of several estimates tends to be too high.
LEAST_MISTAKE = 0.01  # A network's values are not that exact, however many deals agree.


@dataclass(frozen=True)
class ReviewedMove:
    """One decision of a reviewed game.

    Attributes:
        number: Its place among the game's decisions, from 1.
        seat: Who made it.
        action: The move made.
        text: That move in words.
        win_chance: The seat's chance of winning with the best move.
        loss: What the move made gives away: in chance of winning, or in payoff if the game has its own.
        mistake: Whether that loss is beyond the noise of its own estimate.
        better_action: The best move, or None if it was the one made.
        better_text: That move in words, or None.
        forced: Whether there was no other move.
        payoff: The seat's expected payoff with the best move, in a game that has its own; else None.
    """

    number: int
    seat: int
    action: int
    text: str
    win_chance: float
    loss: float
    mistake: bool
    better_action: int | None
    better_text: str | None
    forced: bool = False
    payoff: float | None = None


@dataclass(frozen=True)
class SeatSummary:
    """How one seat played in a reviewed game.

    Attributes:
        seat: Its number.
        name: Who sat there.
        choices: Its decisions that had more than one legal move.
        mistakes: How many of them were mistakes.
        mean_loss: The mean loss over those choices.
    """

    seat: int
    name: str
    choices: int
    mistakes: int
    mean_loss: float


@dataclass(frozen=True)
class Review:
    """A reviewed game. `str()` gives it as text.

    Attributes:
        moves: A `ReviewedMove` for each decision, in order.
        seats: A `SeatSummary` for each seat that was reviewed.
    """

    moves: list[ReviewedMove]
    seats: list[SeatSummary]

    def to_dict(self) -> dict[str, Any]:
        """The same, in JSON's types."""
        return asdict(self)

    def __str__(self) -> str:
        by_payoff = any(move.payoff is not None for move in self.moves)
        amount = "{:.2f}".format if by_payoff else percent
        moves = [["Move", "Seat", "Played", "Better", "Payoff" if by_payoff else "Chance", "Loss", ""]] + [
            [
                *(str(move.number), str(move.seat), move.text, move.better_text or ""),
                amount(move.win_chance if move.payoff is None else move.payoff),
                "forced" if move.forced else amount(move.loss),
                "mistake" if move.mistake else "",
            ]
            for move in self.moves
        ]
        seats = [["Seat", "Player", "Choices", "Mistakes", "Mean loss"]] + [
            [str(each.seat), each.name, str(each.choices), str(each.mistakes), amount(each.mean_loss)]
            for each in self.seats
        ]
        return f"{table(moves, left=4)}\n\n{table(seats, left=2)}"


def review(
    record: GameRecord,
    bot: Any = "master",
    seed: int = 0,
    seats: Iterable[int] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Analyse every decision of a recorded game.

    Args:
        record: The game, as `read_records` gives it.
        bot: Who plays the continuations, as in `analyse`.
        seed: Decides the imagined deals.
        seats: Whose decisions to judge; by default everyone's.
        progress: Called with `(done, total)` after each decision.

    Returns:
        A `Review`.
    """
    setup, seed, decisions = record.setup, whole_number("seed", seed, 0, MAX_SEED), record.decisions()
    everyone, policy, moves = range(setup.num_players), load_analyst(bot, setup), []
    chosen = everyone if seats is None else sorted({whole_number("seat", seat, 0, everyone[-1]) for seat in seats})
    numbers = [number for number, (game, _) in enumerate(decisions, 1) if game.current_player in chosen]
    for done, number in enumerate(numbers, 1):
        moves.append(_judge(policy, number, *decisions[number - 1], int(spread_seeds(seed, 1, number)[0])))
        if progress:
            progress(done, len(numbers))
    return Review(moves, [_summary(seat, record.bots[seat], moves) for seat in chosen])


def _judge(policy: Any, number: int, game: Game, action: int, seed: int) -> ReviewedMove:
    rollouts, actions = roll_out(policy, game, seed), game.legal_actions()
    best, results = estimates(game, rollouts)[0], judged(rollouts)
    losses = results[:, actions.index(best.action)] - results[:, actions.index(action)]  # Deal by deal.
    loss = max(float(losses.mean()), 0.0)
    return ReviewedMove(
        number=number,
        seat=game.current_player or 0,
        action=action,
        text=game.describe(action),
        win_chance=best.win_chance,
        loss=loss,
        mistake=loss > max(NOISE * float(standard_error(losses)), LEAST_MISTAKE),
        better_action=best.action if loss else None,
        better_text=best.text if loss else None,
        forced=len(actions) == 1,
        payoff=best.payoff,
    )


def _summary(seat: int, name: str, moves: list[ReviewedMove]) -> SeatSummary:
    choices = [move for move in moves if move.seat == seat and not move.forced]
    mean_loss = float(np.mean([move.loss for move in choices] or [0]))
    return SeatSummary(seat, name, len(choices), sum(move.mistake for move in choices), mean_loss)
