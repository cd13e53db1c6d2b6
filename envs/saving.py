"""A game in mid-play as versioned JSON, checked on the way in."""

import json
from typing import Any

import numpy as np

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.kernels import STAY
from ludogym.envs.record import Array, Field, copy_records, named
from ludogym.envs.setup import Setup, load_setup
from ludogym.envs.table import Status

FORMAT = "ludogym-game"
VERSION = 1
MAX_BYTES = 1 << 20
MAX_DEPTH = 32
_CONTAINERS = {dict, list}


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise LudogymError(f"impossible position: {fault}")


def check_depth(document: Any) -> None:
    """What a parser can just read may be too deep to quote in a message, or to write again."""
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        contents = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in contents for item in items if type(item) in _CONTAINERS]):
            return
    raise LudogymError(f"it is nested too deeply; the limit is {MAX_DEPTH} levels")


def parse_document(text: str | bytes, format: str, version: int, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    """A JSON object that names this format, and a version that this release reads."""
    if not isinstance(text, str | bytes):
        raise LudogymError(f"expected JSON text, not {shown(text)}")
    if len(text) > max_bytes:
        raise LudogymError(f"too large: {len(text):,} bytes, and the limit is {max_bytes:,}")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise LudogymError(f"not valid JSON: {error}") from None
    check_depth(document)
    if not isinstance(document, dict) or document.get("format") != format:
        raise LudogymError(f'not a {format} document: it lacks "format": "{format}"')
    found = document.get("version")
    if type(found) is not int or not 1 <= found <= version:
        raise LudogymError(f"{format} version {shown(found)} is unknown; this release reads up to version {version}")
    return document


def dump_game(setup: Setup, states: Array) -> str:
    state = {name: states[name][0].tolist() for name, spec in setup.record.fields().items() if spec.saved}
    document = {"format": FORMAT, "version": VERSION, "game": setup.game, "options": setup.options, "state": state}
    return json.dumps(document, separators=(",", ":"))


def load_game(text: str | bytes) -> tuple[Setup, Array]:
    document = parse_document(text, FORMAT, VERSION)
    setup = load_setup(document.get("game"), document.get("options"))
    fields = {name: spec for name, spec in setup.record.fields().items() if spec.saved}
    saved = document.get("state")
    if not isinstance(saved, dict):
        raise LudogymError(f"the saved state must be an object, not {shown(saved)}")
    if odd := sorted(saved.keys() ^ fields.keys()):
        raise LudogymError(
            f"the saved state {'lacks' if odd[0] in fields else 'has the unknown field'} {shown(odd[0])}"
        )
    states = copy_records(setup.blank)
    for name, spec in fields.items():
        _check_field(name, saved[name], spec, spec.shape)
        states[name][0] = saved[name]
    check_position(setup, states)
    return setup, states


def check_position(setup: Setup, states: Array) -> None:
    """Refuse a position that the rules cannot go on from, and list its legal actions."""
    state = named(states)
    over = state.status == Status.OVER
    require(state.player < setup.num_players, "the seat to act is empty")
    require(over == bool(state.winners) and state.winners < 1 << len(setup.sides), "the winners are wrong")
    if state.forfeited:
        others = (1 << len(setup.sides)) - 1 - (1 << setup.seat_sides[state.player])
        require(state.winners == others, "a forfeit must end the game, and all the other sides must share the win")
    require(not state.decisions[setup.num_players :].any(), "an empty seat has made decisions")
    setup.spec.check(setup, state)
    setup.kernels.next_event(states, setup.kit, STAY)
    require(over or state.legal.any(), "the seat to act has no move")


def _check_field(name: str, value: Any, spec: Field, shape: tuple[int, ...]) -> None:
    if shape:
        if not isinstance(value, list) or len(value) != shape[0]:
            raise LudogymError(f"the saved {name} must be an array of shape {spec.shape}")
        for item in value:
            _check_field(name, item, spec, shape[1:])
        return
    high = np.iinfo(spec.dtype).max if spec.high is None else spec.high
    if type(value) is not int or not spec.low <= value <= high:
        raise LudogymError(f"the saved {name} must be from {int(spec.low)} to {int(high)}, not {shown(value)}")
