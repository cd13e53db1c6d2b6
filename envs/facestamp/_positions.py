"""A FaceStamp position from named cards: the start of a turn. Nobody remembers anything of the turns before it."""

from collections.abc import Mapping
from random import Random
from typing import Any

from ludogym.envs.authoring._arranging import ANY_CARD, FACE_DOWN, Arranger, as_name, check_keys, listed
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.errors import LudogymError
from ludogym.envs.facestamp.cards import FEATURES, feature_name
from ludogym.envs.facestamp.state import FULL_FACE, HAND, STAMPS_TO_WIN, Phase, State
from ludogym.envs.setup import Setup

KEYS = ("hands", "top", "centre", "faces", "player", "turns")


def arrange(setup: Setup, state: State, position: Mapping[Any, Any], rng: Random) -> None:
    check_keys(position, KEYS)
    arranger = Arranger(setup, position, rng)
    seats = range(setup.num_players)
    drawn = rng.choice(seats)  # Even if one is named, so that naming one does not change the cards.
    state.player = arranger.read("player", arranger.side, drawn if state.first_player == NOBODY else state.first_player)
    state.turns = arranger.number("turns", 0, setup.options["max_turns"] - 1, 0)
    for seat, face in arranger.by_side("faces", _face).items():
        state.face[seat] = face
        state.stamps[seat] = sum(face)

    hands = arranger.by_side("hands", lambda names: arranger.cards(_hand(names)))
    top = arranger.read("top", arranger.card, ANY_CARD)
    under = arranger.read("centre", arranger.cards, list[int]())
    for seat in seats:
        state.hand[seat] = [arranger.chosen(card) for card in hands.get(seat, [ANY_CARD] * HAND)]
    state.top = arranger.chosen(top)
    for card in (state.top, *under):
        state.centre[arranger.chosen(card)] += 1
    state.pile_size = len(arranger.left)
    state.pile[:] = arranger.left + [0] * (len(state.pile) - len(arranger.left))
    state.dealt = HAND * len(seats)
    state.phase = Phase.PLAY


def _hand(names: Any) -> list[Any]:
    if len(cards := listed(names)) > HAND:
        raise LudogymError(f"a hand has {HAND} cards, not {len(cards)}")
    return cards + [FACE_DOWN] * (HAND - len(cards))


def _face(names: Any) -> list[int]:
    stamps = [feature_name(as_name(name)) for name in listed(names)]
    for feature, full in zip(FEATURES, FULL_FACE, strict=True):
        if stamps.count(feature) > full:
            raise LudogymError(f"a face has room for {full} '{feature}', not {stamps.count(feature)}")
    if len(stamps) == STAMPS_TO_WIN:
        raise LudogymError("the face is complete, so the game would be over")
    return [stamps.count(feature) for feature in FEATURES]
