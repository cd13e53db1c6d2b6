"""What a BeffaBabbo seat sees of each event."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, NOBODY, UNKNOWN
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.state import CIRCLE, SHOWN, Event, Kit, State

# One bit for each type of event.
FACE_DOWN = sum(1 << event for event in (Event.DEALT, Event.PLACED, Event.BOMBED, Event.FETCHED))
NOWHERE = sum(1 << event for event in (Event.ROUND, Event.DEALT, Event.PLAYED, Event.CLEARED))


@rule
def sees_card(state: State, character: int) -> bool:
    """Whether the character sees the event's card. One that moves face down is known where it came from."""
    return not (FACE_DOWN >> state.event) & 1 or state.event_who == character or state.event_who == SHOWN


@rule
def witness(state: State, kit: Kit, seat: int) -> tuple[int, int, int, int, int]:
    me, who, card = state.side[seat], state.event_who, state.event_card
    return (
        state.event,
        after(who, -me) if 0 <= who < CIRCLE else who,
        kit.seen_as[me, card] if card != NO_CARD and sees_card(state, me) else UNKNOWN,
        NOBODY if (NOWHERE >> state.event) & 1 else after(state.event_where, -me),
        state.event_detail,
    )
