"""One game, for search and analysis. It is the referee's view: it holds every card."""

from __future__ import annotations

import operator
import secrets
import threading
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ludogym.envs._engine.events import EVERYTHING, EventLog, require_events
from ludogym.envs._engine.journal import trace
from ludogym.envs._engine.kernels import DEAL_NEXT, REFUSED, STAY
from ludogym.envs._states.saving import check_foreign, check_records, dump_game, load_game
from ludogym.envs.authoring.record import Array, copy_records, named
from ludogym.envs.authoring.table import WORD, Status
from ludogym.envs.authoring.words import chosen, listing
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import Setup, claim_options, make_setup

ONLY_ROW = np.zeros(1, np.int64)
_NO_OBSERVATION = np.empty(0, np.float32)
_NO_MASK = np.empty(0, np.int8)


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
    """A table at one moment, which may lie between two decisions. `Game.step_traced` gives these.

    A viewer is a seat, or None for the referee, who sees every card.

    Attributes:
        setup: The game, options and deck.
        states: An array of one state record. What is written to it is not checked.
    """

    def __init__(self, setup: Setup, states: Array) -> None:
        check_records(setup, states)
        if not len(states):
            raise LudogymError("a position is one state record, not 0")
        if len(states) > 1:
            warnings.warn(f"a position is one state record, so only the first of {len(states)} is used", stacklevel=2)
            states = states[:1]
        self._hold(setup, states)

    @classmethod
    def _of(cls, setup: Setup, states: Array) -> Self:
        """From a record that the engine made, which needs no check."""
        position = object.__new__(cls)
        position._hold(setup, states)
        return position

    def _hold(self, setup: Setup, states: Array) -> None:
        self.setup = setup
        self.states = states

    @property
    def state(self) -> Any:
        """The game's state record, hidden cards included, with its fields as attributes."""
        return named(self.states)

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self.setup.num_players

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return bool(self.states["status"][0] == Status.OVER.value)

    def shares(self) -> Array:
        """Each side's share of the win: zeros until the end."""
        return self._score()[0]

    def returns(self) -> Array:
        """Each seat's reward, or its payoff in a game that has its own: zeros until the end."""
        return self._score()[1]

    def outcome(self) -> str:
        """Who won, in words; empty until the end."""
        winners = chosen(self.setup.sides, self.state.winners)
        if not winners:
            return ""
        forfeit = " by forfeit" if self.state.forfeited else ""
        return f"{listing(winners)} {'wins' if len(winners) == 1 else 'share the win'}{forfeit}."

    def text(self, viewer: int | None = None) -> str:
        """The table in words, as the viewer may see it: a seat, or None to show every card."""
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
        """The viewer, if it is None or a seat at this table."""
        return None if viewer is None else whole_number("seat", viewer, 0, self.num_players - 1)

    def __str__(self) -> str:
        return self.text()

    def _score(self) -> tuple[Array, Array]:
        shares = np.zeros((1, len(self.setup.sides)))
        rewards = np.zeros((1, self.num_players))
        self.setup.kernels.score_rows(self.states, ONLY_ROW, shares, rewards)
        return shares[0], rewards[0]


class Game(Position):
    """A game that waits for a decision, or is over. Start one with `ludogym.new_game`.

    It holds every card, so it is for search and analysis, never for a bot's eyes. Calls from several threads take
    turns. `copy.copy` and `copy.deepcopy` give a clone.

    Args:
        setup: The game, options and deck.
        states: An array of one state record, which is checked.
    """

    _log: EventLog | None = None
    _laid_out: Array | None = None  # A built position's state, before the rules went on to its first decision.
    _memories: list[Any]  # What `players` keeps for the bots with memory. Only a game with a log has it.

    def __init__(self, setup: Setup, states: Array) -> None:
        super().__init__(setup, states)
        check_foreign(setup, self.states)

    def _hold(self, setup: Setup, states: Array) -> None:
        self.setup = setup
        self.states = states
        self._lock = threading.RLock()

    @classmethod
    def deal(cls, setup: Setup, seed: int | None = None, *, history: bool = False) -> Game:
        """Deal a game.

        Args:
            setup: The game, options and deck.
            seed: One seed gives one game. None takes a fresh one.
            history: Whether to keep each seat's events, for `history` and for bots with memory.

        Returns:
            The game at its first decision.
        """
        game = cls._of(setup, setup.record.zeros())
        seeds = np.array([check_seed(seed)])
        if history:
            log = game._keep(EventLog(setup, 1, EVERYTHING))
            log.advance(game.states, setup.blank, ONLY_ROW, np.array([DEAL_NEXT]), seeds)
        else:
            setup.kernels.deal_rows(game.states, setup.kit, setup.blank, ONLY_ROW, seeds)
        return game

    @classmethod
    def deal_traced(
        cls, setup: Setup, seed: int | None = None, *, history: bool = False
    ) -> tuple[Game, list[Position]]:
        """Like `deal`, and also returns the table after each event of the deal."""
        game = cls._of(setup, copy_records(setup.blank))
        setup.kernels.start_one(game.states, check_seed(seed))
        if history:
            game._keep(EventLog(setup, 1, EVERYTHING))
        return game, game._events(STAY)

    @property
    def seed(self) -> int:
        """The seed that the game's chance follows."""
        return int(self.states["seed"][0])

    @property
    def current_player(self) -> int | None:
        """The seat to act, or None once the game is over."""
        return None if self.is_over else int(self.states["player"][0])

    @property
    def has_history(self) -> bool:
        """Whether the game keeps each seat's events."""
        return self._log is not None

    def legal_actions(self) -> list[int]:
        """The actions open to the seat to act, in rising order; none once the game is over."""
        actions = []
        for word, bits in enumerate(self.states["legal"][0].tolist()):
            bits &= (1 << WORD) - 1
            while bits:
                actions.append(word * WORD + (bits & -bits).bit_length() - 1)
                bits &= bits - 1
        return actions

    def step(self, action: int) -> None:
        """Play a legal action. Any other raises `IllegalActionError`, and leaves the game as it was."""
        setup = self.setup
        if type(action) is not int or not 0 <= action < setup.num_actions:
            action = check_action(setup, action)
        with self._lock:
            if self._log is not None:
                self._log.advance(self.states, setup.blank, ONLY_ROW, self._legal_order(action))
            elif setup.kernels.step_one(self.states, setup.kit, action, _NO_OBSERVATION, _NO_MASK) == REFUSED:
                raise self.refusal(action)

    def step_traced(self, action: int) -> list[Position]:
        """Like `step`, and returns the table after each event that follows: each draw, each parcel turned."""
        with self._lock:
            return self._events(int(self._legal_order(check_action(self.setup, action))[0]))

    def observation(self, seat: int | None = None) -> Array:
        """What a seat knows, as a flat float32 array. By default the seat is the one that is asked, or was last."""
        return self._look(seat)[0]

    def action_mask(self, seat: int | None = None) -> Array:
        """The legal actions as booleans. A seat that is not asked has only the last action, as a placeholder."""
        return self._look(seat)[1].view(np.bool_)

    def history(self, seat: int | None = None) -> Array:
        """All the events that a seat has seen, in a game made with `history=True`.

        Args:
            seat: By default the one that is asked, or was last.

        Returns:
            An int32 array of (events, 5), newest last: each event's type, who, card, where and detail.
        """
        if self._log is None:
            raise LudogymError("this game keeps no events: make it with history=True")
        with self._lock:
            return self._log.since(ONLY_ROW, np.array([self._seat(seat)]), np.zeros(1, np.int64))[0]

    def describe(self, action: int) -> str:
        """An action of the seat to act, in words."""
        return self.setup.spec.describe(self.setup, self.state, check_action(self.setup, action))

    def clone(self) -> Game:
        """An independent copy, with the same future draws and the same history."""
        with self._lock:
            clone = Game._of(self.setup, copy_records(self.states))
            clone._laid_out = self._laid_out
            if self._log is not None:
                clone._keep(self._log.copy())
        return clone

    def resample(self, seed: int | None = None) -> Game:
        """Deal afresh all that the acting seat cannot know, for search.

        Args:
            seed: One seed gives one deal. None takes a fresh one.

        Returns:
            A clone that the seat cannot tell from this game. Of the history it keeps only that seat's.
        """
        clone = self.clone()
        if clone.is_over:
            raise LudogymError("the game is over, so there is no acting seat to resample for")
        self.setup.kernels.resample_all(clone.states, self.setup.kit, check_seed(seed))
        clone._laid_out = None
        if clone._log is not None:
            clone._log.forget_others(clone._seat(None))
        return clone

    def to_json(self) -> str:
        """The position, with its options and future draws, as text for `from_json`. A history is not included."""
        with self._lock:
            return dump_game(self.setup, self.states)

    @classmethod
    def from_json(cls, text: str | bytes) -> Game:
        """The game that `to_json` wrote. A damaged or impossible one raises `LudogymError`."""
        return cls._of(*load_game(text))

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

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        return self.clone()

    def __reduce__(self) -> tuple[Callable[..., Game], tuple[str], Any]:
        clone = self.clone()
        return Game.from_json, (clone.to_json(),), {"_log": clone._log, "_memories": [], "_laid_out": clone._laid_out}

    def _past(self) -> EventLog | None:
        """The game's events so far, if they are known.

        A built position runs on until a seat is asked, and where that is can depend on hidden cards. So its history
        begins where it was laid out. It can be made again until the first move, even without `history=True`.
        """
        if self._log is not None or self._laid_out is None or self.states["decisions"].any():
            return self._log
        log = EventLog(self.setup, 1, EVERYTHING)
        log.advance(copy_records(self._laid_out), self.setup.blank, ONLY_ROW, np.array([STAY]))
        return log

    def _keep(self, log: EventLog) -> EventLog:
        require_events(self.setup, "history")
        self._log = log
        self._memories = []
        return log

    def _seat(self, seat: int | None) -> int:
        viewer = self.check_viewer(seat)
        return int(self.states["player"][0]) if viewer is None else viewer

    def _legal_order(self, action: int) -> Array:
        order = np.array([action])
        if self.setup.kernels.find_illegal(self.states, ONLY_ROW, order) == 0:
            raise self.refusal(action)
        return order

    def _look(self, seat: int | None) -> tuple[Array, Array]:
        setup = self.setup
        seeds = np.empty(1, np.int64)
        observations = np.empty((1, setup.layout.size), np.float32)
        masks = np.empty((1, setup.num_actions), np.int8)
        with self._lock:
            setup.kernels.look_rows(self.states, setup.kit, ONLY_ROW, self._seat(seat), observations, masks, seeds)
        return observations[0], masks[0]

    def _events(self, action: int) -> list[Position]:
        """A copy is traced, so that an interrupt never leaves the game between two decisions."""
        setup = self.setup
        states = copy_records(self.states)
        positions = [Position._of(setup, copy_records(states)) for _ in trace(setup, states, action)]
        if self._log is not None:
            self._log.advance(self.states, setup.blank, ONLY_ROW, np.array([action]))
        self.states.view(np.uint8)[:] = states.view(np.uint8)
        return positions


def new_game(game: str, seed: int | None = None, *, position: Any = None, history: Any = None, **options: Any) -> Game:
    """Deal a game, or build a position from named cards.

    Args:
        game: The game's name, such as "facestamp".
        seed: One seed gives one game. None takes a fresh one.
        position: A dict of the cards, scores and turn that are to be as named. The rest is dealt at random.
        history: True keeps each seat's events, for `Game.history` and for bots with memory.
        **options: The game's options, such as `num_players` and `deck`.

    Returns:
        The game at its first decision.
    """
    keywords = {"position": position, "history": history}
    setup = make_setup(game, **options, **claim_options(game, keywords))
    history = one_of("history", False if keywords.get("history") is None else history, (False, True))
    if keywords.get("position") is None:
        return Game.deal(setup, seed, history=history)
    from ludogym.envs._states.positions import lay_out, run_to_decision

    laid_out = lay_out(setup, position, check_seed(seed))
    built = Game._of(setup, run_to_decision(setup, laid_out))
    built._laid_out = laid_out
    if history and (past := built._past()):
        built._keep(past)
    return built
