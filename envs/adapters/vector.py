"""The native batch behind `gym.make_vec`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ludogym.envs._engine.kernels import DEAL_NEXT, STAY
from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ludogym.envs.adapters.seating import make_seating
from ludogym.envs.adapters.single import ON_ILLEGAL
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, one_of, shown
from ludogym.envs.game import Game, check_seed
from ludogym.envs.setup import Setup

Info = dict[str, Any]

_KEYS = ("action_mask", "player", "rewards", "shares", "illegal_action")
_FLAGS = tuple(f"_{key}" for key in _KEYS)  # Gymnasium pairs each key with the games that have it.


class CardGameVectorEnv(VectorEnv[Array, Array, Array]):
    """Game `i` of a batch seeded with `s` is the single environment's game with seed `s + i`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        setup: Setup | Sequence[Setup],
        num_envs: int = 1,
        opponents: Any = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int | None = None,
        render_mode: str | None = None,
        render_all_hands: bool = False,
    ) -> None:
        self.batch = Batch(setup, num_envs, num_threads)
        self.setup, self.layout, self.num_envs = self.batch.setup, self.batch.setup.layout, self.batch.size
        self.single_observation_space = self.setup.observation_space()
        self.single_action_space = self.setup.action_space()
        self.single_state_space = self.setup.state_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, [each.value for each in AutoresetMode]))
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode, render_all_hands)
        self._seating = make_seating(self.batch, opponents, seat)
        self._ended = np.empty(0, np.int64)  # The games whose end was reported, and that were not dealt again.
        self._players = np.zeros(self.num_envs, np.int64)
        self._started = self._playing = False

    @cached_property
    def observation_space(self) -> gymnasium.Space[Array]:  # type: ignore[override]
        """Made on demand: its bounds take more memory than the games do."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        """`seed` is one number or one a game. `options={"reset_mask": mask}` deals only those games again."""
        picked, rows = self._reset_mask(options), self.batch.all_rows
        seeds, seeded = self._seeds(seed)
        if not self._started:
            fresh = self.np_random.integers(MAX_SEED, size=self.num_envs, dtype=np.uint64)
            self.batch.deal(np.where(seeded, seeds, fresh))
        else:
            self.batch.deal(seeds[picked & seeded], rows[picked & seeded])
            self.batch.deal(None, rows[picked & ~seeded])
        self._started, self._playing = True, False
        self._ended = self._ended[~picked[self._ended]]
        observations, masks, players, _ = self._reach_caller(rows[picked])
        _, info = self._report(masks, players, np.zeros(self.num_envs, np.bool_))
        self._hand_over(players)
        return observations, info

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        orders, dealt = self._orders(actions), self._ended
        self._playing = False  # Stays so if a virtual player fails, since the turn is then not the learner's.
        if self._seating is None:
            observations, masks, players, ended = self.batch.advance(orders)
        else:
            moving = np.flatnonzero(orders != DEAL_NEXT)
            self.batch.play(orders[moving], moving, forfeit=True)
            self.batch.deal(None, dealt)
            observations, masks, players, ended = self._reach_caller(dealt)
        ended[dealt] = False  # A game that ends before the caller's first turn is reported by the next step.
        rewards, info = self._report(masks, players, ended)
        self._ended = ended.nonzero()[0]
        if self.autoreset_mode is AutoresetMode.SAME_STEP and len(self._ended):
            info = self._deal_at_once(observations, info, ended)
        self._hand_over(info["player"])
        return observations, rewards, ended, np.zeros(self.num_envs, np.bool_), info

    def action_masks(self) -> Array:
        """The legal actions as booleans, a row a game."""
        return self.batch.masks()

    def state(self) -> Array:
        """Each acting seat's observation followed by the hidden cards, for critics."""
        return self.batch.reveal()

    def get_game(self, index: int) -> Game:
        """A copy of one game in play."""
        return self.batch.game(index)

    def render(self) -> Any:
        if self.render_mode == "human":
            return self._renderer.render(self.get_game(0), int(self._players[0]))
        if self.render_mode is None:
            return None
        return tuple(self._renderer.render(self.get_game(row), int(seat)) for row, seat in enumerate(self._players))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes an environment whose constructor raised.
            self._renderer.close()

    def _reset_mask(self, options: dict[str, Any] | None) -> Array:
        if not options or "reset_mask" not in options:
            return np.ones(self.num_envs, np.bool_)
        mask = np.asarray(options["reset_mask"])
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise LudogymError(f"reset_mask must hold {self.num_envs} booleans, not {shown(options['reset_mask'])}")
        if not self._playing and not mask.all():
            raise gymnasium.error.ResetNeeded("reset every game before you reset only some")
        return mask

    def _seeds(self, seed: Any) -> tuple[Array, Array]:
        """A seed for each game, and whether it was given."""
        if seed is None:
            return np.zeros(self.num_envs, np.uint64), np.zeros(self.num_envs, np.bool_)
        if not isinstance(seed, list | tuple | np.ndarray):
            seeds = check_seed(seed) + self.batch.all_rows.astype(np.uint64)
            super().reset(seed=int(seed))
            return seeds, np.ones(self.num_envs, np.bool_)
        if (seed.shape if isinstance(seed, np.ndarray) else (len(seed),)) != (self.num_envs,):
            raise LudogymError(f"expected {self.num_envs} seeds, one a game, not {shown(seed)}")
        seeds = np.array([check_seed(0 if each is None else each) for each in seed])
        return seeds, np.array([each is not None for each in seed])

    def _orders(self, actions: Any) -> Array:
        """The checked actions, with DEAL_NEXT in place of those that follow a game's end."""
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no games are in play: call reset()")
        if self.autoreset_mode is AutoresetMode.DISABLED and len(self._ended):
            raise gymnasium.error.ResetNeeded(f"game {self._ended[0]} is over: reset it with options['reset_mask']")
        try:
            given = np.asarray(actions)
        except ValueError:  # A ragged list.
            given = np.empty(0)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalActionError(f"expected {self.num_envs} whole numbers, one action a game, not {shown(actions)}")
        orders = given.astype(np.int64)
        orders[self._ended] = 0
        if orders.view(np.uint64).max() >= self.setup.num_actions:  # A negative action reads as a huge one.
            row = orders.view(np.uint64).argmax()
            raise IllegalActionError(
                f"game {row}: an action is from 0 to {self.setup.num_actions - 1}, not {given[row]}"
            )
        if self.on_illegal == "raise":
            for row in np.flatnonzero(~self.batch.masks()[self.batch.all_rows, orders] & ~self.batch.over())[:1]:
                raise IllegalActionError(f"game {row}: {self.get_game(row).refusal(int(orders[row]))}")
        orders[self._ended] = DEAL_NEXT
        return orders

    def _reach_caller(self, dealt: Array) -> tuple[Array, Array, Array, Array]:
        """Seat the learner in the games just dealt, let the virtual players move, and look at every game."""
        if self._seating:
            self._seating.sit(dealt)
            self._seating.play_until_learner(self.batch.all_rows)
        return self.batch.advance(np.full(self.num_envs, STAY), self._seating.learners if self._seating else None)

    def _report(self, masks: Array, players: Array, ended: Array) -> tuple[Array, Info]:
        """The rewards of the seats that just acted, and the info."""
        own, shares, rewards, illegal = self.batch.results(ended, self._players)
        info = dict(zip(_KEYS, (masks, players, rewards, shares, illegal), strict=True))
        info.update(zip(_FLAGS, np.ones((len(_FLAGS), self.num_envs), np.bool_), strict=True))
        return own, info

    def _deal_at_once(self, observations: Array, info: Info, ended: Array) -> Info:
        """Same-step autoreset: the ends move to `final_obs` and `final_info`, and the new games take their places."""
        rows, self._ended = self._ended, self._ended[:0]
        final_observations = np.full(self.num_envs, None, object)
        final_observations[rows] = np.fromiter(observations[rows], object, len(rows))
        self.batch.deal(None, rows)
        if self._seating:
            observations[:], masks, players, _ = self._reach_caller(rows)
        else:
            masks, players = info["action_mask"].copy(), self.batch.players()
            observations[rows], masks[rows], _ = self.batch.look(rows)
        return self._report(masks, players, np.zeros_like(ended))[1] | {
            "final_obs": final_observations,
            "final_info": info | {flag: ended.copy() for flag in _FLAGS},
            "_final_obs": ended.copy(),
            "_final_info": ended.copy(),
        }

    def _hand_over(self, players: Array) -> None:
        self._players, self._playing = players.copy(), True
        if self.render_mode == "human":
            self.render()
