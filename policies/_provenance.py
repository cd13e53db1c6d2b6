"""Provenance: the part of a result's JSON that says which version, seed, options and weights produced it."""

import hashlib
import os
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ludogym
from ludogym.envs.setup import Setup
from ludogym.policies._forms import PROGRAM_PREFIX, factory, labelled, python_file, sb3_file
from ludogym.policies._shipped import NUMBERED, shipped_networks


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
    if name == "learned" or NUMBERED.fullmatch(name):
        paths = [str(path) for numbered, path in shipped_networks(game).items() if name in ("learned", numbered)]
        return paths[-1:]
    if name.partition(":")[0] == "master":
        return _possible_files("".join(name.split(":", 2)[2:]) or "learned", game)
    if Path(name).suffix and os.path.isfile(name):  # A file that happens to be called `expert` is not that bot.
        return [name]
    if model := sb3_file(name):
        return [model]
    if (found := factory(name)) and (module := sys.modules.get(found.source)):
        return [getattr(module, "__file__", None) or "", found.argument or ""]
    if found := python_file(name):
        return [found.source, found.argument or ""]
    if name.startswith(PROGRAM_PREFIX):
        with suppress(ValueError):
            return shlex.split(name.removeprefix(PROGRAM_PREFIX))
    return []
