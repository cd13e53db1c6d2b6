"""FaceStamp in words: its moves, its events, and the table as a seat sees it."""

from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.authoring.words import chosen, count_of, listing
from ludogym.envs.facestamp.cards import FEATURES
from ludogym.envs.facestamp.state import FULL_FACE, NUM_FEATURES, Event, Phase, State
from ludogym.envs.setup import Setup

_ONE = ("an eye", "an ear", "a nose", "a mouth")


def describe(setup: Setup, state: State, action: int) -> str:
    kinds = len(setup.kinds)
    if action < kinds:
        return f"play {setup.kinds[action]}"
    if action < kinds + NUM_FEATURES:
        return f"wink: stamp {_ONE[action - kinds]}"
    if action == setup.num_actions - 1:
        return "decline the wink" if state.phase == Phase.WINK else "pass"
    places = action - kinds - NUM_FEATURES
    if places >= setup.num_players:
        return f"put spots on the empty seat +{places}"
    return f"put spots on {setup.sides[(state.player + places) % setup.num_players]}"


def narrate(setup: Setup, state: State, viewer: int | None) -> str:
    who = setup.sides[state.event_who]
    card = setup.kinds[state.event_card]
    private = card if viewer in (None, state.event_who) else "a card"
    match state.event:
        case Event.STARTED:
            return f"{who} goes first."
        case Event.DEALT:
            return f"{who} is dealt {private}."
        case Event.TURNED_UP:
            return f"A new top card is turned: {card}."
        case Event.PLAYED:
            stamped = chosen(_ONE, state.event_detail)
            return f"{who} plays {card}" + (f" and stamps {listing(stamped)}." if stamped else ".")
        case Event.PASSED:
            return f"{who} has no card that fits, and passes."
        case Event.WINKED:
            return f"{who} winks: {_ONE[state.event_where]} for {listing(chosen(setup.sides, state.event_detail))}."
        case Event.DECLINED:
            return f"{who} does not use the wink."
        case Event.SPOTTED:
            target = "their own face" if state.event_where == state.event_who else setup.sides[state.event_where]
            return f"{who} puts spots on {target}."
        case Event.DREW:
            return f"{who} draws {private}."
        case Event.RESHUFFLED:
            return "The centre pile is shuffled into a new draw pile."
    return ""


def text(setup: Setup, state: State, viewer: int | None) -> str:
    top = setup.kinds[state.top] if state.centre.any() else "none yet"
    lines = [
        f"FaceStamp, {count_of(state.turns, 'turn')} played of at most {state.max_turns}",
        f"Top card: {top}   Draw pile: {state.pile_size}   Centre pile: {state.centre.sum()}",
    ]
    for seat, name in enumerate(setup.sides):
        face = "  ".join(f"{FEATURES[at]} {state.face[seat, at]}/{full}" for at, full in enumerate(FULL_FACE))
        lines.append(f"{'>' if seat == state.player else ' '} {name}  {face}  spots {state.spots[seat]}")
        if viewer in (None, seat):
            hand = sorted(card for card in state.hand[seat] if card != NO_CARD)
            lines.append(f"    hand: {', '.join(setup.kinds[card] for card in hand)}")
    return "\n".join(lines)
