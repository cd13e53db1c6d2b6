"""A BeffaBabbo observation as names and counts."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ludogym.envs.authoring._arranging import FACE_DOWN
from ludogym.envs.authoring._decoding import foreign, marked, present, side_names, unscaled
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.beffababbo.cards import Card, Type, parse_card
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.state import CIRCLE, FEW, GIFT, MANY, OPEN, OWNER_AT, ROWS, SAFE, VALUE_AT, Phase
from ludogym.envs.errors import LudogymError
from ludogym.envs.setup import Setup

PHASES = [phase.name.lower() for phase in Phase if phase < Phase.TURN]
_SIZE_UNITS = np.array([FEW] * CIRCLE + [MANY])


class _Names(NamedTuple):
    """What one viewer calls things, in the order in which it observes them."""

    sides: list[str]
    kinds: dict[Card, str]  # A thief's owner is counted from the viewer.
    cards: dict[str, dict[str, Any]]

    def card(self, written: Array) -> str | None:
        if not written.any():
            return None
        type = marked(list(Type), written[:VALUE_AT])
        if (card := Card(type, round(written[VALUE_AT] / FEW), int(written[OWNER_AT:].argmax()))) not in self.kinds:
            raise foreign()
        return self.kinds[card]


def decode(setup: Setup, observation: Array, seat: int | None) -> dict[str, Any]:
    seen = setup.layout.split(observation)
    names = _names(setup, seat)
    sides = names.sides
    kinds = list(names.cards)
    holders = [*names.sides, "deck"]
    dummies = [side for side, player in zip(sides, seen["players"], strict=True) if not player]
    if seat is not None and set(dummies) != set(setup.sides) - set(setup.options["characters"]):
        raise LudogymError(f"this observation is not that of seat {seat} at this table", subject="seat")
    first = marked(range(CIRCLE), seen["first"])
    sizes = unscaled(seen["sizes"], _SIZE_UNITS)
    rounds_left = unscaled(seen["rounds_left"], 1 / setup.options["max_rounds"])[0]
    defences = unscaled(seen["defences"], FEW)
    (to_fetch, fetched) = unscaled(seen["courier"], FEW)
    unseen = unscaled(seen["unseen"], np.where(np.arange(len(kinds)) == GIFT, MANY, FEW))

    def by_side(values: Any) -> dict[str, Any]:
        return dict(zip(sides, values, strict=True))

    def column(filled: list[float], mine: Array) -> list[str | None]:
        return [
            (names.card(mine) if after(first, row) == 0 else FACE_DOWN) if filled[row] else None for row in range(ROWS)
        ]

    return {
        "me": sides[0],
        "others": sides[1:],
        "dummies": dummies,
        "phase": marked(PHASES, seen["phase"]) if seen["phase"].any() else None,
        "scores": by_side(unscaled(seen["won"], MANY)),
        "gifts_left": unscaled(seen["gifts_left"], MANY)[0],
        "round": setup.options["max_rounds"] - rounds_left,
        "rounds_left": rounds_left,
        "thief_attack": bool(seen["thief_attack"][0]),
        "first_player": sides[first],
        "opening": bool(seen["opening"][0]),
        "row": marked(range(ROWS), seen["row"]),
        "column": marked(sides, seen["column"]),
        "columns": by_side(map(column, seen["filled"].tolist(), seen["my_parcels"])),
        **{
            key: by_side({"expert": experts, "police": police} for experts, police in defences[zone])
            for key, zone in (("open_defences", OPEN), ("safe_defences", SAFE))
        },
        "hand": present(kinds, unscaled(seen["hand"], FEW)),
        "unseen": present(kinds, unseen),
        "aside": present(kinds, unscaled(seen["aside"], FEW)),
        "bombed": present(holders, unscaled(seen["bombed"], FEW)),
        "hand_sizes": by_side(sizes[:CIRCLE]),
        "deck_size": sizes[CIRCLE],
        "thief": names.card(seen["thief"]),
        "to_fetch": to_fetch,
        "fetched": fetched,
        "waiting": by_side(unscaled(seen["waiting"], FEW)),
        "next_waiting": [
            {"zone": marked(sides, zone), "from": marked(holders, origin), "card": names.card(card) or FACE_DOWN}
            for zone, origin, card in zip(
                seen["waiting_zone"], seen["waiting_origin"], seen["waiting_card"], strict=True
            )
            if zone.any()
        ],
        "cards": {name: dict(card) for name, card in names.cards.items()},
        "actions": [*kinds, *sides, "pass"],
    }


@lru_cache(16)
def _names(setup: Setup, seat: int | None) -> _Names:
    sides = side_names(setup, seat)
    cards = [*map(parse_card, setup.kinds)]
    kinds = len(setup.kinds)
    if seat is None:
        names = list(setup.actions[:kinds])
    else:  # Counting back gives each card's true kind.
        names = [setup.kinds[kind] for kind in named(setup.kit).seen_as[after(0, -setup.seat_sides[seat]), :kinds]]
    facts = (
        {
            "type": card.type.name.lower(),
            "value": card.value,
            "owner": sides[card.owner] if card.type == Type.THIEF else None,
        }
        for card in cards
    )
    return _Names(sides, dict(zip(cards, names, strict=True)), dict(zip(names, facts, strict=True)))
