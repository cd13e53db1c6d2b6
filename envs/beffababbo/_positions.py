"""Building a BeffaBabbo position from named cards. It lies just before a slot is filled, or before it is opened."""

from collections.abc import Mapping
from itertools import chain, zip_longest
from random import Random
from typing import Any, TypeAlias

from ludogym.envs.authoring._arranging import Arranger, check_keys
from ludogym.envs.authoring.table import NO_CARD, NOBODY
from ludogym.envs.beffababbo.cards import CHARACTERS, character_name
from ludogym.envs.beffababbo.piles import add, after, is_dummy, set_aside
from ludogym.envs.beffababbo.state import (
    CARDS_A_ROUND,
    CIRCLE,
    DECK,
    EXPERT,
    OPEN,
    POLICE,
    ROWS,
    SAFE,
    SHOWN,
    Phase,
    State,
)
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import Setup

DEFENCES = {"open_defences": OPEN, "safe_defences": SAFE}
KEYS = ("hands", "won", "columns", "round", "first_player", "opening", "row", "column", *DEFENCES, "aside")

Slot: TypeAlias = tuple[int, int]  # Column and row.
_IN_HAND = -1  # In place of a row.


def arrange(setup: Setup, state: State, position: Mapping[Any, Any], rng: Random) -> None:
    check_keys(position, KEYS)
    arranger = Arranger(setup, position, rng, character_name)
    state.round_number = arranger.number("round", 1, setup.options["max_rounds"], 1)
    first = rng.randrange(CIRCLE)  # Drawn even if one is named, so that naming one does not change the cards.
    if state.first_player != NOBODY:
        first = after(int(state.first_player), int(state.round_number) - 1)
    state.first = first = arranger.read("first_player", arranger.side, first)

    hands = arranger.by_side("hands", arranger.cards)
    columns = arranger.by_side("columns", lambda names: _column(arranger, names))
    parcels = {(column, row): card for column, cards in columns.items() for row, card in enumerate(cards)}
    in_use = _set_stage(arranger, state, [slot for slot, card in parcels.items() if card != NO_CARD])
    _set_gifts(arranger, state)
    _set_played_cards(arranger, state)

    # Every named card is taken by now, so chance cannot use one up.
    for character, cards in hands.items():
        if cards and is_dummy(state, character):
            raise LudogymError(f"hands: {CHARACTERS[character]} is a dummy, and holds no cards")
        for card in cards:
            add(state, character, arranger.chosen(card), 1)
    for slot, card in parcels.items():
        state.parcel[slot] = arranger.chosen(card)
    _deal_the_rest(arranger, state, in_use, parcels, hands)
    state.cards[DECK] = state.num_cards[DECK] = 0
    for card in arranger.left:
        add(state, DECK, card, 1)


def _column(arranger: Arranger, names: Any) -> list[int]:
    if not isinstance(names, list | tuple) or len(names) > ROWS:
        raise LudogymError(f"a column is a list of at most {ROWS} parcels, from row 0, not {shown(names)}")
    return [NO_CARD if name is None else arranger.card(name) for name in names]


def _set_stage(arranger: Arranger, state: State, filled: list[Slot]) -> list[Slot]:
    """Stop the round as early as the named parcels allow. Returns the slots that are placed and not yet opened."""
    first = int(state.first)
    placing = [(after(first + row, turn), row) for row in range(ROWS) for turn in range(CIRCLE)]
    opening = [(after(first, turn), row) for row in reversed(range(ROWS)) for turn in range(CIRCLE)]
    state.opening = arranger.read("opening", lambda value: one_of("it", value, (True, False)), placing[-1] in filled)
    column, row = arranger.read("column", arranger.side, None), arranger.number("row", 0, ROWS - 1, None)
    order = opening if state.opening else placing
    for at, slot in enumerate(order):
        in_use = order[at:] if state.opening else order[:at]
        if column in (None, slot[0]) and row in (None, slot[1]) and set(filled) <= set(in_use):
            state.row = slot[1]
            state.turn = at % CIRCLE
            state.phase = Phase.ATTACK if state.opening else Phase.PLACE
            return sorted(in_use, key=placing.index)
    column, row = min(filled, key=order.index) if state.opening else max(filled, key=order.index)
    stage = "is already opened" if state.opening else "is not yet placed"
    raise LudogymError(
        f"columns: {CHARACTERS[column]}'s parcel in row {row} {stage} at that point of a round with "
        f"{CHARACTERS[first]} first; change opening, row, column or first_player"
    )


def _set_gifts(arranger: Arranger, state: State) -> None:
    def gifts(count: Any) -> int:
        return len(arranger.cards({"gift": whole_number("the gifts won", count, 0, int(state.gifts))}))

    for character, count in arranger.by_side("won", gifts).items():
        state.won[character] = count
    if state.won.sum() == state.gifts and not state.opening:
        raise LudogymError("won: every gift is won, so the match would be over")


def _set_played_cards(arranger: Arranger, state: State) -> None:
    """The defences that stand, and the cards set aside in everybody's sight."""
    for key, zone in DEFENCES.items():
        for character, cards in arranger.by_side(key, arranger.cards).items():
            if not set(cards) <= {EXPERT, POLICE}:
                raise LudogymError(f"{key}: only 'expert' and 'police' can stand in {CHARACTERS[character]}'s zone")
            state.defences[zone, character] = cards.count(EXPERT), cards.count(POLICE)
    for card in arranger.read("aside", arranger.cards, list[int]()):
        set_aside(state, SHOWN, arranger.chosen(card), 1)
    if (state.defences.any() or state.aside_size.any()) and not state.opening:
        raise LudogymError("no defence stands and no card is set aside while parcels are placed; add 'opening': True")


def _deal_the_rest(
    arranger: Arranger, state: State, in_use: list[Slot], parcels: dict[Slot, int], hands: dict[int, list[int]]
) -> None:
    """Deal the unnamed cards as a round does, while they last: to each player in turn, then to the dummies' rows."""
    players: list[list[Slot]] = []
    dummies: list[Slot] = []
    for row in range(ROWS):
        placer = after(int(state.first), row)
        slots = [slot for slot in in_use if slot[1] == row]
        unnamed = [slot for slot in slots if slot not in parcels]
        # Only one who has run out of cards leaves a slot empty. Later, a bomb or a thief may have emptied it.
        ran_out = not state.opening and any(parcels.get(slot) == NO_CARD for slot in slots)
        kept = 0 if placer in hands or ran_out else CARDS_A_ROUND - (CIRCLE if state.opening else len(slots))
        if is_dummy(state, placer):
            dummies += unnamed
        else:
            players.append(unnamed + [(placer, _IN_HAND)] * kept)
    for character, row in [*filter(None, chain(*zip_longest(*players))), *dummies][: len(arranger.left)]:
        if row == _IN_HAND:
            add(state, character, arranger.draw(), 1)
        else:
            state.parcel[character, row] = arranger.draw()
