"""PettingZoo's turn-based API."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES
from ludogym.envs.adapters.single import CardGameEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup


class CardGameAECEnv(AECEnv):
    """The agents are `player_0` and so on, by seat. Observations are dicts of `observation` and `action_mask`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS, "is_parallelizable": False}  # noqa: RUF012

    def __init__(
        self, setup: Setup, on_illegal: str = "forfeit", render_mode: str | None = None, render_all_hands: bool = False
    ) -> None:
        super().__init__()
        self._env = CardGameEnv(
            setup, on_illegal=on_illegal, render_mode=render_mode, render_all_hands=render_all_hands
        )
        self.metadata = {**self.metadata, "name": f"{setup.game}_v0"}
        self.setup, self.layout, self.render_mode = setup, setup.layout, render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(setup.num_players)]
        self.state_space = setup.state_space()
        self.action_spaces = {agent: setup.action_space() for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=setup.observation_space(), action_mask=spaces.Box(0, 1, (setup.num_actions,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.agents: list[str] = []
        self._unread: dict[str, Any] = {}  # The observation that the last step made, until somebody takes it.

    @property
    def game(self) -> Game:
        """A copy of the game in play."""
        return self._env.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        observation, info = self._env.reset(seed=seed)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._select(observation, info)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise LudogymError("no game is in play: call reset()")
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        observation, _, ended, _, info = self._env.step(action)
        self._select(observation, info)
        if ended:
            self.rewards = dict(zip(self.agents, info["rewards"].tolist(), strict=True))
            self._accumulate_rewards()
            self.terminations = dict.fromkeys(self.agents, True)
            result = {"shares": tuple(info["shares"].tolist()), "illegal_action": info["illegal_action"]}
            self.infos = {agent: dict(result) for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Array]:
        if agent in self._unread:
            return self._unread.pop(agent)
        if agent not in self.possible_agents:
            raise LudogymError(f"unknown agent {agent!r}; the agents are {', '.join(self.possible_agents)}")
        game, seat = self.game, self.possible_agents.index(agent)
        return {"observation": game.observation(seat), "action_mask": game.action_mask(seat).astype(np.int8)}

    def state(self) -> Array:
        return self._env.state()

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _select(self, observation: Array, info: dict[str, Any]) -> None:
        self.agent_selection = self.possible_agents[info["player"]]
        self._unread = {self.agent_selection: {"observation": observation, "action_mask": info["action_mask"]}}
