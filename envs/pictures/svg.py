"""A scene as SVG, for browsers and notebooks."""

from collections.abc import Callable
from html import escape

from ludogym.envs.pictures.scene import Group, Path, Scene, Shape, Text, number

FONTS = "ui-rounded, 'Arial Rounded MT Bold', 'Trebuchet MS', Arial, sans-serif"


def to_svg(scene: Scene, describe: Callable[[int], str] | None = None) -> str:
    """With `describe`, which puts an action in words, the places to click become buttons."""
    body = "".join(_element(shape, describe) for shape in scene.shapes)
    size = f'width="{scene.width}" height="{scene.height}"'
    ground = f'<rect {size} rx="16" fill="{scene.background}"/>' if scene.background else ""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {scene.width} {scene.height}" {size} '
        f'font-family="{FONTS}" font-weight="700" stroke-linejoin="round" stroke-linecap="round">{ground}{body}</svg>'
    )


def _element(shape: Shape, describe: Callable[[int], str] | None) -> str:
    if isinstance(shape, Path):
        stroke = f' stroke="{shape.stroke}" stroke-width="{number(shape.width)}"' if shape.stroke else ""
        return f'<path d="{shape.data}" fill="{shape.fill or "none"}"{stroke}/>'
    if isinstance(shape, Text):
        return (
            f'<text x="{number(shape.x)}" y="{number(shape.y + 0.35 * shape.size)}" font-size="{number(shape.size)}" '
            f'fill="{shape.fill}" text-anchor="{shape.anchor}">{escape(shape.text)}</text>'
        )
    return _group(shape, describe)


def _group(group: Group, describe: Callable[[int], str] | None) -> str:
    body = "".join(_element(shape, describe) for shape in group.shapes)
    if group.turn or group.scale != 1:
        body = f'<g transform="rotate({number(group.turn)}) scale({group.scale:.4g})">{body}</g>'
    extras = ""
    label = group.label
    if describe and group.action is not None:
        label = describe(group.action)
        extras += f' data-action="{group.action}" role="button" tabindex="0"'
    elif label:
        extras += ' role="img"'
    if label:
        body = f"<title>{escape(label)}</title>{body}"
    if group.effect:
        extras += f' class="{group.effect}"'
    if group.origin:
        extras += f' data-from="{number(group.origin[0] - group.x)} {number(group.origin[1] - group.y)}"'
    if extras:  # On an element of its own, since a style sheet's transform would replace the attribute.
        body = f"<g{extras}>{body}</g>"
    return f'<g transform="translate({number(group.x)} {number(group.y)})">{body}</g>' if group.x or group.y else body
