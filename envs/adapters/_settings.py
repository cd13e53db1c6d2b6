"""The settings that one game and a batch share, and those of them that may change in mid-play."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from ludogym.envs.adapters.rendering import Renderer
from ludogym.envs.adapters.seating import Seating, make_seating
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import MAX_EVENTS, Batch
from ludogym.envs.errors import MAX_SEED, LudogymError, one_of, whole_number
from ludogym.envs.players import close_games
from ludogym.envs.registry import DefaultBot
from ludogym.envs.setup import Setup

ON_ILLEGAL = ("forfeit", "raise", "replace")
MASK_IN = ("info", "observation")

Loader = Callable[[Any, Setup], Any]
Result = TypeVar("Result")


def make_observation_space(setup: Setup, mask_in: str) -> spaces.Space[Any]:
    if one_of("mask_in", mask_in, MASK_IN) == "info":
        return setup.observation_space()
    mask = spaces.Box(0, 1, (setup.num_actions,), np.int8)
    return spaces.Dict(observation=setup.observation_space(), action_mask=mask)


class Settings:
    """The base of both Gymnasium environments. It precedes Gymnasium's class, to refine `spec` and `np_random`."""

    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _spec: EnvSpec | None = None

    def _configure(
        self,
        batch: Batch,
        opponents: Any,
        seat: int | None,
        on_illegal: str,
        renderer: Renderer,
        mask_in: str,
        events: int,
        load_opponents: Loader | None,
    ) -> None:
        self._batch = batch
        self._renderer = renderer
        self._load_opponents = load_opponents
        self._mask_in = one_of("mask_in", mask_in, MASK_IN)
        self._events = whole_number("events", events, 0, MAX_EVENTS)
        self.on_illegal = on_illegal
        self._seating = make_seating(batch, self._loaded(opponents), seat, given=opponents, events=self._events)
        self._started = self._playing = self._busy = False
        self._seeded = np.zeros(batch.size, np.bool_)  # The games whose next deal follows from a seed of the user's.
        self._own_generator = False

    @property
    def opponents(self) -> Any:
        """Who takes the other seats, as they were named. Setting it takes effect at each game's next deal."""
        return self._seating.given(0) if self._seating else None

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._swap([(self._batch.all_rows, opponents)])

    @property
    def seat(self) -> int | None:
        """The learner's seat, or None if each game draws one. Setting it takes effect at each game's next deal."""
        return self._seating.fixed_seat if self._seating else None

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._seated().fix_seat(seat)

    @property
    def on_illegal(self) -> str:
        """What a masked action does: "forfeit", "raise" or "replace". It may be set at any time."""
        return self._on_illegal

    @on_illegal.setter
    def on_illegal(self, on_illegal: str) -> None:
        self._on_illegal: str = one_of("on_illegal", on_illegal, ON_ILLEGAL)
        self._review_extras()

    @property
    def render_mode(self) -> str | None:
        """What `render` makes: "ansi", "rgb_array", "human" or None. It may be set at any time."""
        return self._renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._renderer.set_mode(mode)
        self._review_extras()

    @property
    def spec(self) -> EnvSpec | None:
        """How Gymnasium made this environment. Where `opponents` was omitted, it names the bot that plays."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None and isinstance(spec.kwargs.get("opponents"), DefaultBot):
            spec.kwargs["opponents"] = self.opponents
        elif spec is not None and self._seating and spec.kwargs.get("opponents") is self.opponents:
            spec.kwargs["opponents"] = self._seating.copyable(0)  # Gymnasium's wrappers deep-copy the spec.
        self._spec = spec

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. If you set your own, the next reset without a seed draws from it."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(self._np_random_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = -1
        self._own_generator = True

    def _review_extras(self) -> None:
        """One flag for all that is optional, so that a step tests no more than that."""
        wanted = (self._events, self._mask_in != "info", self._on_illegal == "replace", self.render_mode == "human")
        self._has_extras = any(wanted)

    def _loaded(self, opponents: Any) -> Any:
        if opponents is None or self._load_opponents is None:
            return opponents
        return self._load_opponents(opponents, self._batch.setup)

    def _seated(self) -> Seating:
        self._seating = self._seating or Seating(self._batch, None, None, events=self._events)
        return self._seating

    def _swap(self, changes: Sequence[tuple[Any, Any]]) -> None:
        """Each change is some rows and their next opponents."""
        loaded = [(rows, self._loaded(opponents), opponents) for rows, opponents in changes]
        with self._batch.lock:
            self._seated().swap(loaded)

    def _wait_for_lock(self) -> None:
        """For a step or reset that finds the batch's lock taken: wait for a thread that only reads, refuse another."""
        if self._busy:
            raise LudogymError("another thread is stepping this environment: give each thread its own")
        self._batch.lock.acquire()

    def _alone(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Do a step's or a reset's work, while no other thread can touch the games."""
        lock = self._batch.lock
        if not lock.acquire(False):
            self._wait_for_lock()
        try:
            self._busy = True
            return work(*arguments)
        finally:
            self._busy = False
            lock.release()

    def _unasked_seeds(self, rows: Array) -> Array:
        """Seeds for games that nobody seeded: fresh at every reset, so that copies of an environment deal apart."""
        if self._own_generator:
            self._seeded[rows] = True
            return self.np_random.integers(MAX_SEED, size=self._batch.size, dtype=np.uint64)[rows]
        first = secrets.randbits(64)
        if len(rows) == self._batch.size:
            self._np_random_seed = first  # As in Gymnasium, resetting with it repeats an unseeded start.
        return np.uint64(first) + rows.astype(np.uint64)

    def _close_games(self, rows: Array) -> None:
        """Tell bots with memory that these games have ended, or are abandoned."""
        if self._seating and self._started:
            close_games(self._batch, rows)
