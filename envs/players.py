"""What a virtual player is, and how one is asked for its moves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.batch import Batch
from ludogym.envs.errors import IllegalActionError, LudogymError, PolicyError, printable, shown
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup


@runtime_checkable
class Policy(Protocol):
    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        """One legal action a row. All randomness should come from the row's seed."""


@runtime_checkable
class SearchPolicy(Protocol):
    def act_on_views(self, views: Views, seeds: Array) -> Array:
        """One legal action a view. A policy with this method is asked through it, not through `act`."""


class View:
    """One seat's knowledge of a game."""

    def __init__(self, guess: Game, observation: Array, mask: Array) -> None:
        self._guess, self.observation, self.mask = guess, observation, mask

    def resample(self, seed: int) -> Game:
        """A game that this seat cannot tell from the true one."""
        return self._guess.resample(int(seed) if isinstance(seed, np.integer) else seed)


class Views:
    """A sequence of views. The records are resampled before a bot gets them, so the true games are not in here."""

    def __init__(self, setups: Sequence[Setup], states: Array, observations: Array, masks: Array) -> None:
        self.setups, self.observations, self.masks = setups, observations, masks
        self.guesses = copy_records(states)
        setups[0].kernels.resample_all(self.guesses, setups[0].kit, np.uint64(0))

    def __len__(self) -> int:
        return len(self.guesses)

    def __getitem__(self, row: int) -> View:
        guess = Game(self.setups[row], self.guesses[[row]])
        return View(guess, self.observations[row], self.masks[row])

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))


def policy_name(policy: object) -> str:
    return printable(str(getattr(policy, "name", type(policy).__name__)))


def check_policy(policy: Any, setup: Setup) -> Any:
    """The object, if it can play this game. A policy may offer `check(setup)` to refuse one."""
    if isinstance(policy, type) or not isinstance(policy, Policy | SearchPolicy):
        raise LudogymError(f"{shown(policy)} is not a policy: it needs a method act(observations, masks, seeds)")
    if callable(check := getattr(policy, "check", None)):
        check(setup)
    return policy


def choose(policy: Any, batch: Batch, rows: Array, name: str | None = None) -> Array:
    """The policy's answers in some live games: whole numbers, one a game, not yet known to be legal."""
    observations, masks, seeds = batch.look(rows)
    try:
        if hasattr(policy, "act_on_views"):
            setups = [batch.setups[row % len(batch.setups)] for row in rows]
            answer = policy.act_on_views(Views(setups, batch.states[rows], observations, masks), seeds)
        else:
            answer = policy.act(observations, masks, seeds)
    except Exception as error:
        fault = f"raised {type(error).__name__}: {printable(str(error))}"
        raise _blame(policy, name, fault, batch, rows[0], len(rows)) from error
    try:
        actions = np.asarray(answer)
    except Exception:
        actions = np.empty(0)
    if actions.shape != (len(rows),) or actions.dtype.kind not in "iu":
        fault = f"returned {shown(answer)}, not {len(rows)} whole numbers, one a game"
        raise _blame(policy, name, fault, batch, rows[0], len(rows))
    return actions


def take_turn(policy: Any, batch: Batch, rows: Array, name: str | None = None) -> Array:
    """Let the policy make one move in each of these live games, and return the moves. On a fault, no game changes."""
    actions = choose(policy, batch, rows, name)
    try:
        batch.play(actions, rows)
    except IllegalActionError:
        row, action = next(pair for pair in zip(rows, actions, strict=True) if pair[1] not in _legal(batch, pair[0]))
        raise _blame(policy, name, f"broke the rules: {batch.game(row).refusal(int(action))}", batch, row, 1) from None
    return actions


def choose_in_game(policy: Any, game: Game, name: str | None = None) -> int:
    """The legal move that the policy makes in one live game: the same as it would in a batch."""
    if game.is_over:
        raise LudogymError("the game is over, so there is no move to choose")
    batch = Batch(game.setup, 1)
    batch.deal([0])
    batch.states[:] = game.states
    return int(take_turn(policy, batch, np.zeros(1, np.int64), name)[0])


def _legal(batch: Batch, row: int) -> list[int]:
    return batch.game(row).legal_actions()


def _blame(policy: Any, name: str | None, fault: str, batch: Batch, row: int, asked: int) -> PolicyError:
    game = batch.game(row)
    which = f"The first of the {asked} positions it was given" if asked > 1 else "The position"
    return PolicyError(
        f"bot '{printable(name) if name else policy_name(policy)}' {fault}\n"
        f"{which} (seat {game.current_player}, game seed {game.seed}):\n{game.text(game.current_player)}"
    )
