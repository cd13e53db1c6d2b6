"""Seats for OpenSpiel's policies and bots.

OpenSpiel hands a bot the whole state and trusts it not to look. Here it gets a *determinization* instead: a state in
which all that its seat cannot know is dealt afresh, and whose information state is the true one.
"""

import json
import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from ludogym.envs._engine.events import COLUMNS, EVERYTHING, EventLog
from ludogym.envs.adapters._to_openspiel import openspiel_game
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_EVENT
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.game import Game
from ludogym.envs.players import Context, SearchPolicy, View, Views
from ludogym.envs.setup import Setup
from ludogym.policies._adapters.logits import check_deterministic, describe_error, pick_actions
from ludogym.policies._adapters.randomness import seeded_generators

MAX_TABLES = 16  # Training on random decks meets ever new setups, so only the latest are kept.
_NO_EVENTS = np.empty((0, COLUMNS), np.int32)


def from_openspiel(make: Callable[[Any], Any], *, deterministic: bool = False) -> SearchPolicy:
    """Make a bot of an OpenSpiel `Policy` or `Bot`. This needs the `openspiel` extra.

    At each decision it is shown a state that its seat could be in: the information state is the true one, and the
    hidden cards are dealt afresh. Its random numbers follow the game's seeds, so one seed gives one result.

    Args:
        make: Takes the table's `pyspiel.Game`, and returns a `Policy`, a `Bot`, or a list with one for each seat. It is
            called once for each set of options, in each process that plays.
        deterministic: Let a `Policy` always play its likeliest action, in place of a sample.

    Returns:
        A bot for `opponents`, `match` and wherever else a bot goes.
    """
    if not callable(make) or _is_player(make):
        message = f"make must be a function of the pyspiel.Game, such as `lambda game: policy`, not {shown(make)}"
        raise LudogymError(message, subject="make")
    return OpenSpielBot(make, check_deterministic(deterministic))


class _Table(NamedTuple):
    """What a bot holds for one setup."""

    game: Any  # The `pyspiel.Game`.
    players: list[Any]  # A `Policy` or a `Bot` for each seat.
    generators: list[Any]  # The random generators that those hold.


class OpenSpielBot:
    """A bot that asks what `make` returned. It remembers each seat's events, of which an information state consists."""

    def __init__(self, make: Callable[[Any], Any], deterministic: bool) -> None:
        name = getattr(make, "__name__", "")
        self.name = name if name.isidentifier() else "openspiel"
        self.deterministic = deterministic
        self._make = make
        self._tables: dict[str, _Table] = {}  # By the game and its options.
        self._events: dict[int, Array] = {}  # By context id.

    def __repr__(self) -> str:
        return f"<OpenSpiel policy {self.name!r}>"

    def check(self, setup: Setup) -> None:
        """Call `make` now, so that its failure is reported before any game begins."""
        self._table(setup)

    def act_on_views(self, views: Views, seeds: Array, context: Context | None = None) -> Array:
        if context is None and views.setups[0].events:
            raise LudogymError(
                f"'{printable(self.name)}' needs its seat's events for the information state: seat it in an "
                "environment or a match, or make the game with history=True"
            )
        known = {} if context is None else self._with_new_events(context)
        pasts = list(known.values()) or [_NO_EVENTS] * len(views)
        rows = zip(views, pasts, np.asarray(seeds).tolist(), strict=True)
        actions = np.array([self._decide(view, past, seed) for view, past, seed in rows], np.int64)
        self._events.update(known)  # Only now, since the rows of a call that fails may be asked again.
        return actions

    def end(self, ids: Array, rewards: Array) -> None:
        for key in ids.tolist():
            self._events.pop(key, None)

    def __copy__(self) -> Self:
        """The copy shares the players, which keep nothing from one decision to the next and often cannot be copied."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _tables=self._tables.copy(), _events=self._events.copy())
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def __getstate__(self) -> dict[str, Any]:
        """The players stay behind, and `make` is called again. If it is a lambda, cloudpickle carries its code."""
        import cloudpickle

        state: dict[str, Any] = vars(self) | {"_tables": {}}
        try:
            pickle.dumps(self._make)
        except (pickle.PicklingError, AttributeError):
            state["_make"] = cloudpickle.dumps(self._make)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        make = state["_make"]
        vars(self).update(state, _make=pickle.loads(make) if isinstance(make, bytes) else make)

    def _with_new_events(self, context: Context) -> dict[int, Array]:
        """All the events of each row's seat, by its id."""
        return {
            key: np.vstack([_NO_EVENTS if first else self._events.get(key, _NO_EVENTS), new[new[:, 0] != NO_EVENT]])
            for key, first, new in zip(context.ids.tolist(), context.first, context.events, strict=True)
        }

    def _table(self, setup: Setup) -> _Table:
        key = json.dumps([setup.game, setup.options])
        if (table := self._tables.get(key)) is None:
            table = self._make_table(setup)
            self._tables = dict([*self._tables.items(), (key, table)][-MAX_TABLES:])
        return table

    def _make_table(self, setup: Setup) -> _Table:
        game = openspiel_game(setup, seed=0)
        try:
            with seeded_generators(0):  # If `make` trains a policy, every process gets the same one.
                made = self._make(game)
        except Exception as error:
            raise LudogymError(f"make(game) of '{printable(self.name)}' failed: {describe_error(error)}") from error
        players = list(made) if isinstance(made, list | tuple) else [made] * setup.num_players
        if len(players) != setup.num_players or not all(map(_is_player, players)):
            raise LudogymError(
                f"make(game) must return an OpenSpiel Policy or Bot, or a list of {setup.num_players} with one for "
                f"each seat, not {shown(made)}",
                subject="make",
            )
        for seat, player in enumerate(players):
            if callable(getattr(player, "player_id", None)) and player.player_id() != seat:
                raise LudogymError(
                    f"this {type(player).__name__} plays only seat {player.player_id()}, so make(game) must return a "
                    "list with one for each seat",
                    subject="make",
                )
        generators = {id(each): each for player in players for each in _generators_of(player)}
        return _Table(game, players, list(generators.values()))

    def _decide(self, view: View, past: Array, seed: int) -> int:
        if view.mask.sum() == 1:
            return int(view.mask.argmax())
        guess = view.resample(seed)
        seat = int(guess.state.player)
        if guess.setup.events:
            _give_history(guess, seat, past)
        table = self._table(guess.setup)
        player = table.players[seat]
        with seeded_generators(seed), _reseeded([table.game.random, *table.generators], seed):
            state = table.game.state_at(guess)
            if not hasattr(player, "action_probabilities"):
                return _whole_number(player.step(state))
            by_action = player.action_probabilities(state)
        probabilities = np.array([[by_action.get(action, 0.0) for action in range(len(view.mask))]], np.float64)
        if not probabilities[0, view.mask].any():
            raise LudogymError(f"the policy gave no legal action any probability: {shown(by_action)}")
        with np.errstate(divide="ignore", invalid="ignore"):
            logits = np.log(probabilities)
        return int(pick_actions(self.name, logits, view.mask[None], np.array([seed], np.uint64), self.deterministic)[0])


def _is_player(value: Any) -> bool:
    """Whether the value is a `Policy` or a `Bot`. An `rl_agent` also has `step`, but takes no state there."""
    is_bot = any(ancestor.__name__ == "Bot" for ancestor in type(value).__mro__)
    return not isinstance(value, type) and (is_bot or hasattr(value, "action_probabilities"))


def _whole_number(action: Any) -> int:
    if not isinstance(action, int | np.integer):
        raise LudogymError(f"its step(state) must return an action, not {shown(action)}")
    return int(action)


def _give_history(game: Game, seat: int, events: Array) -> None:
    """Make the game keep a history that begins with one seat's events, as after `Game.resample`."""
    log = EventLog(game.setup, 1, EVERYTHING)
    log._make_room(len(events))
    log.rings[0, seat, : len(events)] = events
    log.counts[0, seat] = len(events)
    game._keep(log)


def _generators_of(owner: Any, depth: int = 2) -> Iterator[Any]:
    """The random generators among an object's attributes, and among theirs, where a search bot has its evaluator's."""
    for value in getattr(owner, "__dict__", {}).values():
        if isinstance(value, np.random.RandomState | np.random.Generator) or type(value) is random.Random:
            yield value
        elif depth > 1:
            yield from _generators_of(value, depth - 1)


@contextmanager
def _reseeded(generators: list[Any], seed: int) -> Iterator[None]:
    """Give each generator a stream of its own from this seed, and afterwards put it back as it was."""
    own_seeds = np.random.SeedSequence(seed).generate_state(len(generators)).tolist()
    with ExitStack() as afterwards:
        for generator, own_seed in zip(generators, own_seeds, strict=True):
            if isinstance(generator, random.Random):
                afterwards.callback(generator.setstate, generator.getstate())
                generator.seed(own_seed)
            elif isinstance(generator, np.random.RandomState):
                afterwards.callback(generator.set_state, generator.get_state(legacy=False))
                generator.seed(own_seed)
            else:
                bits = generator.bit_generator
                afterwards.callback(setattr, bits, "state", bits.state)
                bits.state = type(bits)(own_seed).state
        yield
