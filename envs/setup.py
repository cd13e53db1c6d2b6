"""A game with its options chosen."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from ludogym.envs._engine.kernels import Kernels, kernels_for
from ludogym.envs.authoring._rulebook import as_text, known_to_the_engine
from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.authoring.layout import Layout
from ludogym.envs.authoring.record import Array, named
from ludogym.envs.authoring.table import MAX_ACTIONS, MAX_SEATS, Table
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.registry import find_game, resolve


class _UnknownOptionError(LudogymError, TypeError):
    """Also what Python raises for an unknown keyword, since other libraries try keywords and look for that error."""


@dataclass(eq=False)
class Setup:
    """A game with its options and deck chosen. Get one from `ludogym.make_setup`, or as an environment's `setup`.

    Attributes:
        game: The game's name.
        options: Every option, in plain JSON types; `deck` maps card names to counts.
        record: The declaration of the state record.
        blank: One state record: the table before the deal.
        kit: One kit record: what never changes in play.
        layout: The sections of an observation.
        kinds: The cards' names, by kind.
        actions: The actions' names. FaceStamp and BeffaBabbo have one for each kind first, and "pass" last. Another
            game needs neither, unless it gives `traits`.
        sides: The names of those who can win.
        seat_sides: The side that each seat plays for.
        traits: Kinds by attributes, for networks that share weights between the actions that play a card.
        num_players: The number of seats.
        num_actions: The number of actions.
    """

    game: str
    options: dict[str, Any]
    record: type[Table]
    blank: Array
    kit: Array
    layout: Layout
    kinds: Sequence[str]
    actions: Sequence[str]
    sides: Sequence[str]
    seat_sides: Sequence[int]
    traits: Array | None = None

    def __post_init__(self) -> None:
        self.num_players = len(self.seat_sides)
        self.num_actions = len(self.actions)
        if self.num_actions > MAX_ACTIONS or len(self.sides) > MAX_SEATS:
            raise LudogymError(f"a game has at most {MAX_ACTIONS} actions and {MAX_SEATS} sides")
        state = named(self.blank)
        kit = named(self.kit)
        state.num_players = self.num_players
        state.num_sides = len(self.sides)
        state.side[: self.num_players] = self.seat_sides
        kit.num_kinds = len(self.kinds)
        kit.pass_action = self.num_actions - 1
        self.kit["layout"] = self.layout.offsets()

    @cached_property
    def spec(self) -> GameSpec:
        """The game's rules."""
        return game_spec(self.game)

    @cached_property
    def kernels(self) -> Kernels:
        """The compiled code, which checks no argument. Play through a `Game` or a `Batch`."""
        return kernels_for(self.spec, self.blank.dtype, self.kit.dtype)

    @property
    def events(self) -> tuple[str, ...]:
        """The names of the event types, by number; empty if the game has no events.

        The first is the padding. The last, "decided", is a seat's own decision of which the others see nothing.
        """
        return ("none", *self.spec.events, "decided") if self.spec.witness else ()

    def rules(self) -> str:
        """Explain the game, for a person or a language model who has never seen it.

        Returns:
            The whole rules in plain words, true for these options and this deck. For a game whose `GameSpec` has no
            `rules`, only what the engine knows: the players, the aim, the options, the actions and the deck.
        """
        own = self.spec.rules
        if own is None:
            return as_text(known_to_the_engine(self))
        return own if isinstance(own, str) else own(self)

    def decode(self, observation: Any, *, seat: int | None = None) -> Any:
        """Read an observation back as plain Python.

        Args:
            observation: One seat's observation of a game with this setup, or a batch of them.
            seat: Whose observation it is. With it sides have their true names; without, they count from the viewer.

        Returns:
            A dict of card names, unscaled counts and scores, or a list of them for a batch. Each game has its own keys.
        """
        from ludogym.envs.authoring._decoding import decode

        return decode(self, resolve(self.spec.decode) if self.spec.decode else None, observation, seat)

    def observation_space(self) -> spaces.Box:
        """A new Gymnasium space for one seat's observation."""
        return spaces.Box(*self.layout.bounds(self.layout.size), dtype=np.float32)

    def state_space(self) -> spaces.Box:
        """A new Gymnasium space for an observation followed by the hidden cards."""
        return spaces.Box(*self.layout.bounds(self.layout.state_size), dtype=np.float32)

    def action_space(self) -> spaces.Discrete:
        """A new Gymnasium space for one action."""
        return spaces.Discrete(self.num_actions)

    def __reduce__(self) -> tuple[Callable[..., Setup], tuple[Any, ...]]:
        return load_setup, (self.game, self.options)

    def __deepcopy__(self, memo: dict[int, Any]) -> Setup:
        return self


def game_spec(game: str) -> GameSpec:
    entry = find_game(game)
    try:
        spec = resolve(entry.spec)
    except Exception as error:  # Another package's code, which must harm no other game.
        fault = f"{type(error).__name__}: {printable(str(error))}"
        raise LudogymError(f"the installed game {shown(entry.name)} cannot be loaded: {fault}") from error
    if not isinstance(spec, GameSpec):
        raise LudogymError(f"the installed game {shown(entry.name)} cannot be loaded: {entry.spec} is not a GameSpec")
    return spec


def option_names(game: str) -> list[str]:
    return list(inspect.signature(game_spec(game).configure).parameters)


def claim_options(game: str, keywords: dict[str, Any], *, among: Container[str] | None = None) -> dict[str, Any]:
    """Remove and return those of a function's keyword arguments that are also options of this game.

    A game's own option wins over a keyword of Ludogym's with the same name, so that a keyword which we add later cannot
    break a user's game. Only the keywords `among` those named can be claimed; by default, all that are not None.
    """
    contested = [name for name, value in keywords.items() if (value is not None if among is None else name in among)]
    known = option_names(game) if contested else []
    return {name: keywords.pop(name) for name in contested if name in known}


def make_setup(game: str, /, **options: Any) -> Setup:
    """Check a game's options, and build all that follows from them.

    Args:
        game: The game's name, such as "facestamp".
        **options: The game's options, such as `num_players` and `deck`.

    Returns:
        The setup, which any number of games, batches and bots can share.
    """
    known = option_names(game)
    for name in options:
        if name not in known:
            raise _UnknownOptionError(
                f"{game} has no option {shown(name)}; its options are {', '.join(known)} "
                f"(got an unexpected keyword argument {shown(name)})",
                subject=name,
            )
    return game_spec(game).configure(**options)


def load_setup(game: Any, options: Any) -> Setup:
    """A setup from stored options. They hold their deck: a stored file may not name another file to read."""
    if not isinstance(options, dict):
        raise LudogymError(f"the options must be an object, not {shown(options)}")
    if not isinstance(options.get("deck"), dict | None):
        raise LudogymError(f"the deck must map card names to counts, not {shown(options['deck'])}")
    return make_setup(game, **options)
