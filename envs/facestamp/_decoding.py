"""A FaceStamp observation as names and counts."""

from functools import lru_cache
from typing import Any

from ludogym.envs.authoring._decoding import marked, present, side_names, unscaled
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.authoring.words import chosen
from ludogym.envs.errors import LudogymError
from ludogym.envs.facestamp.cards import COLOURS, FEATURES, Type, colours_of, parse_card
from ludogym.envs.facestamp.state import COPY, FULL_FACE, MEMORY, PILE, Phase
from ludogym.envs.setup import Setup

PHASES = [phase.name.lower() for phase in Phase if phase <= Phase.PUSTULE]


def decode(setup: Setup, observation: Array, seat: int | None) -> dict[str, Any]:
    seen = setup.layout.split(observation)
    (marks, cards) = _deck(setup)
    # In training one bot sits at tables of every size, so the size is read from the observation.
    sides = side_names(setup, seat)[: int(seen["seats"].sum())]
    if seat is not None and seen["seats"].sum() != setup.num_players:
        raise LudogymError(f"this observation is not of a table of {setup.num_players}; decode it with its own setup")
    player = marked(sides, seen["turn"])
    missing = unscaled(seen["missing"][: len(sides)])
    recalled = unscaled(seen["unmatched"], 1 / MEMORY)
    faces = {
        side: {feature: full - short for feature, full, short in zip(FEATURES, FULL_FACE, needs, strict=True)}
        for side, needs in zip(sides, missing, strict=True)
    }
    return {
        "me": sides[0],
        "others": sides[1:],
        "phase": marked(PHASES, seen["phase"]) if seen["phase"].any() else None,
        "player": player,
        "scores": {side: sum(face.values()) for side, face in faces.items()},
        "faces": faces,
        "missing": {side: present(FEATURES, needs) for side, needs in zip(sides, missing, strict=True)},
        "top": marked(setup.kinds, seen["top_card"]),
        **{pile: present(setup.kinds, unscaled(seen[pile], COPY)) for pile in ("hand", "unseen", "held")},
        "draw_pile": unscaled(seen["draw_pile"], PILE)[0],
        "passes": unscaled(seen["passes"], 1 / MAX_SEATS)[0],
        "turns_left": unscaled(seen["turns_left"], 1 / setup.options["max_turns"])[0],
        "unmatched": {
            side: [(*mark, MEMORY - left) for mark, left in zip(marks, memory, strict=True) if left]
            for side, memory in zip(sides[1:], recalled, strict=False)
        },
        "cards": {name: dict(card) for name, card in cards.items()},
        "actions": [*setup.kinds, *FEATURES, *sides, *["empty seat"] * (MAX_SEATS - len(sides)), "pass"],
    }


@lru_cache(16)
def _deck(setup: Setup) -> tuple[list[tuple[str, str]], dict[str, dict[str, Any]]]:
    """The marks in the order of the kit's bits, and what each card shows."""
    kit = named(setup.kit)
    colours = [COLOURS[colour] for colour in colours_of([*map(parse_card, setup.kinds)])]
    marks = [(colour, feature) for colour in colours for feature in FEATURES]
    return marks, {
        name: {
            "type": Type(kit.type[kind]).name.lower(),
            "marks": tuple(mark for at, mark in enumerate(marks) if kit.marks[kind] >> at & 1),
            "colours": tuple(chosen(colours, int(kit.colours[kind]))),
            "features": tuple(chosen(FEATURES, int(kit.features[kind]))),
        }
        for kind, name in enumerate(setup.kinds)
    }
