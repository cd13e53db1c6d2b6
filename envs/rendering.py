"""The render modes that the Gymnasium, vector and PettingZoo environments share."""

from typing import Any

from ludogym.envs.errors import one_of
from ludogym.envs.game import Game

RENDER_MODES = ["ansi"]
RENDER_FPS = 2


class Renderer:
    """Shows one seat's view, or with `all_hands` the referee's."""

    def __init__(self, mode: str | None, all_hands: bool) -> None:
        self.mode = one_of("render_mode", mode, [None, *RENDER_MODES])
        self.all_hands = one_of("render_all_hands", all_hands, (False, True))

    def render(self, game: Game, seat: int) -> Any:
        viewer = None if self.all_hands else seat
        return game.text(viewer) if self.mode == "ansi" else None

    def close(self) -> None:
        """Text holds nothing open."""
