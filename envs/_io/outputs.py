"""Checking an output's path before the work begins, so that writing it cannot destroy a file worth keeping."""

import itertools
import json
import os
import re
import tomllib
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ludogym.envs._io.deck_file import MAX_BYTES, is_deck
from ludogym.envs._io.text_files import read_text, shown_path
from ludogym.envs.errors import LudogymError, shown

_HEAD = 1 << 20  # How many bytes of an existing file are read to tell what kind of file it is.
_MARK = re.compile(r'format\\?"\s*:\s*\\?"ludogym-([a-z]+)')  # A safetensors header holds it inside a string.
_KINDS = {
    "record": "recorded games",
    "game": "a saved game",
    "policy": "a policy",
    "checkpoint": "a training checkpoint",
    "dataset": "a dataset",
    "chat": "games in chat format",
    "transcript": "a transcript",
    "deck": "a deck",
    "tensors": "a network's weights",
    "model": "a Stable-Baselines3 model",
    "archive": "a zip archive",
    "settings": "settings in TOML",
    "code": "Python code",
}


def check_output(
    path: str | os.PathLike[str], *, kind: str | None = None, inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> None:
    """Refuse a file that cannot or must not be written.

    Args:
        path: The file to write.
        kind: What will be written, if Ludogym can read it, such as "dataset". An older file of that kind may be
            replaced. Every other kind is known by its content and kept, whatever its name.
        inputs: The files that the same work reads. None is skipped.
    """
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise LudogymError(f"a file is named by its path, not {shown(path)}")
    name = f"'{shown_path(path)}'"
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    exists = os.path.exists(path)
    if os.path.isdir(target) or not os.path.basename(path) or not (exists or os.path.isdir(folder)):
        raise LudogymError(f"cannot write {name}: it is a folder, or its folder does not exist")
    if exists and not os.path.isfile(path):
        return  # A pipe or a device holds nothing to lose.
    if exists and (found := _kind_of(Path(target))) not in (None, kind):
        held = _KINDS.get(found or "", "another of Ludogym's files")
        raise LudogymError(f"{name} holds {held}, which would be lost: name another file")
    if any(same_file(path, other) for other in inputs if other is not None):
        raise LudogymError(f"{name} is also an input, which would be lost: name another file")
    if not os.access(folder, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise LudogymError(f"cannot write {name}: it is read-only, or its folder is")


def partial_result_path(path: str | os.PathLike[str]) -> str:
    """Where to write the result of a run that was stopped early, which must not replace an earlier result.

    That is `path` unless a file is there. Otherwise it is the first unused one of NAME.part1.EXT, NAME.part2.EXT and
    so on.
    """
    if not os.path.isfile(path) or not os.path.getsize(path):
        return os.fspath(path)
    stem, extension = os.path.splitext(path)
    candidates = (f"{stem}.part{number}{extension}" for number in itertools.count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether two names lead to one file, through any link. The file need not exist yet."""
    with suppress(OSError, ValueError):
        return os.path.realpath(one) == os.path.realpath(other) or os.path.samefile(one, other)
    return False


def _kind_of(path: Path) -> str | None:
    """Which of `_KINDS` a file holds, judged by its content; None if it is nothing that Ludogym reads."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError as error:
        raise LudogymError(f"cannot tell what '{shown_path(path)}' holds: {error.strerror}") from None
    if head.startswith(b"PK\x03\x04"):
        return _kind_of_zip(path)
    if head[4:9] == b"\0\0\0\0{":  # The length of a safetensors header, and its first character.
        return mark[1] if (mark := _MARK.search(head.decode("latin-1"))) else "tensors"
    if mark := _MARK.search(head.decode(json.detect_encoding(head), "replace")):
        return mark[1]
    if head and (named := {".py": "code", ".toml": "settings"}.get(path.suffix.lower())):
        return named
    with suppress(ValueError, RecursionError):
        if tomllib.loads(read_text(path, MAX_BYTES)):
            return "settings"
    return "deck" if is_deck(path) else None


def _kind_of_zip(path: Path) -> str:
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
        return "model" if "policy.pth" in members else "dataset" if "ludogym.npy" in members else "archive"
    return "archive"
