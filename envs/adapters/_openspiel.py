"""A Ludogym game as OpenSpiel's `Game`, `State` and observer, with what OpenSpiel calls sampled chance."""

import hashlib
import random
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyspiel

from ludogym.envs.adapters._openspiel_parameters import from_parameters, specification, to_parameters
from ludogym.envs.errors import MAX_SEED, LudogymError, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

DRAW = 0  # A chance node's only outcome.
LONGEST = 10_000_000  # More decisions than any limit on a game's length allows.
LARGEST_PAYOFF = 1e9  # OpenSpiel wants bounds, and a game with payoffs of its own declares none.
_Type = pyspiel.GameType


def _is_zero_sum(setup: Setup) -> bool:
    return setup.spec.payoff is None and setup.num_players == len(setup.sides)  # A dummy's win pays no seat.


def _type(setup: Setup) -> Any:
    return _Type(
        short_name=f"ludogym_{setup.game}",
        long_name=f"Ludogym {setup.game}",
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.SAMPLED_STOCHASTIC,
        information=_Type.Information.IMPERFECT_INFORMATION,
        utility=_Type.Utility.ZERO_SUM if _is_zero_sum(setup) else _Type.Utility.GENERAL_SUM,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=4,
        min_num_players=1,
        provides_information_state_string=bool(setup.events),
        provides_information_state_tensor=False,  # A history has no bound, so no tensor of one size holds it.
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=specification(setup.game),
    )


@cache
def _loader(game: str) -> Callable[[dict[str, Any]], "CardGame"]:
    """What `pyspiel.load_game` calls for this game."""

    def load(parameters: dict[str, Any]) -> CardGame:
        return CardGame(*from_parameters(game, parameters))

    # OpenSpiel lets go of this function after Python has shut down, which crashes if that was the last reference.
    load.itself = load  # type: ignore[attr-defined]
    return load


class CardGame(pyspiel.Game):
    """Making one registers its game with OpenSpiel.

    Attributes:
        setup: The game and its options.
        random: The generator from which the chance nodes of all its states draw.
    """

    def __init__(self, setup: Setup, seed: int | None) -> None:
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.num_actions,
            max_chance_outcomes=1,
            num_players=setup.num_players,
            min_utility=-LARGEST_PAYOFF if setup.spec.payoff else -1 / (len(setup.sides) - 1),
            max_utility=LARGEST_PAYOFF if setup.spec.payoff else 1.0,
            utility_sum=0.0 if _is_zero_sum(setup) else None,
            max_game_length=LONGEST,
        )
        super().__init__(_type(setup), info, to_parameters(setup))
        self.setup = setup
        self.random = random.Random(seed)
        pyspiel.register_game(self.get_type(), _loader(setup.game))

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def state_at(self, game: Game) -> "CardState":
        """A state for a seated bot to decide in. It has no `history()`, and all its randomness is this game's."""
        state = CardState(self)
        state.game = game
        state._ignores_sampler = True
        return state

    def chance_sampler(self) -> "_ChanceSampler":
        """A `chance_event_sampler` for `rl_environment.Environment`, whose `seed` then fixes the cards."""
        return _ChanceSampler(self)

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        if parameters or (
            kind and (not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER)
        ):
            raise LudogymError("a Ludogym game can be observed only as one seat sees it")
        return _Observer(self.setup, bool(kind and kind.perfect_recall))

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return _restore_game, (self.setup, self.random.getstate())


def _restore_game(setup: Setup, generator_state: Any) -> CardGame:
    game = CardGame(setup, 0)
    game.random.setstate(generator_state)
    return game


def _restore_state(game: CardGame, serialized: str) -> "CardState":
    state: CardState = game.deserialize_state(serialized)
    return state


class _ChanceSampler:
    """OpenSpiel's own sampler seeds only its choice among a chance node's outcomes, and here there is just one."""

    def __init__(self, game: CardGame) -> None:
        self._game = game

    def seed(self, seed: int | None = None) -> None:
        self._game.random.seed(None if seed is None else whole_number("seed", seed, 0, MAX_SEED))

    def __call__(self, state: "CardState") -> int:
        return DRAW


class CardState(pyspiel.State):
    """A state, with a chance node before the deal and after each move that draws or shuffles a card.

    The cards' generator lies inside a `Game`, so every copy of one would meet the same cards. Here each chance node
    seeds that generator anew, from the one that all the states share.

    Attributes:
        game: Ludogym's `Game` in this state, or None before the deal.
    """

    _ignores_sampler = False  # OpenSpiel's ISMCTS resamples with a sampler that it seeds by the clock.

    def __init__(self, spiel: CardGame) -> None:
        super().__init__(spiel)
        self.game: Game | None = None
        self._waiting: int | None = None  # The move that the coming chance node carries out.

    def current_player(self) -> int:
        if self.game is None or self._waiting is not None:
            return int(pyspiel.PlayerId.CHANCE)
        return int(pyspiel.PlayerId.TERMINAL) if (seat := self.game.current_player) is None else seat

    def is_terminal(self) -> bool:
        return self.game is not None and self.game.is_over

    def returns(self) -> list[float]:
        return self.game.returns().tolist() if self.game else [0.0] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(DRAW, 1.0)]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "CardState":
        if self.game is None or player != self.current_player():
            raise LudogymError("a game can be resampled only for the seat to act")
        state: CardState = self.clone()
        uniform = self.get_game().random.random if self._ignores_sampler else sampler
        state.game = self.game.resample(int(uniform() * 2**53))
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return self.game.legal_actions() if self.game else []

    def _apply_action(self, action: int) -> None:
        spiel = self.get_game()
        if self.game is None:
            self.game = Game.deal(spiel.setup, spiel.random.getrandbits(64), history=bool(spiel.setup.events))
        elif self._waiting is not None:
            self.game.states["rng"] = spiel.random.getrandbits(64)
            self.game.step(self._waiting)
            self._waiting = None
        else:  # Try the move. If it drew a random number, it waits for a chance node instead.
            after = self.game.clone()
            after.step(action)
            if after.states["rng"][0] == self.game.states["rng"][0]:
                self.game = after
            else:
                self._waiting = action

    def _action_to_string(self, player: int, action: int) -> str:
        return "draw" if player == pyspiel.PlayerId.CHANCE else self.get_game().setup.actions[action]

    def __deepcopy__(self, memo: dict[int, Any]) -> "CardState":
        return self.clone()

    def __copy__(self) -> "CardState":
        return self.clone()

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return _restore_state, (self.get_game(), self.serialize())

    def __str__(self) -> str:
        return self.game.text() if self.game else "Before the deal."


class _Observer:
    """One seat's observation, as a tensor and as text; or with perfect recall its information state, as text alone."""

    def __init__(self, setup: Setup, perfect_recall: bool) -> None:
        self._setup = setup
        self.tensor = None if perfect_recall else np.zeros(setup.layout.size, np.float32)
        self.dict = {} if self.tensor is None else setup.layout.split(self.tensor)

    def set_from(self, state: CardState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.game.observation(player) if state.game else 0

    def string_from(self, state: CardState, player: int) -> str:
        if self.tensor is None and not self._setup.events:
            raise LudogymError(
                f"{self._setup.game} has no information state, which is made of a seat's events: its GameSpec lacks "
                "the witness rule. Add that rule, or use the observation, as with ISMCTS's use_observation_string=True"
            )
        if (game := state.game) is None:
            return f"seat {player}"
        if self.tensor is not None:
            return f"seat {player}\n{game.text(player)}"
        # A resampled game has lost the other seats' events. A digest of what a seat sees keeps its hands apart there.
        digest = hashlib.blake2b(game.observation(player).tobytes(), digest_size=8).hexdigest()
        waiting = "" if state._waiting is None or player != game.current_player else f" then {state._waiting}"
        return f"seat {player} {digest} {game.history(player).tolist()}{waiting}"
