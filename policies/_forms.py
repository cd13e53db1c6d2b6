"""The forms in which a bot is named. Nothing here loads one."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import policy_name

SUFFIX = ".safetensors"
SEARCHES = ("search", "master")
MAX_LABEL = 200
_LABELLED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_SB3 = re.compile(r"sb3:(.+\.(?i:zip))", re.DOTALL)
_FACTORY = re.compile(r"([\w.]+):(\w+)(?::(.*))?", re.DOTALL)


class Labelled(NamedTuple):
    """A bot in any other form, and what to call it."""

    label: str | None
    bot: Any


def labelled(spec: Any) -> Labelled:
    """The bot, with a path as text, and its label or None."""
    if isinstance(spec, Labelled):
        label, spec = spec
        if not isinstance(label, str) or not label.strip() or len(label) > MAX_LABEL:
            raise LudogymError(f"a bot's label must be text of 1 to {MAX_LABEL} characters, not {shown(label)}")
        return Labelled(label, os.fspath(spec) if isinstance(spec, os.PathLike) else spec)
    if isinstance(spec, os.PathLike):
        return Labelled(None, os.fspath(spec))
    if isinstance(spec, str) and not _exists(spec) and (found := _LABELLED.fullmatch(spec)):
        return labelled(Labelled(found[1], found[2]))
    return Labelled(None, spec)


def bot_list(bots: Any) -> list[Any]:
    """A list of bots, or a dict of them by label, as a list."""
    if isinstance(bots, Mapping):
        return [Labelled(label, bot) for label, bot in bots.items()]
    if not isinstance(bots, list | tuple) or isinstance(bots, Labelled):
        raise LudogymError(f"bots must be a list of names, files or policies, or a dict by label, not {shown(bots)}")
    return list(bots)


def bot_name(spec: Any, policy: Any) -> str:
    """What to call a bot: its label; else a text with a colon as typed; else its own name."""
    label, bot = labelled(spec)
    return printable(label or bot) if label or (isinstance(bot, str) and ":" in bot) else policy_name(policy)


def imports_code(name: str) -> bool:
    """Whether loading this name imports a module or unpickles a file, which a stored file alone must never cause."""
    bot = labelled(name).bot
    return isinstance(bot, str) and bool(sb3_file(bot) or factory(bot))


def is_policy_file(name: str) -> bool:
    """A file that exists wins over every other reading of its name."""
    return _exists(name) or (name.lower().endswith(SUFFIX) and not _FACTORY.fullmatch(name))


def sb3_file(name: str) -> str | None:
    """The file in "sb3:FILE.zip"."""
    return found[1] if (found := _SB3.fullmatch(name)) else None


def factory(name: str) -> tuple[str, str, str | None] | None:
    """The parts of "module:name" or "module:factory:ARG"."""
    found = _FACTORY.fullmatch(name)
    return (found[1], found[2], found[3]) if found and found[1] not in SEARCHES and not _exists(name) else None


def _exists(name: str) -> bool:
    return name.lower().endswith(SUFFIX) and os.path.isfile(name)
