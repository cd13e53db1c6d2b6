"""The ways in which a user can spell a bot: a label, a file, a module's attribute, a command or a language model.

These functions only read a spelling. They load and run nothing; `loading.py` does that.
"""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import policy_name

SUFFIX = ".safetensors"
ONNX_SUFFIX = ".onnx"
PYTHON_SUFFIX = ".py"
PROGRAM_PREFIX = "exec:"
OPENAI_PREFIX = "openai-api:"
SEARCHES = ("search", "master")
MAX_LABEL = 200
_LABELLED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_SB3 = re.compile(r"sb3:(.+\.(?i:zip))", re.DOTALL)
_FACTORY = re.compile(r"([\w.]+):(\w+)(?::(.*))?", re.DOTALL)
_PYTHON_FILE = re.compile(r"(.+?\.(?i:py))(?::(\w+)(?::(.*))?)?", re.DOTALL)


class Labelled(NamedTuple):
    """A bot in any other form, with the name that the user gave it."""

    label: str | None
    bot: Any


class Reference(NamedTuple):
    """A bot in the user's Python code, spelled `SOURCE:attribute` or `SOURCE:attribute:argument`."""

    source: str  # A module's name, or a file's path.
    attribute: str | None  # None only for a file, which must then hold exactly one bot.
    argument: str | None  # The text with which to call the attribute.


def labelled(spec: Any) -> Labelled:
    """Split a bot from its label, which is None if it has none. A path becomes text."""
    if isinstance(spec, Labelled):
        label, spec = spec
        if not isinstance(label, str) or not label.strip() or len(label) > MAX_LABEL:
            raise LudogymError(f"a bot's label must be text of 1 to {MAX_LABEL} characters, not {shown(label)}")
        return Labelled(label, os.fspath(spec) if isinstance(spec, os.PathLike) else spec)
    if isinstance(spec, os.PathLike):
        return Labelled(None, os.fspath(spec))
    if not isinstance(spec, str) or _exists(spec, SUFFIX, ONNX_SUFFIX, PYTHON_SUFFIX):
        return Labelled(None, spec)
    found = _LABELLED.fullmatch(spec)
    return labelled(Labelled(found[1], found[2])) if found else Labelled(None, spec)


def bot_list(bots: Any) -> list[Any]:
    """Turn a list of bots, or a dict of them by label, into a list."""
    if isinstance(bots, Mapping):
        return [Labelled(label, bot) for label, bot in bots.items()]
    if not isinstance(bots, list | tuple) or isinstance(bots, Labelled):
        raise LudogymError(f"bots must be a list of names, files or policies, or a dict by label, not {shown(bots)}")
    return list(bots)


def bot_name(spec: Any, policy: Any) -> str:
    """What reports call a bot: its label; else its spelling, if that names code or has a colon; else its own name."""
    label, bot = labelled(spec)
    as_typed = isinstance(bot, str) and (":" in bot or python_file(bot))
    return printable(label or bot) if label or as_typed else policy_name(policy)


def imports_code(name: str) -> bool:
    """Whether loading this spelling imports, unpickles, runs a command or calls a server.

    A stored file alone must never cause any of those, so its reader refuses such a bot unless the user names it again.
    """
    bot = labelled(name).bot
    if not isinstance(bot, str) or is_policy_file(bot):
        return False
    return bool(sb3_file(bot) or factory(bot) or python_file(bot) or _has_prefix(bot))


def is_policy_file(name: str) -> bool:
    """Whether this spelling names a policy file. One that exists wins over every other reading of its name."""
    if _exists(name, SUFFIX):
        return True
    is_an_argument = _FACTORY.fullmatch(name) or _PYTHON_FILE.fullmatch(name) or _has_prefix(name)
    return name.lower().endswith(SUFFIX) and not is_an_argument


def is_onnx_file(name: str) -> bool:
    """Whether this spelling names an ONNX model, rather than a factory or a command whose last argument is one."""
    is_an_argument = _FACTORY.fullmatch(name) or _PYTHON_FILE.fullmatch(name) or _has_prefix(name)
    return name.lower().endswith(ONNX_SUFFIX) and not is_an_argument


def sb3_file(name: str) -> str | None:
    """The file in "sb3:FILE.zip"."""
    return found[1] if (found := _SB3.fullmatch(name)) else None


def factory(name: str) -> Reference | None:
    """The parts of "module:name" or "module:factory:ARG". "exec:name" and "bot.py:name" fit this form too."""
    found = _FACTORY.fullmatch(name)
    if not found or found[1] in SEARCHES or _exists(name, SUFFIX):
        return None
    return Reference(found[1], found[2], found[3])


def python_file(name: str) -> Reference | None:
    """The parts of "FILE.py", "FILE.py:name" or "FILE.py:factory:ARG"."""
    found = _PYTHON_FILE.fullmatch(name)
    as_module = _FACTORY.fullmatch(name)
    if not found or _has_prefix(name) or (as_module and as_module[1] != found[1]):
        return None
    return Reference(found[1], found[2], found[3])


def _has_prefix(name: str) -> bool:
    return name.startswith((PROGRAM_PREFIX, OPENAI_PREFIX))


def _exists(name: str, *suffixes: str) -> bool:
    return name.lower().endswith(suffixes) and os.path.isfile(name)
