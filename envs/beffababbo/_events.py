"""What a BeffaBabbo seat sees of each event."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, NOBODY, UNKNOWN
from ludogym.envs.beffababbo.piles import after, knows_card
from ludogym.envs.beffababbo.state import CIRCLE, Event, Kit, State

# One bit for each type of event.
FACE_DOWN = sum(1 << event for event in (Event.DEALT, Event.PLACED, Event.BOMBED, Event.FETCHED))
NOWHERE = sum(1 << event for event in (Event.ROUND, Event.DEALT, Event.PLAYED, Event.CLEARED))


@rule
def witness(state: State, kit: Kit, seat: int) -> tuple[int, int, int, int, int]:
    me = state.side[seat]
    who = state.event_who
    card = state.event_card
    hidden = (FACE_DOWN >> state.event) & 1 and not knows_card(me, who)
    return (
        state.event,
        after(who, -me) if 0 <= who < CIRCLE else who,
        UNKNOWN if hidden or card == NO_CARD else kit.seen_as[me, card],
        NOBODY if (NOWHERE >> state.event) & 1 else after(state.event_where, -me),
        state.event_detail,
    )
