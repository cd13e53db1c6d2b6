"""One game, for search and analysis. It is the referee's view: it holds every card."""

from __future__ import annotations

import operator
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from ludogym.envs._engine.kernels import REFUSED, STAY
from ludogym.envs._saving import dump_game, load_game
from ludogym.envs.authoring.record import Array, copy_records, named
from ludogym.envs.authoring.table import NO_EVENT, WORD, Status
from ludogym.envs.authoring.words import chosen, listing
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, shown, whole_number
from ludogym.envs.setup import Setup, make_setup

ONLY_ROW = np.zeros(1, np.int64)
_NO_OBSERVATION, _NO_MASK = np.empty(0, np.float32), np.empty(0, np.int8)


def check_seed(seed: Any) -> np.uint64:
    """The seed for compiled code; a fresh one for None."""
    return np.uint64(secrets.randbits(64) if seed is None else whole_number("seed", seed, 0, MAX_SEED))


def check_action(setup: Setup, action: Any) -> int:
    """The action as an int, if it is in the action space."""
    try:
        number = -1 if isinstance(action, bool) else operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < setup.num_actions:
        raise IllegalActionError(f"an action is a whole number from 0 to {setup.num_actions - 1}, not {shown(action)}")
    return number


class Position:
    """A table at one moment, which may lie between two decisions. A viewer of None sees every card."""

    def __init__(self, setup: Setup, states: Array) -> None:
        self.setup = setup
        self.states = states

    @property
    def state(self) -> Any:
        """The record, with its fields as attributes."""
        return named(self.states)

    @property
    def num_players(self) -> int:
        return self.setup.num_players

    @property
    def is_over(self) -> bool:
        return bool(self.states["status"][0] == Status.OVER.value)

    def shares(self) -> Array:
        """Each side's share of the win: zeros until the end."""
        return self._score()[0]

    def returns(self) -> Array:
        """Each seat's reward: zeros until the end."""
        return self._score()[1]

    def outcome(self) -> str:
        """Who won, in words; empty until the end."""
        winners = chosen(self.setup.sides, self.state.winners)
        if not winners:
            return ""
        forfeit = " by forfeit" if self.state.forfeited else ""
        return f"{listing(winners)} {'wins' if len(winners) == 1 else 'share the win'}{forfeit}."

    def text(self, viewer: int | None = None) -> str:
        """The table as that seat may see it."""
        return f"{self.setup.spec.text(self.setup, self.state, self.check_viewer(viewer))}\n{self.outcome()}".rstrip()

    def narrate(self, viewer: int | None = None) -> str:
        """What has just happened, as that seat may hear it."""
        return self.setup.spec.narrate(self.setup, self.state, self.check_viewer(viewer))

    def picture(self, viewer: int | None = None) -> Array:
        """The table as that seat may see it, as an RGB array."""
        from ludogym.envs.pictures import as_array

        return as_array(self, viewer)

    def svg(self, viewer: int | None = None) -> str:
        """The same picture as SVG."""
        from ludogym.envs.pictures import as_svg

        return as_svg(self, viewer)

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        return self.svg()

    def check_viewer(self, viewer: int | None) -> int | None:
        return None if viewer is None else whole_number("seat", viewer, 0, self.num_players - 1)

    def __str__(self) -> str:
        return self.text()

    def _score(self) -> tuple[Array, Array]:
        shares, rewards = np.zeros((1, len(self.setup.sides))), np.zeros((1, self.num_players))
        self.setup.kernels.score_rows(self.states, ONLY_ROW, shares, rewards)
        return shares[0], rewards[0]


class Game(Position):
    """A game that waits for a decision, or is over. Start one with `ludogym.new_game`."""

    @classmethod
    def deal(cls, setup: Setup, seed: int | None = None) -> Game:
        states = setup.record.zeros()
        setup.kernels.deal_rows(states, setup.kit, setup.blank, ONLY_ROW, np.array([check_seed(seed)]))
        return cls(setup, states)

    @classmethod
    def deal_traced(cls, setup: Setup, seed: int | None = None) -> tuple[Game, list[Position]]:
        """The same game as `deal`, and the table after each event of the deal."""
        game = cls(setup, copy_records(setup.blank))
        setup.kernels.start_one(game.states, check_seed(seed))
        return game, game._events(STAY)

    @property
    def seed(self) -> int:
        return int(self.states["seed"][0])

    @property
    def current_player(self) -> int | None:
        """The seat to act, or None once the game is over."""
        return None if self.is_over else int(self.states["player"][0])

    def legal_actions(self) -> list[int]:
        actions = []
        for word, bits in enumerate(self.states["legal"][0].tolist()):
            bits &= (1 << WORD) - 1
            while bits:
                actions.append(word * WORD + (bits & -bits).bit_length() - 1)
                bits &= bits - 1
        return actions

    def step(self, action: int) -> None:
        """Play a legal action. Any other raises, and leaves the game as it was."""
        setup, action = self.setup, check_action(self.setup, action)
        if setup.kernels.step_one(self.states, setup.kit, action, _NO_OBSERVATION, _NO_MASK) == REFUSED:
            raise self.refusal(action)

    def step_traced(self, action: int) -> list[Position]:
        """Like `step`, and returns the table after each event that follows: each draw, each parcel turned."""
        action = check_action(self.setup, action)
        if action not in self.legal_actions():
            raise self.refusal(action)
        return self._events(action)

    def observation(self, seat: int | None = None) -> Array:
        """What a seat knows; by default the one that is asked, or was last."""
        return self._look(seat)[0]

    def action_mask(self, seat: int | None = None) -> Array:
        """The legal actions as booleans. A seat that is not asked has only pass."""
        return self._look(seat)[1].view(np.bool_)

    def describe(self, action: int) -> str:
        """An action of the seat to act, in words."""
        return self.setup.spec.describe(self.setup, self.state, check_action(self.setup, action))

    def clone(self) -> Game:
        return Game(self.setup, copy_records(self.states))

    def resample(self, seed: int | None = None) -> Game:
        """A clone in which all that the acting seat cannot know is dealt afresh."""
        if self.is_over:
            raise LudogymError("the game is over, so there is no acting seat to resample for")
        clone = self.clone()
        self.setup.kernels.resample_all(clone.states, self.setup.kit, check_seed(seed))
        return clone

    def to_json(self) -> str:
        return dump_game(self.setup, self.states)

    @classmethod
    def from_json(cls, text: str | bytes) -> Game:
        return cls(*load_game(text))

    def refusal(self, action: int) -> IllegalActionError:
        """The error for an action that is not legal here."""
        if self.is_over:
            return IllegalActionError("the game is over, so no action is legal")
        meaning = f" ({self.describe(action)})" if 0 <= action < self.setup.num_actions else ""
        choices = ", ".join(f"{legal} ({self.describe(legal)})" for legal in self.legal_actions())
        return IllegalActionError(
            f"action {action}{meaning} is not legal for seat {self.current_player}; the legal actions are {choices}"
        )

    def __copy__(self) -> Game:
        return self.clone()

    def __reduce__(self) -> tuple[Callable[..., Game], tuple[str]]:
        return Game.from_json, (self.to_json(),)

    def _look(self, seat: int | None) -> tuple[Array, Array]:
        setup, seat = self.setup, self.check_viewer(seat)
        observations, masks = np.empty((1, setup.layout.size), np.float32), np.empty((1, setup.num_actions), np.int8)
        viewer = int(self.states["player"][0]) if seat is None else seat
        setup.kernels.look_rows(self.states, setup.kit, ONLY_ROW, viewer, observations, masks, np.empty(1, np.int64))
        return observations[0], masks[0]

    def _events(self, action: int) -> list[Position]:
        positions = []
        while True:
            self.setup.kernels.next_event(self.states, self.setup.kit, action)
            if self.states["event"][0] != NO_EVENT:
                positions.append(Position(self.setup, copy_records(self.states)))
            if self.states["status"][0] != Status.PROCEEDING.value:
                return positions
            action = STAY


def new_game(game: str, seed: int | None = None, **options: Any) -> Game:
    """Deal a game. One seed gives one game."""
    return Game.deal(make_setup(game, **options), seed)
