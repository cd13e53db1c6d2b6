"""The base of both PettingZoo environments. Each wraps another environment, and forwards these members to it."""

from typing import Any

from gymnasium import spaces

from ludogym.envs.authoring.record import Array
from ludogym.envs.game import Game


def forwarded(name: str, doc: str) -> Any:
    """An attribute that is read from, and written to, the environment inside."""
    return property(lambda self: getattr(self._env, name), lambda self, value: setattr(self._env, name, value), doc=doc)


class Forwarding:
    _env: Any
    observation_spaces: dict[Any, spaces.Space[Any]]
    action_spaces: dict[Any, spaces.Space[Any]]

    on_illegal = forwarded("on_illegal", "What a masked action does. It may be set at any time.")
    render_mode = forwarded("render_mode", "What `render` makes. It may be set at any time.")

    @property
    def game(self) -> Game:
        """A copy of the game in play."""
        return self._env.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """That agent's observation space."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """That agent's action space."""
        return self.action_spaces[agent]

    def state(self) -> Array:
        """The acting seat's observation followed by the hidden cards, for critics."""
        return self._env.state()

    def render(self) -> Any:
        """The acting agent's view: text, an RGB array, or None where a window shows it."""
        return self._env.render()

    def close(self) -> None:
        """Close the window, and tell bots with memory of a game that is left unfinished."""
        self._env.close()
