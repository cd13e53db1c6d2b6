"""A scene as pixels. It needs no display, and uses the font that comes inside Pillow."""

import cmath
import math
import re
from functools import lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from ludogym.envs.pictures.scene import Path, Scene, Shape, Text

OVERSAMPLE = 2  # Pillow draws hard edges, so draw large and shrink.
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def to_image(scene: Scene) -> Image.Image:
    image = Image.new("RGB", (scene.width * OVERSAMPLE, scene.height * OVERSAMPLE), scene.background)
    pen = ImageDraw.Draw(image)
    for shape in scene.shapes:
        _draw(pen, shape, OVERSAMPLE, 0)
    return image.reduce(OVERSAMPLE)


def _draw(pen: ImageDraw.ImageDraw, shape: Shape, factor: complex, offset: complex) -> None:
    """Points are complex numbers, so that one product both scales and turns them."""
    if isinstance(shape, Path):
        _draw_path(pen, shape, factor, offset)
    elif isinstance(shape, Text):
        size = max(1, round(shape.size * abs(factor)))
        foot = complex(shape.x, shape.y + 0.35 * shape.size) * factor + offset
        bold = round(size / 36)
        where = (round(foot.real), round(foot.imag))
        anchor = _ANCHORS[shape.anchor]
        pen.text(where, shape.text, shape.fill, _font(size), anchor, stroke_width=bold, stroke_fill=shape.fill)
    else:
        inner = factor * cmath.rect(shape.scale, math.radians(shape.turn))
        for part in shape.shapes:
            _draw(pen, part, inner, complex(shape.x, shape.y) * factor + offset)


def _draw_path(pen: ImageDraw.ImageDraw, path: Path, factor: complex, offset: complex) -> None:
    width = max(1, round(path.width * abs(factor)))
    for outline in _outlines(path.data):
        points = [((moved := point * factor + offset).real, moved.imag) for point in outline]
        if path.fill:
            pen.polygon(points, path.fill)
        if path.stroke:
            pen.line(points, path.stroke, width)
            reach = (width - 1) / 2
            for x, y in points if width > 2 else ():  # Round joints and ends.
                pen.ellipse((x - reach, y - reach, x + reach, y + reach), path.stroke)


@lru_cache(maxsize=4096)
def _outlines(data: str) -> list[list[complex]]:
    """A path's pieces, with each curve cut into short lines."""
    outlines: list[list[complex]] = []
    for command, text in re.findall(r"([MLQCZ])([^MLQCZ]*)", data):
        numbers = [float(word) for word in text.split()]
        points = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        if command == "M":
            outlines.append(points)
        elif command in "LZ":
            outlines[-1] += points or outlines[-1][:1]
        else:
            handles = [outlines[-1][-1], *points]
            steps = min(14, 5 + int(abs(handles[0] - handles[1]) / 2))
            outlines[-1] += [_on_curve(handles, step / steps) for step in range(1, steps + 1)]
    return outlines


def _on_curve(handles: list[complex], part: float) -> complex:
    while len(handles) > 1:
        handles = [handles[index] * (1 - part) + handles[index + 1] * part for index in range(len(handles) - 1)]
    return handles[0]


@lru_cache(maxsize=128)
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
