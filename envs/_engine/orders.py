"""Carries out an order: what a batch tells one of its games to do in a step. It is an action, STAY or DEAL_NEXT.

Each rule here takes the batch's event log, or None if it keeps no events. numba compiles the two cases separately, so
the one without events pays nothing for them.
"""

from typing import Any

from ludogym.envs._engine.engine import NO_ACTION, clear_table, forfeit, step
from ludogym.envs._engine.rings import clear_events, move_and_log
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import Kit, Status, Table, is_allowed

STAY = -1  # Play no action. A game that had paused for a full ring of events goes on.
DEAL_NEXT = -2


@rule
def move(state: Table, kit: Kit, action: int, log: Any, row: int) -> bool:
    """Play a legal action or NO_ACTION, and let the game go on. Returns False if it paused for a full ring."""
    if log is None:
        step(state, kit, action)
        return True
    return move_and_log(state, kit, action, log, row)


@rule
def obey(states: Array, kit: Kit, blanks: Array, row: int, order: int, seed: int, log: Any) -> bool:
    """Carry out an order, and return False if the game paused. A deal takes `seed`, and an illegal action forfeits."""
    state = states[row]
    if is_allowed(state, order):
        return move(state, kit, order, log, row)
    if order == DEAL_NEXT:
        clear_table(states, blanks, row, seed)
        if log is not None:
            clear_events(log, row)
    elif state.status != Status.PROCEEDING:
        if order != STAY and state.status == Status.ASKING:
            forfeit(state)
        return True
    return move(state, kit, NO_ACTION, log, row)
