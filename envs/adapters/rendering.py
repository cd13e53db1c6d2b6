"""The render modes that the Gymnasium, vector and PettingZoo environments share."""

import warnings
from typing import Any

from ludogym.envs.errors import one_of
from ludogym.envs.game import Game

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2


class Renderer:
    """Shows one seat's view, or with `all_hands` the referee's. Drawing code loads with the first picture."""

    def __init__(self, mode: str | None, all_hands: bool) -> None:
        self.set_mode(mode)
        self.all_hands = one_of("render_all_hands", all_hands, (False, True))
        self._window: Any = None

    def set_mode(self, mode: str | None) -> None:
        self.mode: str | None = one_of("render_mode", mode, [None, *RENDER_MODES])

    def render(self, game: Game, seat: int) -> Any:
        viewer = None if self.all_hands else seat
        if self.mode is None:
            warnings.warn("render() shows nothing, since the environment was made with no render_mode", stacklevel=3)
            return None
        if self.mode == "ansi":
            return game.text(viewer)
        frame = game.picture(viewer)
        if self.mode == "rgb_array":
            return frame
        if self._window is None:
            from ludogym.envs.pictures.window import Window

            self._window = Window(f"Ludogym: {game.setup.game}", RENDER_FPS)
        self._window.show(frame)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy of an environment opens its own window."""
        return {**vars(self), "_window": None}
