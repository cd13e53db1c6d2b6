"""PettingZoo's turn-based API, which it calls AEC (agent environment cycle), as a layer over the Gymnasium one."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable
from pettingzoo.utils.env_logger import EnvLogger

from ludogym.envs.adapters._forwarding import Forwarding
from ludogym.envs.adapters._settings import Loader, make_observation_space
from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES
from ludogym.envs.adapters.single import CardGameEnv
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError
from ludogym.envs.setup import Setup

NO_GAME = "no game is in play: call reset()"


class _NotYetSetError(LudogymError, AttributeError):
    """Also an `AttributeError`, since other libraries probe a new environment with `hasattr`."""


class _SetByReset:
    """Stands for an attribute until `reset` sets it on the instance, and tells whoever reads it too early."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type | None = None) -> Any:
        if env is None:  # Looked up on the class, as `inspect` does.
            return self
        raise _NotYetSetError(f"there is no {self._name} yet, since {NO_GAME}")


class CardGameAECEnv(Forwarding, AECEnv):
    """A game whose agents take turns: `player_0` and so on, by seat. `pettingzoo.make("aec", id)` makes one.

    Each agent's info has the same keys from `reset` on. `shares`, `is_success` and `illegal_action` are zeros and False
    until the game ends.

    Args:
        setup: The game and its options.
        on_illegal: As for `CardGameEnv`.
        render_mode: As for `CardGameEnv`.
        render_all_hands: As for `CardGameEnv`.
        opponents: Bots for the other seats than `seat`, which are then no agents. A None in the list stays an agent.
        seat: The seat that `opponents` is counted from; by default 0.
        mask_in: By default an observation is a dict of `observation` and `action_mask`. With "info" it is a plain
            array, and each agent's info holds its mask.
        events: How many of its latest events each agent's `info["events"]` holds; 0 for none.
        load_opponents: As for `CardGameEnv`.

    Attributes:
        setup: The game and its options.
        layout: The observation's named slices.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS, "is_parallelizable": False}  # noqa: RUF012
    agent_selection: Any = _SetByReset()
    rewards: Any = _SetByReset()
    terminations: Any = _SetByReset()
    truncations: Any = _SetByReset()
    infos: Any = _SetByReset()

    def __init__(
        self,
        setup: Setup,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_all_hands: bool = False,
        *,
        opponents: Any = None,
        seat: int | None = None,
        mask_in: str = "observation",
        events: int = 0,
        load_opponents: Loader | None = None,
    ) -> None:
        super().__init__()
        seat = 0 if seat is None and opponents is not None else seat  # An agent is named by its seat, so none is drawn.
        self._env = CardGameEnv(
            setup,
            opponents,
            seat,
            on_illegal,
            render_mode,
            render_all_hands,
            events=events,
            load_opponents=load_opponents,
        )
        self.metadata = {**self.metadata, "name": f"{setup.game}_v0"}
        self.setup = setup
        self.layout = setup.layout
        self._names = [f"player_{seat}" for seat in range(setup.num_players)]
        self.possible_agents = self._callers_agents()
        self.state_space = setup.state_space()
        self.action_spaces = {agent: setup.action_space() for agent in self._names}
        self.observation_spaces = {agent: make_observation_space(setup, mask_in) for agent in self._names}
        self.agents: list[str] = []
        self._mask_in_info = mask_in == "info"
        self._unread: dict[str, tuple[Array, Array]] = {}  # The last step's observation, until `observe` takes it.
        self._no_result = {"shares": (0.0,) * len(setup.sides), "illegal_action": False, "is_success": False}
        self._calls = 0  # Resets and steps so far.

    @property
    def opponents(self) -> Any:
        """The bots in the seats that are no agents. Setting it takes effect at the next reset."""
        return self._env.opponents

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._env.opponents = opponents
        self.seat = self._env.seat

    @property
    def seat(self) -> int:
        """The seat that `opponents` is counted from. Setting it takes effect at the next reset."""
        return self._env.seat or 0

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._env.seat = 0 if seat is None else seat

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: Fixes this game and those of later resets without a seed.
            options: `{"game": game}` starts from a copy of that `Game`.
        """
        observation, info = self._env.reset(seed=seed, options=options)
        self._calls += 1
        self.possible_agents = self._callers_agents()
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: self._no_result.copy() for agent in self.agents}
        self._skip_agent_selection = None
        self._select(observation, info, None)

    def step(self, action: Any) -> None:
        """Play the selected agent's action.

        Args:
            action: A whole number of the action space, or None once that agent is terminated or truncated.
        """
        if not self._calls:
            raise LudogymError(NO_GAME)
        self._calls += 1
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return
        actor = self.agent_selection
        if self.terminations[actor] or self.truncations[actor]:
            if action is None:  # Where a wrapper stopped one seat, the others cannot play on without it.
                self.truncations.update({agent: True for agent in self.agents if not self.terminations[agent]})
            self._was_dead_step(action)
            return
        observation, _, ended, _, info = self._env.step(action)
        self._select(observation, info, actor)
        if ended:
            self._end(info)

    def agent_iter(self, max_iter: int = 2**63) -> AECIterable:
        """Yield the agent whose turn it is, again after each step, until none is left.

        Args:
            max_iter: The most turns to yield.
        """
        if not self._calls:
            raise LudogymError(NO_GAME)
        return _Turns(self, max_iter)

    def observe(self, agent: str) -> Any:
        """That agent's observation. If it is not the agent's turn, its mask allows only the last action, pass."""
        if agent in self._unread:
            observation, mask = self._unread.pop(agent)
        elif agent in self._names:
            observations, masks, _ = self._env._batch.look(seat=self._names.index(agent))
            observation = observations[0]
            mask = masks[0].view(np.int8)
        else:
            raise LudogymError(f"unknown agent {agent!r}; the agents are {', '.join(self.possible_agents)}")
        return observation if self._mask_in_info else {"observation": observation, "action_mask": mask}

    def _callers_agents(self) -> list[str]:
        """The agents of the seats that no bot takes."""
        seating = self._env._seating
        return [self._names[seat] for seat in seating.callers_seats(0)] if seating else self._names.copy()

    def _select(self, observation: Array, info: dict[str, Any], actor: str | None) -> None:
        """Give the turn to the agent that the inner environment reports, after `actor` has moved."""
        self.agent_selection = self._names[info["player"]]
        self._unread = {self.agent_selection: (observation, info["action_mask"])}
        if self._mask_in_info or self._env._has_extras:
            self.infos = {agent: self._info(agent, info, actor) for agent in self.agents}

    def _info(self, agent: str, info: dict[str, Any], actor: str | None) -> dict[str, Any]:
        """One agent's info, with the keys that the options add. `info` is that of the inner environment."""
        own: dict[str, Any] = self._no_result.copy()
        is_to_act = agent == self.agent_selection
        if self._mask_in_info:
            only_pass = np.arange(self.setup.num_actions) == self.setup.num_actions - 1
            own["action_mask"] = (info["action_mask"] if is_to_act else only_pass).astype(np.int8)
        if "events" in info:
            seat = self._names.index(agent)
            count = len(info["events"])
            own["events"] = info["events"] if is_to_act else self._env._batch.recent_events(count, seat)[0]
        if "replaced_action" in info:  # It speaks of the agent's own last action, however long ago that was.
            own["replaced_action"] = (info if agent == actor else self.infos[agent]).get("replaced_action", False)
        return own

    def _end(self, info: dict[str, Any]) -> None:
        """Pay every agent, and put the game's result in its info."""
        rewards = info["rewards"].tolist()
        shares = tuple(info["shares"].tolist())
        seats = {agent: self._names.index(agent) for agent in self.agents}
        self.rewards = {agent: rewards[seat] for agent, seat in seats.items()}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, True)
        result = {"shares": shares, "illegal_action": info["illegal_action"]}
        self.infos = {
            agent: self.infos[agent] | result | {"is_success": shares[self.setup.seat_sides[seat]] > 0}
            for agent, seat in seats.items()
        }


class _Turns(AECIterable):
    """What `agent_iter` returns. It warns of a loop that never steps, which would not end."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        env = self.env
        count = 0
        calls = None  # The environment's count of steps and resets at the last turn.
        while env.agents and count < self.max_iter:
            if calls == env._calls:
                warnings.warn("a loop over agent_iter() must call step() or reset() each time", stacklevel=2)
            count += 1
            calls = env._calls
            yield env.agent_selection
