"""The Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ludogym.envs._engine.kernels import REFUSED
from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ludogym.envs.adapters.seating import make_seating
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import MAX_SEED, one_of
from ludogym.envs.game import Game, check_action, check_seed
from ludogym.envs.setup import Setup

ON_ILLEGAL = ("forfeit", "raise")


class CardGameEnv(gymnasium.Env[Array, Any]):
    """One seat against policy objects, or with `opponents=None` every seat in turn."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        setup: Setup,
        opponents: Any = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_all_hands: bool = False,
    ) -> None:
        self.setup, self.layout = setup, setup.layout
        self.observation_space, self.action_space = setup.observation_space(), setup.action_space()
        self.state_space = setup.state_space()
        self.on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode, render_all_hands)
        self._batch = Batch(setup, 1)
        self._seating = make_seating(self._batch, opponents, seat)
        self._started = self._playing = False
        self._player = 0

    @property
    def game(self) -> Game:
        """A copy of the game in play."""
        return self._batch.game(0)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seeds: list[np.uint64] | None
        if seed is not None:
            seeds = [check_seed(seed)]
            super().reset(seed=int(seed))
        else:
            seeds = None if self._started else [self.np_random.integers(MAX_SEED, dtype=np.uint64)]
        self._batch.deal(seeds)
        self._started, self._playing = True, False
        if self._seating:
            self._seating.sit(self._batch.all_rows)
            self._seating.play_until_learner(self._batch.all_rows)
        self._playing = True
        return self._report(ended=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no game is in play: call reset()")
        setup, batch, actor = self.setup, self._batch, self._player
        if type(action) is not int or not 0 <= action < setup.num_actions:
            action = check_action(setup, action)
        observation, mask = np.empty(setup.layout.size, np.float32), np.empty(setup.num_actions, np.int8)
        player = setup.kernels.step_one(batch.states, setup.kit, action, observation, mask)
        if player >= 0 and (self._seating is None or player == actor):
            self._player = player
            if self.render_mode == "human":
                self.render()
            return observation, 0.0, False, False, self._info(mask)

        if player == REFUSED and not batch.over()[0]:
            batch.play([action], forfeit=self.on_illegal == "forfeit")
        self._playing = False  # Stays so if a virtual player fails, since the turn is then not the learner's.
        if self._seating:
            self._seating.play_until_learner(batch.all_rows)
        ended = bool(batch.over()[0])
        self._playing = not ended
        observation, info = self._report(ended)
        return observation, float(info["rewards"][actor]), ended, False, info

    def action_masks(self) -> Array:
        """The legal actions as booleans, under the name that sb3-contrib looks for."""
        return self._batch.look(seat=self._player)[1][0]

    def state(self) -> Array:
        """The acting seat's observation followed by the hidden cards, for critics."""
        return self._batch.reveal()[0]

    def render(self) -> Any:
        return self._renderer.render(self.game, self._player)

    def close(self) -> None:
        self._renderer.close()

    def _info(self, mask: Array) -> dict[str, Any]:
        return {
            "action_mask": mask,
            "player": self._player,
            "rewards": np.zeros(self.setup.num_players),
            "shares": np.zeros(len(self.setup.sides)),
            "illegal_action": False,
        }

    def _report(self, ended: bool) -> tuple[Array, dict[str, Any]]:
        batch = self._batch
        self._player = int(self._seating.learners[0] if self._seating else batch.players()[0])
        observations, masks, _ = batch.look(seat=self._player)
        info = self._info(masks[0].astype(np.int8))
        if ended:
            shares, rewards = batch.score()
            info.update(shares=shares[0], rewards=rewards[0], illegal_action=bool(batch.states["forfeited"][0]))
        if self.render_mode == "human":
            self.render()
        return observations[0], info
