"""`review`: `analyse` applied to every decision of a finished game, to find what each move cost its player."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ludogym.arena._analysis.analyse import estimates, judged, load_analyst
from ludogym.arena._records.records import GameRecord
from ludogym.arena._stats.text import percent, table
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import MAX_SEED, LudogymError, check_function, shown, whole_number
from ludogym.envs.game import Game
from ludogym.policies._forms import bot_name
from ludogym.policies._provenance import provenance
from ludogym.policies._search.rollouts import roll_out

# A move is a mistake only if the best move beats it by this many standard errors. That is more than the usual 2,
# because the best of several estimates tends to be too high.
NOISE = 3.0
LEAST_MISTAKE = 0.01  # A smaller loss is never a mistake: a network's values are not that exact.


@dataclass(frozen=True)
class ReviewedMove:
    """One decision of a reviewed game.

    Attributes:
        number: Its place among the game's decisions, from 1.
        seat: Who made it.
        action: The move made.
        text: That move in words.
        win_chance: The seat's chance of winning with the best move.
        loss: What the move made gives away, never below 0: in chance of winning, or in payoff if the game has its own.
        mistake: Whether that loss is beyond the noise of its own estimate.
        better_action: The best move, or None if it was the one made.
        better_text: That move in words, or None.
        forced: Whether there was no other move.
        payoff: The seat's expected payoff with the best move, in a game that has its own; else None.
        signed_loss: That loss before it is clipped at 0. Noise can make it negative, so this is the one to average.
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
    signed_loss: float = 0.0


@dataclass(frozen=True)
class SeatSummary:
    """How one seat played in a reviewed game.

    Attributes:
        seat: Its number.
        name: Who sat there.
        choices: Its decisions that had more than one legal move.
        mistakes: How many of them were mistakes.
        mean_loss: The mean `signed_loss` of those choices. Noise can make it negative for a strong player.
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
        provenance: The library's version, the seed, the game's options, and the hashes of the reviewing bot's files.
    """

    moves: list[ReviewedMove]
    seats: list[SeatSummary]
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The review in plain JSON types."""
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
        record: One game from the list that `read_records` gives.
        bot: The bot that plays on after each move, as in `analyse`.
        seed: Decides the deals of the hidden cards.
        seats: Whose decisions to judge; by default everyone's.
        progress: Called with `(done, total)` after each decision.

    Returns:
        A `Review`.
    """
    if not isinstance(record, GameRecord):
        raise LudogymError(
            f"record must be one GameRecord, such as read_records(FILE)[0], not {shown(record)}", subject="record"
        )
    seed = whole_number("seed", seed, 0, MAX_SEED)
    chosen = _chosen_seats(seats, record.setup.num_players)
    check_function("progress", progress)
    policy = load_analyst(bot, record.setup)
    decisions = [
        (number, game, action)
        for number, (game, action) in enumerate(record.decisions(), 1)
        if game.current_player in chosen
    ]
    moves: list[ReviewedMove] = []
    for number, game, action in decisions:
        earlier = sum(move.seat == game.current_player for move in moves)
        moves.append(_judge(policy, number, game, action, decision_seed(seed, earlier)))
        if progress:
            progress(len(moves), len(decisions))
    summaries = [_summary(seat, record.bots[seat], moves) for seat in chosen]
    return Review(moves, summaries, provenance(record.setup, seed, [bot], [bot_name(bot, policy)]))


def decision_seed(seed: int, earlier: int) -> int:
    """The seed with which `analyse` repeats a review's deals, for a seat that has made `earlier` decisions before.

    Only that seat's decisions count, so that a hint cannot give away whether another seat was asked something.
    """
    return int(spread_seeds(seed, 1, earlier)[0])


def _chosen_seats(seats: Any, num_players: int) -> list[int]:
    if seats is None:
        return list(range(num_players))
    if not isinstance(seats, Iterable) or isinstance(seats, str):
        raise LudogymError(f"seats must be a list of seats, such as [0], not {shown(seats)}", subject="seats")
    return sorted({whole_number("seats", seat, 0, num_players - 1) for seat in seats})


def _judge(policy: Any, number: int, game: Game, action: int, seed: int) -> ReviewedMove:
    rollouts = roll_out(policy, game, seed)
    best = estimates(game, rollouts)[0]
    actions = game.legal_actions()
    results = judged(rollouts)
    gains = results - results[:, [actions.index(action)]]  # Of each move over the one made, deal by deal.
    signed_loss = _cross_validated_gain(gains)
    loss = 0.0 if best.action == action else max(signed_loss, 0.0)
    best_gains = gains[:, actions.index(best.action)]
    beyond_noise = best_gains.mean() > NOISE * best_gains.std(ddof=1) / np.sqrt(len(best_gains))
    return ReviewedMove(
        number=number,
        seat=game.current_player or 0,
        action=action,
        text=game.describe(action),
        win_chance=best.win_chance,
        loss=loss,
        mistake=bool(beyond_noise and loss > LEAST_MISTAKE),
        better_action=best.action if loss else None,
        better_text=best.text if loss else None,
        forced=len(actions) == 1,
        payoff=best.payoff,
        signed_loss=signed_loss,
    )


def _cross_validated_gain(gains: Array) -> float:
    """What the best move gains: picked on one half of the deals and measured on the other, both ways round.

    This is van Hasselt's double estimator. The largest of several noisy means would overstate the gain.
    """
    first, second = (half.mean(0) for half in np.array_split(gains, 2))
    return float(first[second.argmax()] + second[first.argmax()]) / 2


def _summary(seat: int, name: str, moves: list[ReviewedMove]) -> SeatSummary:
    choices = [move for move in moves if move.seat == seat and not move.forced]
    mean_loss = float(np.mean([move.signed_loss for move in choices] or [0]))
    return SeatSummary(seat, name, len(choices), sum(move.mistake for move in choices), mean_loss)
