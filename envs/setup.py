"""A game with its options chosen."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from ludogym.envs._engine.kernels import Kernels, kernels_for
from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.authoring.layout import Layout
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import MAX_ACTIONS, MAX_SEATS, Table
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.registry import find_game, resolve


@dataclass(eq=False)
class Setup:
    game: str
    options: dict[str, Any]  # All of them, in plain JSON types; `deck` maps card names to counts.
    record: type[Table]  # The state record's declaration.
    blank: Array  # One state record: the table before the deal.
    kit: Array  # One kit record.
    layout: Layout
    kinds: Sequence[str]  # The cards' names, by kind.
    actions: Sequence[str]  # The first are one a kind; the last is "pass".
    sides: Sequence[str]  # The names of those who can win.
    seat_sides: Sequence[int]  # The side that each seat plays for.
    traits: Array | None = None  # Kinds by attributes, for networks that share weights across kinds.

    def __post_init__(self) -> None:
        self.num_players = len(self.seat_sides)
        self.num_actions = len(self.actions)
        if self.num_actions > MAX_ACTIONS or len(self.sides) > MAX_SEATS:
            raise LudogymError(f"a game has at most {MAX_ACTIONS} actions and {MAX_SEATS} sides")
        state, kit = named(self.blank), named(self.kit)
        state.num_players, state.num_sides = self.num_players, len(self.sides)
        state.side[: self.num_players] = self.seat_sides
        kit.num_kinds, kit.pass_action = len(self.kinds), self.num_actions - 1
        self.kit["layout"] = self.layout.offsets()

    @cached_property
    def spec(self) -> GameSpec:
        return game_spec(self.game)

    @cached_property
    def kernels(self) -> Kernels:
        return kernels_for(self.spec, self.blank.dtype, self.kit.dtype)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(*self.layout.bounds(self.layout.size), dtype=np.float32)

    def state_space(self) -> spaces.Box:
        return spaces.Box(*self.layout.bounds(self.layout.state_size), dtype=np.float32)

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(self.num_actions)

    def __reduce__(self) -> tuple[Callable[..., Setup], tuple[Any, ...]]:
        return load_setup, (self.game, self.options)

    def __deepcopy__(self, memo: dict[int, Any]) -> Setup:
        return self


def game_spec(game: str) -> GameSpec:
    spec: GameSpec = resolve(find_game(game).spec)
    return spec


def option_names(game: str) -> list[str]:
    return list(inspect.signature(game_spec(game).configure).parameters)


def make_setup(game: str, /, **options: Any) -> Setup:
    """Check a game's options, and build all that follows from them."""
    known = option_names(game)
    for name in options:
        if name not in known:
            raise LudogymError(f"{game} has no option {shown(name)}; its options are {', '.join(known)}")
    return game_spec(game).configure(**options)


def load_setup(game: Any, options: Any) -> Setup:
    """A setup from stored options. They hold their deck: a stored file may not name another file to read."""
    if not isinstance(options, dict):
        raise LudogymError(f"the options must be an object, not {shown(options)}")
    if not isinstance(options.get("deck"), dict | None):
        raise LudogymError(f"the deck must map card names to counts, not {shown(options['deck'])}")
    return make_setup(game, **options)
