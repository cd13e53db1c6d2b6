"""The window of `render_mode="human"`."""

import logging
import os
from typing import Any

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError

_NO_SCREEN = ("dummy", "offscreen")


class Window:
    """Shows frames at a steady rate. With no display it shows nothing, and does not wait."""

    def __init__(self, title: str, fps: int) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        try:
            import pygame
        except ImportError:
            raise LudogymError(
                "render_mode='human' needs pygame-ce: pip install 'ludogym[window]'. 'rgb_array' and 'ansi' do not"
            ) from None
        self._pygame: Any = pygame
        self._title = title
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._dismissed = False
        try:
            pygame.display.init()
            self._visible = pygame.display.get_driver() not in _NO_SCREEN
        except pygame.error:
            self._visible = False
        if not self._visible:
            logging.getLogger("ludogym").warning("There is no display, so render_mode='human' shows nothing.")

    def show(self, frame: Array) -> None:
        pygame = self._pygame
        if self._dismissed or not (self._visible or pygame.display.get_init()):
            return
        pygame.display.init()  # Another environment's `close` may have shut the display, which they all share.
        size = (frame.shape[1], frame.shape[0])
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
            pygame.display.set_caption(self._title)
        screen.blit(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), (0, 0))
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
        elif self._visible:
            self._clock.tick(self._fps)

    def close(self) -> None:
        self._dismissed = True
        self._pygame.display.quit()
