"""OpenSpiel's `Game`, `State` and observer, over ours."""

import hashlib
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

DRAW = 0  # A chance node's only outcome.
LONGEST = 10_000_000  # More decisions than any cap allows.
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
    )


class CardGame(pyspiel.Game):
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
        super().__init__(_type(setup), info, {})
        self.setup, self.random = setup, random.Random(seed)

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        if parameters or (
            kind and (not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER)
        ):
            raise LudogymError("a Ludogym game can be observed only as one seat sees it")
        return _Observer(self.setup, bool(kind and kind.perfect_recall))

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return CardGame, (self.setup, self.random.getrandbits(64))


class CardState(pyspiel.State):
    """A chance node comes before the deal, and after each move that draws or shuffles a card.

    The cards' generator lies inside a `Game`, so every copy of one would meet the same cards. Here each chance node
    seeds it anew, from a generator that all the states share.
    """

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
        state.game = self.game.resample(int(sampler() * 2**53))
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
        else:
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

    def __str__(self) -> str:
        return self.game.text() if self.game else "Before the deal."


class _Observer:
    def __init__(self, setup: Setup, recalls: bool) -> None:
        self.tensor = None if recalls else np.zeros(setup.layout.size, np.float32)
        self.dict = {} if self.tensor is None else setup.layout.split(self.tensor)

    def set_from(self, state: CardState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.game.observation(player) if state.game else 0

    def string_from(self, state: CardState, player: int) -> str:
        if (game := state.game) is None:
            return f"seat {player}"
        if self.tensor is not None:
            return f"seat {player}\n{game.text(player)}"
        # A resampled game has lost the other seats' events. A digest of what a seat sees keeps its hands apart there.
        digest = hashlib.blake2b(game.observation(player).tobytes(), digest_size=8).hexdigest()
        waiting = "" if state._waiting is None or player != game.current_player else f" then {state._waiting}"
        return f"seat {player} {digest} {game.history(player).tolist()}{waiting}"
