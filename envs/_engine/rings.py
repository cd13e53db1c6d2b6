"""The compiled side of the event log: a ring buffer for each seat of each game, and the move that writes into it.

A seat's ring holds the events as that seat saw them, with event number `n` at index `n % capacity`. It must keep the
last `keep` events, and all those from the seat's mark on. The mark is the number of events at its last decision.
Compiled code cannot allocate, so a game whose ring is full pauses between two events until Python doubles the rings.
"""

from typing import Any

from ludogym.envs._engine.engine import NO_ACTION, answer, end_move
from ludogym.envs._engine.faults import count_step
from ludogym.envs.authoring.compiler import flattened, rule, shared_rule
from ludogym.envs.authoring.contract import proceed, witness
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_CARD, NO_EVENT, NOBODY, Kit, Status, Table, fill

COLUMNS = 5  # An event's type, who, card, where and detail.

# The rings (games, seats, capacity, COLUMNS), the counts of events and the marks (both games, seats), `keep`, and the
# event type `decided`.
Log = tuple[Array, Array, Array, int, int]


@rule
def _append(log: Log, row: int, seat: int, event: Any) -> bool:
    """Add an event to a seat's ring, and return whether the ring has room for another."""
    rings, counts, marks, keep, _ = log
    count = counts[row, seat]
    capacity = rings.shape[2]
    slot = rings[row, seat, count & (capacity - 1)]
    slot[0], slot[1], slot[2], slot[3], slot[4] = event
    count += 1
    counts[row, seat] = count
    return bool(max(count - marks[row, seat], min(count, keep)) < capacity)


@rule
def _announce(state: Table, kit: Kit, log: Log, row: int) -> bool:
    """Give the state's event to each seat that may see it, and return whether all their rings still have room."""
    has_room = True
    for seat in range(state.num_players):
        event = witness(state, kit, seat)
        if event[0] != NO_EVENT:
            has_room &= _append(log, row, seat, event)
    return has_room


@rule
def clear_events(log: Log, row: int) -> None:
    _, counts, marks, _, _ = log
    fill(counts[row], 0)
    fill(marks[row], 0)


@shared_rule
@flattened
def move_and_log(state: Table, kit: Kit, action: int, log: Log, row: int) -> bool:
    """Like `step`, or with NO_ACTION like `settle`, and log each event. Returns False if a ring has become full.

    Once the game has been resumed as often as it pauses, its state is the same as when no events are kept.
    """
    _, counts, marks, _, decided = log
    acting = action != NO_ACTION
    has_room = True
    steps = 0
    while acting or (has_room and state.status == Status.PROCEEDING):
        steps = count_step(state, steps)
        actor = state.player + 0
        last_event = state.event
        state.event = NO_EVENT
        if acting:
            marks[row, actor] = counts[row, actor]
            answer(state, kit, action)
        else:
            proceed(state, kit)
        if state.event == NO_EVENT:
            state.event = last_event
        else:
            has_room = _announce(state, kit, log, row)
        if acting and counts[row, actor] == marks[row, actor]:  # The game told the seat nothing of its own decision.
            has_room &= _append(log, row, actor, (decided, 0, NO_CARD, NOBODY, action))
        acting = False
    end_move(state, kit)
    return has_room


@rule
def _copy(source: Array, target: Array) -> None:
    for index in range(len(target)):
        target[index] = source[index]


def read_events(rings: Array, counts: Array, rows: Array, seats: Array, lengths: Array, out: Array) -> None:
    """Write each seat's newest events at the end of its row of `out`, after zeros.

    With no `lengths`, it writes as many as fit. Each ring and each row of `out` comes flat, so that the copies compile
    to vector instructions.
    """
    size = rings.shape[2]
    width = out.shape[1]
    last_slot = size // COLUMNS - 1
    for index, row in enumerate(rows):
        ring = rings[row, seats[index]]
        count = counts[row, seats[index]]
        target = out[index]
        wanted = lengths[index] * COLUMNS if len(lengths) else min(count * COLUMNS, width)
        end = (count & last_slot) * COLUMNS
        newer = min(wanted, end)  # The others were written before the ring last wrapped round.
        fill(target[: width - wanted], 0)
        _copy(ring[size - wanted + newer :], target[width - wanted : width - newer])
        _copy(ring[end - newer :], target[width - newer :])


def copy_events(sources: Array, picks: Array, rings: Array, rows: Array, counts: Array) -> None:
    """Copy games' events to rings of another capacity, which must be large enough. `counts` are the sources'."""
    for index, row in enumerate(rows):
        for seat in range(sources.shape[1]):
            source = sources[picks[index], seat]
            count = counts[picks[index], seat]
            ring = rings[row, seat]
            for number in range(max(count - len(source), 0), count):
                for column in range(COLUMNS):
                    ring[number & (len(ring) - 1), column] = source[number & (len(source) - 1), column]
