"""BeffaBabbo's options, checked and turned into records."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ludogym.envs.authoring.deck import MAX_CARDS, DeckOption, load_deck
from ludogym.envs.authoring.layout import Layout
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import NO_CARD, NOBODY
from ludogym.envs.beffababbo.cards import CHARACTERS, DEFAULT_DECK, Card, Type, card_name, character_name, parse_card
from ludogym.envs.beffababbo.state import CIRCLE, DECK, MAX_COPIES, MAX_ROUNDS, Kit, Phase, Sections, State
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import Setup

GIFT_GAMES = (20, 40, 60)
ROUNDS_A_GIFT = 3


def configure(
    num_players: int | None = None,
    characters: Sequence[str] | None = None,
    gifts: int | None = None,
    thief_attack: bool = True,
    first_player: int | str | None = None,
    max_rounds: int | None = None,
    deck: DeckOption = None,
) -> Setup:
    """`gifts` replaces the deck's own count. `first_player` is a seat, or a character's name, a dummy's included."""
    supported = _supported(num_players, characters)
    thief_attack = one_of("thief_attack", thief_attack, (True, False))
    counts = _counts(deck, gifts)
    cards = _kinds(counts)
    counts = {card.name: counts[card.name] for card in cards if card.name in counts}
    if max_rounds is None:
        max_rounds = ROUNDS_A_GIFT * counts["gift"]
    max_rounds = whole_number("max_rounds", max_rounds, 1, MAX_ROUNDS)
    if isinstance(first_player, str):
        first_player = CHARACTERS[_character("first_player", first_player)]
    elif first_player is not None:
        first_player = CHARACTERS[supported[whole_number("first_player", first_player, 0, len(supported) - 1)]]

    blank = State.zeros()
    state = named(blank)
    state.seat[:] = [supported.index(character) if character in supported else NOBODY for character in range(CIRCLE)]
    state.first_player = NOBODY if first_player is None else CHARACTERS.index(first_player)
    state.thief_attack = thief_attack
    state.gifts = counts["gift"]
    state.max_rounds = max_rounds
    state.phase = Phase.START
    state.acting = NO_CARD
    state.parcel[:] = NO_CARD
    state.cards[DECK, : len(cards)] = [counts.get(card.name, 0) for card in cards]
    state.num_cards[DECK] = sum(counts.values())
    return Setup(
        game="beffababbo",
        options={
            "num_players": len(supported),
            "characters": [CHARACTERS[character] for character in supported],
            "gifts": counts["gift"],
            "thief_attack": thief_attack,
            "first_player": first_player,
            "max_rounds": max_rounds,
            "deck": counts,
        },
        record=State,
        blank=blank,
        kit=_make_kit(cards),
        layout=Layout(Sections, kinds=len(cards)),
        kinds=tuple(card.name for card in cards),
        actions=(*map(_action_name, cards), *(_relative("character", places) for places in range(CIRCLE)), "pass"),
        sides=CHARACTERS,
        seat_sides=supported,
        traits=np.array([_traits(card) for card in cards], np.float32),
    )


def _character(option: str, name: object) -> int:
    return CHARACTERS.index(one_of(option, character_name(name) if isinstance(name, str) else name, CHARACTERS))


def _supported(num_players: int | None, characters: Sequence[str] | None) -> list[int]:
    """The character of each seat."""
    if num_players is not None:
        num_players = whole_number("num_players", num_players, 1, CIRCLE)
    if characters is None:
        return list(range(num_players or CIRCLE))
    if not isinstance(characters, list | tuple) or not 1 <= len(characters) <= CIRCLE:
        raise LudogymError(
            f"characters must list 1 to 4 of {', '.join(CHARACTERS)}, not {shown(characters)}", subject="characters"
        )
    supported = [_character("characters", name) for name in characters]
    if num_players not in (None, len(supported)):
        raise LudogymError(
            f"characters names {len(supported)} for {num_players} players; give one name a seat", subject="characters"
        )
    places = [(character - supported[0]) % CIRCLE for character in supported]
    if places != sorted(set(places)):
        raise LudogymError(
            f"characters must differ and follow the circle {', '.join(CHARACTERS)}: {shown(characters)}",
            subject="characters",
        )
    return supported


def _counts(deck: DeckOption, gifts: int | None) -> dict[str, int]:
    counts = load_deck(deck, DEFAULT_DECK, card_name)
    if gifts is not None:
        counts["gift"] = one_of("gifts", gifts, sorted({*GIFT_GAMES, counts.get("gift", GIFT_GAMES[0])}))
    if "gift" not in counts:
        raise LudogymError("nobody can win with this deck: it has no gift", subject="deck")
    for name, count in counts.items():
        if count > MAX_COPIES:
            raise LudogymError(f"the deck has {count} copies of '{name}'; the limit is {MAX_COPIES}", subject="deck")
    if not CIRCLE <= sum(counts.values()) <= MAX_CARDS:
        raise LudogymError(
            f"the deck has {sum(counts.values())} cards; it must have {CIRCLE} to {MAX_CARDS}", subject="deck"
        )
    return counts


def _kinds(counts: dict[str, int]) -> list[Card]:
    """The deck's kinds, with each thief there for all four characters, so that every seat has the same actions."""
    cards = {*map(parse_card, counts), Card(Type.EXPERT), Card(Type.POLICE)}
    thieves = {replace(card, owner=owner) for card in cards if card.type == Type.THIEF for owner in range(CIRCLE)}
    return sorted(cards | thieves)


def _make_kit(cards: list[Card]) -> Array:
    kits = Kit.zeros()
    kit = named(kits)
    kinds = len(cards)
    kit.first_courier = sum(card.type < Type.COURIER for card in cards)
    kit.first_thief = sum(card.type < Type.THIEF for card in cards)
    kit.type[:kinds], kit.value[:kinds], kit.owner[:kinds] = np.array([(c.type, c.value, c.owner) for c in cards]).T
    for viewer in range(CIRCLE):
        kit.seen_as[viewer, :kinds] = [
            kind + ((card.owner - viewer) % CIRCLE - card.owner if card.type == Type.THIEF else 0)
            for kind, card in enumerate(cards)
        ]
    return kits


def _relative(noun: str, places: int) -> str:
    return f"{noun} +{places}" if places else f"own {noun}"


def _action_name(card: Card) -> str:
    return f"thief {card.value} of {_relative('character', card.owner)}" if card.type == Type.THIEF else card.name


def _traits(card: Card) -> list[float]:
    """The type, the value under its type, and a thief's character."""
    types = [card.type == type for type in Type]
    values = [card.value / 2 * (card.type == type) for type in Type if type >= Type.BOMB]
    return [*types, *values, *(card.type == Type.THIEF and card.owner == owner for owner in range(CIRCLE))]
