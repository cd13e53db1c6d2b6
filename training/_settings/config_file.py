"""A training configuration as a TOML file."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ludogym.envs._io.documents import check_depth
from ludogym.envs._io.text_files import read_text, shown_path
from ludogym.envs.errors import LudogymError, one_of, printable, shown
from ludogym.training._settings.config import RECIPES, SETTINGS, checked_settings

VERSION = 1
MAX_BYTES = 100_000
MAX_DOTS = 200  # On one line. The parser's time and memory grow with the square of a dotted key's length.

_OTHER_KEYS = ("version", "recipe")
_CHOICES = {"recipe", *(name for name, spec in SETTINGS.items() if "choices" in spec.metadata)}
_SLIPS = {
    r"[\u201c\u201d\u2018\u2019]": 'write straight quotes (") for the curly ones',
    r"[^\S \t]": "it holds a no-break or other odd space; type a plain one",
    r"\\": "in a path, write / for each \\",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"=\s*[0-9]+,[0-9]": "write a number as 0.5 or 2_000_000, and a list as [1, 2]",
    r"=\s*(?!true|false)[A-Za-z]": 'put text in quotes (")',
    r"^[^=]*:": "write name = value",
}


def read_config(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A TOML file's settings, and the game options of its [game] section. A deck's path counts from the file."""
    try:
        lines = read_text(path, MAX_BYTES).split("\n")
        settings = _plain_keys(_parse(lines))
        options = settings.pop("game", {})
        if not isinstance(options, dict):
            raise LudogymError("[game] must be a table of game options; the game itself is named on the command line")
        options = _plain_keys(options)
        settings |= {name: settings[name].lower() for name in _CHOICES if isinstance(settings.get(name), str)}
        _check_settings(settings, lines)
    except LudogymError as error:
        raise LudogymError(f"{shown_path(path)}: {error}") from None
    settings.pop("version", None)
    if isinstance(options.get("deck"), str):
        options["deck"] = path.parent / options["deck"]
    return settings, options


def _parse(lines: list[str]) -> dict[str, Any]:
    for number, line in enumerate(lines, 1):
        if line.count(".") > MAX_DOTS and not line.lstrip().startswith("#"):
            raise LudogymError(f"line {number} has more than {MAX_DOTS} dots")
    try:
        document = tomllib.loads("\n".join(lines) + "\n")
    except RecursionError:
        raise LudogymError("it is nested too deeply") from None
    except ValueError as error:
        raise LudogymError(_syntax_fault(printable(str(error))[-300:], lines)) from None
    check_depth(document)
    if any(abs(number) >= 1 << 64 for number in _whole_numbers(document)):
        raise LudogymError("it holds a whole number of more than 64 bits")
    return document


def _syntax_fault(fault: str, lines: list[str]) -> str:
    """Extend the TOML parser's error with the text at that place, and the likely cure."""
    found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", fault)
    if not found or int(found[2]) > len(lines):
        return f"not valid TOML: {fault}"
    line = lines[int(found[2]) - 1]
    cure = next((cure for slip, cure in _SLIPS.items() if re.search(slip, line)), found[1])
    return f"line {found[2]}: {shown(line)} is not valid TOML: {cure}"


def _whole_numbers(value: Any) -> Iterator[int]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _whole_numbers(item)
    elif isinstance(value, int):
        yield value


def _plain_key(key: str) -> str:
    """Normalise a key, which may be spelled like a flag, and in any case."""
    key = key.strip().lower().replace("-", "_")
    return "num_players" if key == "players" else key


def _plain_keys(section: dict[str, Any]) -> dict[str, Any]:
    spellings: dict[str, str] = {}
    for key in section:
        if (first := spellings.setdefault(_plain_key(key), key)) != key:
            raise LudogymError(f"one setting is given twice, as {shown(first)} and {shown(key)}")
    return {name: section[key] for name, key in spellings.items()}


def _check_settings(settings: dict[str, Any], lines: list[str]) -> None:
    try:
        if isinstance(found := settings.get("version", VERSION), str):
            raise LudogymError(f"version must be a number without quotes, not {shown(found)}", subject="version")
        if type(found) is not int or not 1 <= found <= VERSION:
            known = f"this release reads up to version = {VERSION}"
            raise LudogymError(f"version {shown(found)} is unknown; {known}", subject="version")
        one_of("recipe", settings.get("recipe", RECIPES[0]), RECIPES)
        checked_settings({name: value for name, value in settings.items() if name not in _OTHER_KEYS}, _OTHER_KEYS)
    except LudogymError as error:
        keys = [_plain_key(line.partition("=")[0]) for line in lines]
        place = f"line {keys.index(error.subject) + 1}: " if error.subject and error.subject in keys else ""
        hint = "" if error.subject in (*SETTINGS, *_OTHER_KEYS) else ". Game options go under [game]"
        raise LudogymError(f"{place}{error}{hint}") from None
