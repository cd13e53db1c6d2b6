"""The faults in a game's own rules that the engine notices in play, and how compiled code reports them.

Without these checks such a game would hang, or write outside an array. numba can raise only constant messages, so each
game gets its own copies of the reporting rules, with its name in them.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.native import warn
from ludogym.envs.authoring.compiler import Bindings, rule
from ludogym.envs.authoring.table import WORD, Kit, Status, Table, fill, finish
from ludogym.envs.errors import GameError

# One call of compiled code gives up after this many calls of `proceed`, or this many decisions, in one game.
MAX_STEPS = 20_000_000


@rule
def all_sides(state: Table) -> int:
    """One bit for each side, as in `state.winners`."""
    return (1 << state.num_sides) - 1


def _raising(message: str) -> Callable[[Table], None]:
    @rule
    def report(state: Table) -> None:
        # The caller may catch the error and go on, so leave a finished game, which is safe to look at.
        state.player = 0
        fill(state.legal, 0)
        finish(state, all_sides(state))
        raise GameError(message)

    return report


def _warning(message: str) -> Callable[[Table], None]:
    @rule
    def report(state: Table) -> None:
        state.winners = all_sides(state)
        warn(message)

    return report


def _reports(game: str) -> tuple[Callable[[Table], None], ...]:
    def message(fault: str) -> str:
        return f"the rules of {game} {fault}. To find a seed and moves that show it, run: ludogym check {game}"

    return (
        _raising(message(f"did not end the game in {MAX_STEPS:,} steps: `proceed` must come to `ask` or `finish`")),
        _raising(message("asked a seat that is not at the table: `ask` takes a seat from 0 to num_players - 1")),
        _raising(message("left the seat that is asked with no legal move: `legal` must `allow` an action")),
        _raising(message("allowed an action that the game lacks: `allow` takes an index into the setup's actions")),
        _warning(message("called `finish` with no winner, so all sides share that game's win")),
    )


# Rules call these as they would call stubs, and `fault_bindings` replaces them.
no_end, no_such_seat, no_legal_move, no_such_action, no_winner = _UNNAMED = _reports("GAME")


@cache
def fault_bindings(game: str) -> Bindings:
    """The reporting rules for one game."""
    return dict(zip(_UNNAMED, _reports(game), strict=True))


@rule
def count_step(state: Table, steps: int) -> int:
    """Return `steps + 1`, for a loop that would otherwise never stop in a game that never ends."""
    if steps >= MAX_STEPS:
        no_end(state)
    return steps + 1


@rule
def check_seat(state: Table) -> None:
    """Call it before any rule indexes an array by `state.player`."""
    if np.uint64(state.player) >= np.uint64(state.num_players) and state.status == Status.ASKING:
        no_such_seat(state)


@rule
def check_outcome(state: Table, kit: Kit) -> None:
    """Check the legal actions of a game that asks a seat, or the winners of one that is over."""
    if state.status == Status.ASKING:
        low: Any = np.uint64(state.legal[0])
        high: Any = np.uint64(state.legal[1])
        last = np.uint64(kit.pass_action & (WORD - 1))
        beyond = (high | low >> last >> np.uint64(1)) if kit.pass_action < WORD else high >> last >> np.uint64(1)
        if beyond:
            no_such_action(state)
        if not low | high:
            no_legal_move(state)
    elif state.status == Status.OVER:
        state.winners &= all_sides(state)
        if not state.winners:
            no_winner(state)
