"""The protocols that a bot implements, and the functions that ask bots for their moves."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ludogym.envs._bots.blame import BOT_FAULTS, blame, policy_name as policy_name, raised
from ludogym.envs._bots.compiled import CompiledBot
from ludogym.envs._bots.language import FailedMoves, ServerError, reads_words
from ludogym.envs._bots.memory import Context as Context, Memory, always_gets_context, context_parameter
from ludogym.envs._engine.events import EventLog, require_events
from ludogym.envs._states.saving import check_records
from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.authoring.table import Status
from ludogym.envs.batch import Batch
from ludogym.envs.errors import IllegalActionError, LudogymError, printable, shown
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup


@runtime_checkable
class Policy(Protocol):
    """A bot: any object with this `act`. It may also have a `name`, and a `check(setup)` that raises to refuse a game.

    A bot whose `act` has a fourth parameter named `context` is given a `Context`, for memory.
    """

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        """Choose a move in each of several games.

        Args:
            observations: What the acting seats know: float32, a row a decision.
            masks: Their legal actions, as booleans.
            seeds: A whole number a row. Draw all randomness from these, so that one seed gives one result.

        Returns:
            One legal action a row, as whole numbers.
        """


@runtime_checkable
class SearchPolicy(Protocol):
    """A bot that looks ahead. One with this method is asked through it, not through `act`."""

    def act_on_views(self, views: Views, seeds: Array) -> Array:
        """Choose a move in each of several games.

        Args:
            views: What each acting seat knows, from which it can sample whole games.
            seeds: A whole number a view, for all randomness.

        Returns:
            One legal action a view, as whole numbers.
        """


class View:
    """One seat's knowledge of a game.

    Attributes:
        observation: The seat's observation.
        mask: Its legal actions, as booleans.
    """

    def __init__(self, guess: Game, observation: Array, mask: Array) -> None:
        self._guess = guess
        self.observation = observation
        self.mask = mask

    def resample(self, seed: int) -> Game:
        """A game that this seat cannot tell from the true one. Each seed deals the hidden cards anew."""
        return self._guess.resample(int(seed) if isinstance(seed, np.integer) else seed)


class Views:
    """A sequence of `View`. The records are resampled before a bot gets them, so the true games are not in here.

    Attributes:
        setups: Each view's setup.
        observations: The observations, a row a view.
        masks: The legal actions, a row a view.
        guesses: For each view, the state record of one game that fits it.
    """

    def __init__(self, setups: Sequence[Setup], states: Array, observations: Array, masks: Array) -> None:
        self.setups = setups
        self.observations = observations
        self.masks = masks
        check_records(setups[0], states[:1])
        self.guesses = copy_records(states)
        if len(status := self.guesses["status"][self.guesses["status"] != Status.ASKING.value]):
            if (status != Status.OVER.value).any():
                raise LudogymError("only a game that waits for a decision has a view")
            warnings.warn("a search bot is asked about a game that is over", stacklevel=2)
        setups[0].kernels.resample_all(self.guesses, setups[0].kit, np.uint64(0))

    def __len__(self) -> int:
        return len(self.guesses)

    def __getitem__(self, row: int) -> View:
        guess = Game._of(self.setups[row], self.guesses[[row]])
        return View(guess, self.observations[row], self.masks[row])

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))


def has_memory(policy: Any) -> bool:
    """Whether the policy takes a `Context`."""
    return context_parameter(policy) is not None


def check_policy(policy: Any, setup: Setup) -> Any:
    """The policy to seat at this table, if it can play there.

    A policy may offer `check(setup)` to refuse a game. If its class has `for_table(setup)`, what that returns is seated
    in its place. A wrapper that only forwards this method is not asked, since the answer would leave the wrapper out.
    """
    if isinstance(policy, type) or not any(callable(getattr(policy, name, None)) for name in ("act", "act_on_views")):
        cure = "a bot needs a method act(observations, masks, seeds)"
        raise LudogymError(f"{shown(policy)} is not a policy: {cure}")
    if hasattr(type(policy), "for_table"):
        policy = policy.for_table(setup)
    if callable(check := getattr(policy, "check", None)):
        check(setup)
    if _needs_context(policy):
        require_events(setup)
    return policy


def prepare(batch: Batch, policies: Iterable[Any], events: int = 0) -> None:
    """Keep events if `events` or a bot's context needs them. Call it before dealing, and when the bots change."""
    policies = [policy for policy in policies if policy is not None]
    if events or (batch.setup.events and any(map(has_memory, policies))):
        batch.keep_events(events)
    if any(map(reads_words, policies)):
        batch._keep_words()
    if batch._log is None and any(map(always_gets_context, policies)):
        batch._log = EventLog(batch.setup, batch.size, 0)  # In a game with no `witness` rule it stays empty.


def close_games(batch: Batch, rows: Any = None) -> None:
    """Call `end(ids, rewards)` of the bots with memory, for games that have ended or are abandoned (with reward 0).

    Dealing a row again does so too. No id is ended twice.
    """
    with batch.lock:
        batch._close(rows)


def close_game(game: Game) -> None:
    """Like `close_games`, for the bots that `choose_in_game` has asked about this game."""
    if game.has_history:
        close_games(Batch._around(game))


def choose(policy: Any, batch: Batch, rows: Array, name: str | None = None) -> Array:
    """The policy's answers in some live games: whole numbers, one a game, not yet known to be legal."""
    if always := always_gets_context(policy):
        prepare(batch, [policy])
    if batch._log is None or not has_memory(policy) or not (batch.setup.events or reads_words(policy) or always):
        return _ask(policy, batch, rows, name)
    rows = batch._rows(rows, once=True)
    memory = next((each for each in batch._memories if each.policy is policy), None)
    if memory is None:
        batch._memories.append(memory := Memory(policy, name, batch._log))
    actions = np.empty(len(rows), np.int64)
    tables = rows % len(batch.setups)
    for setup in dict.fromkeys(batch.setups):  # A context has one setup.
        here = np.array([each is setup for each in batch.setups])[tables]
        if len(own := rows[here]):
            with batch.lock:
                context = memory.context(batch._log, setup, own, batch.players(own))
            actions[here] = _ask(policy, batch, own, name, context=context)
    return actions


def choose_legal(policy: Any, batch: Batch, rows: Array, name: str | None = None) -> Array:
    """Like `choose`, and the moves are legal. None is played."""
    actions = choose(policy, batch, rows, name)
    _check_moves(policy, batch, rows, name, actions)
    return actions


def take_turn(policy: Any, batch: Batch, rows: Array, name: str | None = None) -> Array:
    """Let the policy make one move in each of these live games, and return the moves. On a fault, no game changes."""
    actions = choose(policy, batch, rows, name)
    try:
        batch.play(actions, rows)
    except IllegalActionError:
        _check_moves(policy, batch, rows, name, actions)
        raise
    return actions


def ask_each_bot(
    policies: Sequence[Any],
    batch: Batch,
    rows: Array,
    owners: Array,
    names: Sequence[str] | None = None,
    ask: Callable[[Any, Batch, Array, str | None], Array] = take_turn,
) -> list[tuple[Array, Array]]:
    """Ask every bot once, for all the games in which it is to move, and return each bot's rows and actions.

    `owners` gives, for each of the `rows`, the index in `policies` of the bot to move; a negative index skips the row.
    `ask` is `take_turn`, which also plays the moves, or `choose_legal`, which leaves that to the caller.
    """
    return list(_turns(policies, batch, rows, owners, names, ask))


def play_to_the_end(
    policies: Sequence[Any],
    batch: Batch,
    seated: Array,
    names: Sequence[str] | None = None,
    ask: Callable[[Any, Batch, Array, str | None], Array] = take_turn,
) -> Iterator[tuple[Array, Array]]:
    """Let bots play every game of the batch to its end, yielding the rows and actions of each call of a bot.

    `seated` has a row for each game, which gives each seat's bot as an index in `policies`. `ask` must play the moves.
    """
    live = np.flatnonzero(~batch.over())
    while len(live):
        yield from _turns(policies, batch, live, seated[live, batch.players(live)], names, ask)
        live = live[~batch.over(live)]


def _turns(
    policies: Sequence[Any], batch: Batch, rows: Array, owners: Array, names: Sequence[str] | None, ask: Any
) -> Iterator[tuple[Array, Array]]:
    for index, policy in enumerate(policies):
        if len(own := rows[owners == index]):
            yield own, ask(policy, batch, own, names[index] if names else None)


def choose_in_game(policy: Any, game: Game, name: str | None = None) -> int:
    """The legal move that the policy makes in one live game: the same as it would in a batch.

    A bot with memory needs a game with a history. When first asked for a seat, it is given all that seat's events.
    """
    batch = Batch._around(game)
    if batch.over()[0]:
        raise LudogymError("the game is over, so there is no move to choose")
    if not game.has_history and _needs_context(policy):
        raise LudogymError(f"the bot {shown(name or policy_name(policy))} has memory: make the game with history=True")
    return int(choose_legal(policy, batch, batch.all_rows, name)[0])


def _needs_context(policy: Any) -> bool:
    """A bot whose context has a default plays without one where there are no events."""
    return (parameter := context_parameter(policy)) is not None and parameter.default is parameter.empty


def _ask(policy: Any, batch: Batch, rows: Array, name: str | None, **context: Context) -> Array:
    if compiled := CompiledBot.of(policy, batch.setup):
        return compiled.decide(batch, rows)
    with batch.lock:
        observations, masks, seeds = batch.look(rows)
        views = None
        if hasattr(policy, "act_on_views"):
            setups = [batch.setups[row % len(batch.setups)] for row in rows]
            views = Views(setups, batch.states[rows], observations, masks)
    try:
        if views is None:
            answer = policy.act(observations, masks, seeds, **context)
        else:
            answer = policy.act_on_views(views, seeds, **context)
    except ServerError:
        raise
    except FailedMoves as error:
        raise blame(policy, name, printable(str(error)), batch.game(rows[min(error.failures)])) from error
    except BOT_FAULTS as error:
        raise blame(policy, name, raised(error), batch.game(rows[0]), len(rows)) from error
    try:
        actions = np.asarray(answer)
    except Exception:
        actions = np.empty(0)
    if actions.shape != (len(rows),) or actions.dtype.kind not in "iu":
        fault = f"returned {shown(answer)}, not {len(rows)} whole numbers, one a game"
        raise blame(policy, name, fault, batch.game(rows[0]), len(rows))
    return actions


def _check_moves(policy: Any, batch: Batch, rows: Array, name: str | None, actions: Array) -> None:
    if (bad := batch.first_illegal(actions, rows)) is not None:
        game = batch.game(rows[bad])
        raise blame(policy, name, f"broke the rules: {game.refusal(int(actions[bad]))}", game) from None
