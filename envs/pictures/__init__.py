"""Pictures of a position: an array, SVG or a GIF. A viewer of None sees every card.

A game names a function `draw(setup, state, look) -> Scene` in `GameSpec.picture`. One that has none is shown as its
text, so every game has every render mode.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ludogym.envs._io.outputs import check_output
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError
from ludogym.envs.pictures._drawable import Decision, Drawable
from ludogym.envs.pictures.guide import BRISK, guide_for
from ludogym.envs.pictures.scene import INK, LETTER_WIDTH, ONLOOKER, PAPER, Look, Scene, Text, box, fitted
from ludogym.envs.pictures.svg import to_svg
from ludogym.envs.registry import resolve

__all__ = ["Look", "Scene", "write_gif"]

if TYPE_CHECKING:
    from PIL.Image import Image

CAPTION = 40
BEAT, LAST_FRAME = 900, 4000  # Milliseconds.


def draw(position: Drawable, look: Look) -> Scene:
    """The table alone, with no caption."""
    setup = position.setup
    if setup.spec.picture is None:
        return _typewritten("All hands are hidden" if look.viewer == ONLOOKER else position.text(look.viewer), look)
    scene: Scene = resolve(setup.spec.picture)(setup, position.state, look)
    return scene


def is_asked(position: Drawable, viewer: int | None) -> bool:
    """Whether the game waits for this viewer. No seat may learn that it waits for another."""
    return isinstance(position, Decision) and not position.is_over and viewer in (None, position.current_player)


def captioned(position: Drawable, viewer: int | None = None) -> Scene:
    """The table, over a line that says what has just happened or what is asked."""
    viewer = position.check_viewer(viewer)
    setup = position.setup
    look = Look(viewer)
    caption = position.outcome()
    if not isinstance(position, Decision):
        caption = f"{position.narrate(viewer)} {caption}".strip()
    elif is_asked(position, viewer):
        look = Look(viewer, choices=frozenset(position.legal_actions()))
        side = setup.sides[setup.seat_sides[position.state.player]]
        caption = f"{side}: {guide_for(setup.spec).prompt(setup, position.state)}"
    scene = draw(position, look)
    x, y = scene.width / 2, scene.height + CAPTION / 2 - 3
    strip = box(x, y, scene.width - 16, CAPTION - 8, 12, PAPER), fitted(caption, x, y, 19, scene.width - 20)
    return replace(scene, height=scene.height + CAPTION, shapes=(*scene.shapes, *strip))


def as_svg(position: Drawable, viewer: int | None = None) -> str:
    return to_svg(captioned(position, viewer))


def as_image(position: Drawable, viewer: int | None = None) -> Image:
    from ludogym.envs.pictures.raster import to_image

    return to_image(captioned(position, viewer))


def as_array(position: Drawable, viewer: int | None = None) -> Array:
    """Rows by columns by red, green and blue, as bytes."""
    return np.array(as_image(position, viewer))


def write_gif(positions: Iterable[Drawable], path: str | os.PathLike[str], viewer: int | None = None) -> None:
    """Animate positions. The smallest events, such as each card of a deal, get no frame of their own.

    Args:
        positions: In order, as `step_traced` and `GameRecord.positions` give them.
        path: The file to write. On any fault an old one stays whole. One that holds a policy, records or anything
            else that Ludogym reads is refused.
        viewer: The seat whose view is drawn. None shows every card.
    """
    from PIL import Image

    every: list[Any] = list(positions) if isinstance(positions, Iterable) else [None]
    if not all(hasattr(each, "check_viewer") for each in every):
        raise LudogymError("positions must be a list of games or positions", subject="positions")
    if not every:
        raise LudogymError("there is no position to draw")
    every[0].check_viewer(viewer)
    check_output(path)
    beats = guide_for(every[0].setup.spec).beats
    timed = [(one, 1 if isinstance(one, Decision) else beats(one.state)) for one in every[:-1]]
    shown = [*((one, round(BEAT * length)) for one, length in timed if length >= BRISK), (every[-1], LAST_FRAME)]
    # One palette for all frames keeps still parts still, so that only the changes are stored.
    samples = [as_image(one, viewer) for one, _ in shown[:: -max(1, len(shown) // 5)]]
    sheet = Image.fromarray(np.vstack([np.asarray(sample)[::2, ::2] for sample in samples]))
    palette = sheet.quantize(255, Image.Quantize.FASTOCTREE)
    frames = (as_image(one, viewer).quantize(palette=palette, dither=Image.Dither.NONE) for one, _ in shown)
    gif = io.BytesIO()
    durations = [length for _, length in shown]
    next(frames).save(gif, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=True)
    write_atomically(path, gif.getvalue())


def _typewritten(text: str, look: Look) -> Scene:
    """Letter by letter, since the font's widths vary and a game's text may line up in columns."""
    (width, height) = look.size
    rows = text.splitlines() or [""]
    size = min(22, (width - 40) / (LETTER_WIDTH * 1.1 * max(1, *map(len, rows))), (height - 40) / (1.4 * len(rows)))
    letters = (
        Text(letter, 24 + column * size * LETTER_WIDTH * 1.1, 28 + row * size * 1.4, size, PAPER)
        for row, words in enumerate(rows)
        for column, letter in enumerate(words)
        if letter != " "
    )
    return Scene(width, height, INK, tuple(letters))
