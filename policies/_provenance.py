"""Provenance: the part of a result's JSON that says which version, seed, options and weights produced it."""

import hashlib
import os
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import ludogym
from ludogym.envs.setup import Setup
from ludogym.policies._forms import SUFFIX, factory, labelled
from ludogym.policies.loading import LEARNED


def provenance(setup: Setup, seed: int | None, bots: Iterable[Any] = (), names: Iterable[str] = ()) -> dict[str, Any]:
    """Describe what a result is made from, in plain JSON types.

    Call it just after the bots are loaded, since a training run may replace a file while the games are played.

    Args:
        setup: The game and its options.
        seed: The seed, or None for one that must stay secret, which is then left out.
        bots: The bots as the user gave them: names, paths, labelled bots or objects.
        names: What the result calls each of those bots.
    """
    return {
        "version": ludogym.__version__,
        **({} if seed is None else {"seed": seed}),
        "options": setup.options,
        "bots": [{"name": name, "sha256": file_hashes(bot, setup.game)} for bot, name in zip(bots, names, strict=True)],
    }


def file_hashes(bot: Any, game: str) -> dict[str, str]:
    """The SHA-256 of each file that a bot is loaded from, by the file's name. Scripts and objects have none."""
    name = labelled(bot).bot
    hashes = {}
    for path in _possible_files(name, game) if isinstance(name, str) else []:
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                hashes[Path(path).name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _possible_files(name: str, game: str) -> list[str]:
    """The parts of a bot's name that may be paths. The caller keeps those that exist."""
    if name == "learned" or name in LEARNED:
        numbered = LEARNED[-1] if name == "learned" else name
        return [str(files("ludogym.policies") / "weights" / f"{game}-{numbered}{SUFFIX}")]
    prefix, colon, rest = name.partition(":")
    if prefix == "master":
        return _possible_files(rest.partition(":")[2] or "learned", game)
    if not colon:
        return [name] if Path(name).suffix else []  # A file that happens to be called `expert` is not that bot.
    if os.path.isfile(name):
        return [name]
    if prefix == "sb3":
        return [rest]
    if (parts := factory(name)) and (module := sys.modules.get(parts[0])):
        return [getattr(module, "__file__", None) or "", parts[2] or ""]
    if prefix == "exec":
        with suppress(ValueError):
            return shlex.split(rest)
    return [prefix] if prefix.endswith(".py") else []
