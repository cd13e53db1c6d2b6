"""BeffaBabbo in words."""

from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import NO_CARD, NOBODY
from ludogym.envs.authoring.words import count_of
from ludogym.envs.beffababbo.cards import CHARACTERS, Type
from ludogym.envs.beffababbo.piles import after, knows_card, pile_size
from ludogym.envs.beffababbo.rules import can_fetch_from, current_column, defence_against
from ludogym.envs.beffababbo.state import (
    CIRCLE,
    DECK,
    EXPERT,
    GIFT,
    OPEN,
    POLICE,
    ROWS,
    SAFE,
    SHOWN,
    Event,
    Kit,
    Phase,
    State,
)
from ludogym.envs.setup import Setup

ZONES = ("Open zone", "Safe zone")


def knows(state: State, viewer: int | None, origin: int) -> bool:
    """Whether a viewer knows a card that came from this holder."""
    return viewer is None or knows_card(state.side[viewer], origin)


def describe(setup: Setup, state: State, action: int) -> str:
    me = int(state.side[state.player])
    kinds = len(setup.kinds)
    phase = state.phase
    column = CHARACTERS[current_column(state)]
    if action < kinds:
        card = setup.kinds[named(setup.kit).seen_as[after(0, -me), action]]
        wording = {
            Phase.PLACE: f"place {card} under {column}",
            Phase.ATTACK: f"attack with {card}",
            Phase.DEFEND_OPEN: f"lay {card} in the Open zone",
            Phase.DEFEND_SAFE: f"lay {card} in the Safe zone",
            Phase.REDIRECT: f"redirect with {card}",
        }
        return wording.get(Phase(phase), f"play {card}")
    if action == setup.num_actions - 1:
        wording = {
            Phase.PLACE: f"place nothing under {column}",
            Phase.ATTACK: "do not attack",
            Phase.DEFEND_OPEN: "turn the parcel",
            Phase.DEFEND_SAFE: "turn the parcel",
            Phase.REDIRECT: "keep the parcels",
        }
        return wording.get(Phase(phase), "pass")
    name = CHARACTERS[after(me, action - kinds)]
    wording = {
        Phase.ATTACK_TARGET: f"send the thief to {name}",
        Phase.FETCH: "fetch from the deck" if action == kinds else f"fetch from {name}'s hand",
        Phase.REDIRECT_TARGET: f"send the parcels to {name}",
    }
    return wording.get(Phase(phase), f"choose {name}")


def narrate(setup: Setup, state: State, viewer: int | None) -> str:
    origin = state.event_who
    card = setup.kinds[state.event_card]
    where = CHARACTERS[state.event_where]
    who = CHARACTERS[origin % CIRCLE]
    known = knows(state, viewer, origin)
    kit = named(setup.kit)
    zone = f"{where}'s {ZONES[state.event_detail % len(ZONES)]}"
    source = "the deck" if origin == DECK else f"{who}'s hand"
    match state.event:
        case Event.ROUND:
            return f"Round {state.round_number}: {who} goes first."
        case Event.DEALT:
            return f"{who} is dealt {card if known else 'a card'}."
        case Event.PLACED:
            return f"{who} places {card if known else 'a parcel'} under {where}."
        case Event.LEFT_EMPTY:
            return f"{who} places nothing under {where}."
        case Event.PLAYED:
            return f"{who} plays {card}."
        case Event.ATTACKED:
            return f"{who} sends {card} into {where}'s Open zone."
        case Event.DEFENDED:
            return f"{who} lays {card} in the {ZONES[state.event_detail]}."
        case Event.TURNED if state.event_detail == ROWS:
            return f"{where} turns the courier's parcel from {source}: {card}.{_effect(state, kit, SAFE)}"
        case Event.TURNED:
            whose = "their own" if origin == state.event_where else f"{who}'s"
            return f"{where} turns {whose} parcel: {card}.{_effect(state, kit, OPEN)}"
        case Event.BLOCKED:
            return (
                f"{'An expert stops' if kit.type[state.event_card] == Type.BOMB else 'Police stop'} {card} in {zone}."
            )
        case Event.BOMBED if origin == SHOWN:
            return f"The bomb blows away a gift that {where} had won."
        case Event.BOMBED if known and state.event_card == GIFT and state.event_detail == SAFE:
            return f"The bomb blows away an unopened parcel with a gift in {zone}."
        case Event.BOMBED:
            return f"The bomb blows away {card if known else 'a parcel'} in {zone}."
        case Event.STOLEN if state.event_card == GIFT:
            # After a plain step the thief may have been set aside, and the state no longer says whose it was.
            owner = "its character" if state.acting == NO_CARD else CHARACTERS[kit.owner[state.acting]]
            if origin == SHOWN:
                return f"The thief takes a gift that {where} had won, and keeps it for {owner}."
            parcel = "an unopened parcel in " if state.event_detail == SAFE else ""
            return f"The thief takes a gift from {parcel}{zone} for {owner}."
        case Event.STOLEN:
            return f"The thief finds {card} in {zone}, and sets it aside."
        case Event.RESHUFFLED:
            shuffle = "The set-aside cards are shuffled into the deck. " if state.event_detail else ""
            errand = "sets out" if _can_fetch(state) else "finds nothing to fetch"
            return f"{shuffle}The courier {errand} for {where}."
        case Event.FETCHED:
            short = state.remaining and not _can_fetch(state)
            ending = ", and finds nothing more." if short else "."
            return f"The courier brings {where} {card if known else 'a parcel'} from {source}{ending}"
        case Event.REDIRECTED:
            return f"{who} redirects the parcels to {where}."
        case Event.CLEARED:
            return f"Round {state.round_number} ends. Gifts: {', '.join(map('{} {}'.format, CHARACTERS, state.won))}."
    return ""


def _effect(state: State, kit: Kit, zone: int) -> str:
    """What a card just turned does, where no later event will say it."""
    card = state.event_card
    character = state.event_where
    name = CHARACTERS[character]
    if card == GIFT:
        return f" {name} wins it."
    if card in (EXPERT, POLICE):
        return f" It stands guard against {'bombs' if card == EXPERT else 'thieves'} in {name}'s {ZONES[zone]}."
    if kit.type[card] == Type.COURIER or state.defences[zone, character, defence_against(kit, card) - EXPERT]:
        return ""
    return "" if pile_size(state, zone, character) else f" It finds nothing in {name}'s {ZONES[zone]}."


def _can_fetch(state: State) -> bool:
    return any(can_fetch_from(state, character) for character in range(CIRCLE))


def text(setup: Setup, state: State, viewer: int | None) -> str:
    def face(card: int, origin: int) -> str:
        return "-" if card == NO_CARD else setup.kinds[card] if knows(state, viewer, origin) else "?"

    def cards(copies: Array) -> str:
        return ", ".join(name for name, count in zip(setup.kinds, copies, strict=False) for _ in range(count)) or "none"

    def line(label: str, cells: list[str]) -> str:
        return f"{label:<15}" + "".join(f"{cell:<19}" for cell in cells).rstrip()

    def defences(zone: int) -> list[str]:
        return [
            " ".join([count_of(experts, "expert")] * bool(experts) + [f"{police} police"] * bool(police)) or "-"
            for experts, police in state.defences[zone]
        ]

    circle = range(CIRCLE)
    column = current_column(state)
    lines = [
        f"BeffaBabbo, round {state.round_number} of at most {state.max_rounds}: "
        f"{state.won.sum()} of {state.gifts} gifts won",
        f"Deck: {state.num_cards[DECK]}   Set aside: {state.aside_size.sum()}   First: {CHARACTERS[state.first]}",
        line("", [("> " if at == column else "") + CHARACTERS[at] for at in circle]),
        line("", ["dummy" if seat == NOBODY else f"seat {seat}" for seat in state.seat]),
        line("Hand", [count_of(state.num_cards[at], "card") for at in circle]),
        line("Gifts", [str(state.won[at]) for at in circle]),
        line("Safe defences", defences(SAFE)),
        line("Open defences", defences(OPEN)),
    ]
    for row in range(ROWS):
        origin = after(state.first, row)
        lines.append(line(f"{CHARACTERS[origin]}'s row", [face(state.parcel[at, row], origin) for at in circle]))
    if state.num_waiting:
        parcels = [
            f"{face(state.waiting[at], state.waiting_origin[at])} for {CHARACTERS[state.waiting_zone[at]]}"
            for at in reversed(range(state.num_waiting))
        ]
        lines.append(f"Waiting in Safe zones, next first: {', '.join(parcels)}")
    if state.acting != NO_CARD:
        lines.append(f"At work: {setup.kinds[state.acting]}")
    for seat, character in enumerate(setup.seat_sides):
        if viewer in (None, seat):
            lines.append(f"{CHARACTERS[character]}'s hand: {cards(state.cards[character])}")
    return "\n".join(lines)
