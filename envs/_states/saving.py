"""Saving a game in mid-play as versioned JSON, and checking such a file when it is loaded."""

import json
from typing import Any

import numpy as np

from ludogym.envs._engine.kernels import STAY
from ludogym.envs._io.documents import parse_document
from ludogym.envs.authoring.contract import require
from ludogym.envs.authoring.record import Array, Field, copy_records, named
from ludogym.envs.authoring.table import Status, Table
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup, load_setup

FORMAT = "ludogym-game"
VERSION = 1
MAX_BYTES = 1 << 20


def dump_state(setup: Setup, states: Array) -> dict[str, Any]:
    return {name: states[name][0].tolist() for name, spec in setup.record.fields().items() if spec.saved}


def dump_game(setup: Setup, states: Array) -> str:
    state = dump_state(setup, states)
    document = {"format": FORMAT, "version": VERSION, "game": setup.game, "options": setup.options, "state": state}
    return json.dumps(document, separators=(",", ":"))


def load_game(text: str | bytes) -> tuple[Setup, Array]:
    document = parse_document(text, FORMAT, VERSION, MAX_BYTES)
    setup = load_setup(document.get("game"), document.get("options"))
    return setup, load_state(setup, document.get("state"))


def load_state(setup: Setup, saved: Any) -> Array:
    fields = {name: spec for name, spec in setup.record.fields().items() if spec.saved}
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
    return states


def check_records(setup: Setup, states: Any) -> None:
    """Refuse what is not an array of state records for this setup's table."""
    if not isinstance(states, np.ndarray) or states.dtype != setup.blank.dtype or states.ndim != 1:
        raise LudogymError(f"expected an array of {setup.game}'s state records, not {shown(states)}")
    for name in ("num_players", "num_sides", "side"):
        require((states[name] == setup.blank[name]).all(), "it is from a table with other seats")


def check_foreign(setup: Setup, states: Array) -> None:
    """Check that compiled code can safely read a caller's state record, and recompute its legal actions."""
    state = states[0]
    if state["status"] == Status.PROCEEDING.value:  # Between two decisions, where a game's own check does not hold.
        for name, spec in setup.record.fields().items():
            if spec.saved and (state[name] != setup.blank[name][0]).any():
                _check_field(name, state[name].tolist(), spec, spec.shape)
        state["legal"] = 0
        return
    checked = load_state(setup, dump_state(setup, states))
    for name in setup.record.fields().keys() - Table.fields().keys():
        require((state[name] == checked[name][0]).all(), "it is from a game with other options")
    state["legal"] = checked["legal"][0]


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
