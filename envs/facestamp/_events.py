"""What a FaceStamp seat sees of each event."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NOBODY, UNKNOWN
from ludogym.envs.facestamp.state import Event, Kit, State


@rule
def counted_from(state: State, seat: int, other: int) -> int:
    return NOBODY if other == NOBODY else (other - seat + state.num_players) % state.num_players


@rule
def witness(state: State, kit: Kit, seat: int) -> tuple[int, int, int, int, int]:
    event = state.event
    card = state.event_card + 0
    where = NOBODY
    detail = state.event_detail + 0
    if (event == Event.DEALT or event == Event.DREW) and state.event_who != seat:
        card = UNKNOWN
    elif event == Event.SPOTTED:
        where = counted_from(state, seat, state.event_where)
    elif event == Event.WINKED:
        where = state.event_where
        detail = 0
        for other in range(state.num_players):
            detail |= ((state.event_detail >> other) & 1) << counted_from(state, seat, other)
    return event, counted_from(state, seat, state.event_who), card, where, detail
