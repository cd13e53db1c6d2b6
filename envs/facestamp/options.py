"""FaceStamp's options, checked and turned into records."""

import numpy as np

from ludogym.envs.authoring.deck import DeckOption, load_deck
from ludogym.envs.authoring.layout import Layout
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import MAX_SEATS, NO_CARD, NOBODY
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.facestamp.cards import DEFAULT_DECK, FEATURES, Card, Type, card_name, colours_of, parse_card
from ludogym.envs.facestamp.state import (
    HAND,
    MAX_COPIES,
    MAX_KINDS,
    MAX_TURNS,
    NUM_FEATURES,
    Kit,
    Phase,
    Sections,
    State,
)
from ludogym.envs.setup import Setup


def configure(
    num_players: int = 2, first_player: int | None = None, max_turns: int = 1000, deck: DeckOption = None
) -> Setup:
    num_players = whole_number("num_players", num_players, 2, MAX_SEATS)
    if first_player is not None:
        first_player = whole_number("first_player", first_player, 0, num_players - 1)
    max_turns = whole_number("max_turns", max_turns, 1, MAX_TURNS)
    counts = load_deck(deck, DEFAULT_DECK, card_name)
    cards = sorted(map(parse_card, counts))
    counts = {card.name: counts[card.name] for card in cards}
    _check_deck(cards, counts, num_players)
    kit = _make_kit(cards, list(counts.values()))

    blank = State.zeros()
    state = named(blank)
    state.first_player = NOBODY if first_player is None else first_player
    state.max_turns = max_turns
    state.phase = Phase.START
    state.pile_size = sum(counts.values())
    state.pile[: state.pile_size] = np.repeat(range(len(cards)), list(counts.values()))
    state.hand[:] = NO_CARD
    return Setup(
        game="facestamp",
        options={"num_players": num_players, "first_player": first_player, "max_turns": max_turns, "deck": counts},
        record=State,
        blank=blank,
        kit=kit,
        layout=Layout(Sections, kinds=len(cards), marks=int(named(kit).num_marks)),
        kinds=tuple(counts),
        actions=(*counts, *FEATURES, "own face", *(f"face +{places}" for places in range(1, MAX_SEATS)), "pass"),
        sides=tuple(f"Player {seat}" for seat in range(num_players)),
        seat_sides=range(num_players),
        traits=_traits(named(kit), len(cards)),
    )


def _check_deck(cards: list[Card], counts: dict[str, int], num_players: int) -> None:
    if len(cards) > MAX_KINDS:
        raise LudogymError(f"the deck has {len(cards)} kinds of card; the limit is {MAX_KINDS}", subject="deck")
    for name, count in counts.items():
        if count > MAX_COPIES:
            raise LudogymError(f"the deck has {count} copies of '{name}'; the limit is {MAX_COPIES}", subject="deck")
    needed = HAND * num_players + 2  # The hands, a top card, and one to turn when all have passed.
    if sum(counts.values()) < needed:
        raise LudogymError(
            f"the deck has {sum(counts.values())} cards; {num_players} players need at least {needed}", subject="deck"
        )
    if not colours_of(cards):
        raise LudogymError("the deck has only jokers; it needs at least one card with a colour", subject="deck")
    for wink in (card for card in cards if card.type == Type.WINK):
        if sum(counts[card.name] for card in cards if card.type == Type.JOKER or wink.colour in colours_of([card])) > 1:
            return  # It can be played on another card, and then stamps anything.
    for feature, name in enumerate(FEATURES):
        showing = [
            sum(counts[card.name] for card in cards if (feature, colour) in card.marks or card.feature == feature)
            for colour in colours_of(cards)
        ]
        if max(showing) < 2:
            raise LudogymError(
                f"nobody can win with this deck: no wink can be played, and no two cards show the same {name}",
                subject="deck",
            )


def _make_kit(cards: list[Card], copies: list[int]) -> Array:
    kits = Kit.zeros()
    colours = colours_of(cards)
    marks = []
    features = []
    shown = []
    for card in cards:
        pairs = [(card.feature, colour) for colour in colours] if card.type == Type.JOKER else card.marks
        marks.append(sum(1 << (NUM_FEATURES * colours.index(colour) + feature) for feature, colour in pairs))
        features.append(sum({1 << feature for feature, _ in pairs}))
        shown.append(sum({1 << colours.index(colour) for _, colour in pairs or [(0, card.colour)]}))
    kits["num_marks"] = NUM_FEATURES * len(colours)
    types = [card.type for card in cards]
    for name, values in {
        "marks": marks,
        "features": features,
        "colours": shown,
        "type": types,
        "copies": copies,
    }.items():
        kits[name][0, : len(cards)] = values
    return kits


def _traits(kit: Kit, kinds: int) -> Array:
    """Each kind's marks, features, colours and type."""
    groups = [
        (kit.marks, kit.num_marks),
        (kit.features, NUM_FEATURES),
        (kit.colours, kit.num_marks // NUM_FEATURES),
        (1 << kit.type, len(Type)),
    ]
    return np.hstack([(bits[:kinds, None] >> np.arange(width)) & 1 for bits, width in groups]).astype(np.float32)
