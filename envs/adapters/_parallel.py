"""PettingZoo's parallel API, for libraries that take no other."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils.env_logger import EnvLogger

from ludogym.envs.adapters._forwarding import Forwarding, forwarded
from ludogym.envs.adapters.aec import NO_GAME, CardGameAECEnv
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, shown, whole_number

ByAgent = dict[str, Any]


class CardGameParallelEnv(Forwarding, ParallelEnv):
    """A game in which each step is one agent's decision, seen by all. `pettingzoo.make("parallel", id)` makes one.

    Only the action of the agent in `info["active_agent"]` counts. The others' masks allow only pass.

    Args:
        turns: The turn-based environment that it steps, with all its options.
        max_cycles: Truncate a game after this many steps.

    Attributes:
        setup: The game and its options.
        layout: The observation's named slices.
    """

    metadata = {key: CardGameAECEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012
    opponents = forwarded("opponents", "The bots in the seats that are no agents, from the next reset on.")
    seat = forwarded("seat", "The seat that `opponents` is counted from, from the next reset on.")

    def __init__(self, turns: CardGameAECEnv, *, max_cycles: int | None = None) -> None:
        self._env = turns
        self.setup = turns.setup
        self.layout = turns.layout
        self.metadata = {**self.metadata, "name": turns.metadata["name"]}
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1, MAX_SEED)
        self.possible_agents = turns.possible_agents
        self.state_space = turns.state_space
        self.observation_spaces = turns.observation_spaces
        self.action_spaces = turns.action_spaces
        self.agents: list[str] = []
        self._steps: int | None = None  # In this game; None before the first reset.

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Start a game.

        Args:
            seed: Fixes this game and those of later resets without a seed.
            options: `{"game": game}` starts from a copy of that `Game`.

        Returns:
            The observations and the infos, by agent.
        """
        self._env.reset(seed, options)
        self.possible_agents = self._env.possible_agents
        self.agents = self._env.agents.copy()
        self._steps = 0
        return self._report(None)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play the active agent's action.

        Args:
            actions: By agent. Those of the other agents may be anything, or missing.

        Returns:
            The observations, rewards, terminations, truncations and infos, by agent.
        """
        if self._steps is None:
            raise LudogymError(NO_GAME)
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return {}, {}, {}, {}, {}
        turns = self._env
        actor = turns.agent_selection
        if not isinstance(actions, Mapping) or actor not in actions:
            raise IllegalActionError(f"it is {actor}'s turn, so expected a dict with its action, not {shown(actions)}")
        turns.step(actions[actor])
        self._steps += 1
        observations, infos = self._report(actor)
        truncated = self.max_cycles is not None and self._steps >= self.max_cycles
        truncations = dict.fromkeys(self.agents, truncated)
        if truncated or turns.terminations[actor]:
            self.agents = []
        return observations, dict(turns.rewards), dict(turns.terminations), truncations, infos

    def _report(self, actor: str | None) -> tuple[ByAgent, ByAgent]:
        """The observations and infos after `actor` has moved. Only its own action can have been replaced."""
        turns = self._env
        infos = {agent: turns.infos[agent] | {"active_agent": turns.agent_selection} for agent in self.agents}
        for agent, info in infos.items():
            if agent != actor and "replaced_action" in info:
                info["replaced_action"] = False
        return {agent: turns.observe(agent) for agent in self.agents}, infos
