"""What a driver sends to Ray's workers, for matches and for training, and the check that they run the same code."""

import os
import pickle
import sys
import zlib
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from ludogym import __version__
from ludogym.arena._ray.cluster import import_ray, pack
from ludogym.arena._ray.own_code import game_packages, top_package
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.registry import GAMES, Entry

# Plain types and the version first, so that a worker of any release can read far enough to refuse it.
Payload: TypeAlias = tuple[str, Entry, bytes]

# A checkout keeps these in folders of their own.
_OURS = ("ludogym", "ludogym.envs", "ludogym.policies", "ludogym.arena", "ludogym.training")


def make_payload(game: str, contents: Any, parts: Iterable[tuple[str, Any]]) -> Payload:
    """`parts` names the user's objects among the contents, so that one that cannot travel is blamed."""
    import_ray()  # If Ray is not installed, say so now. Below, that error would be blamed on one of the parts.
    entry = GAMES[game]
    packages = game_packages(entry)
    if "__main__" in packages:
        raise LudogymError(f"Ray's workers cannot import the game {game} from the running script: give it a module")
    try:
        packed = pack(contents, importable=packages)
    except Exception:
        for name, part in [*parts, ("the run", contents)]:
            try:
                pack(part, importable=packages)
            except Exception as error:
                raise LudogymError(f"{name} cannot be sent to Ray's workers: {printable(str(error))}") from None
        raise
    folders = [os.path.abspath(folder) for folder in sys.path]
    checksums = {package: _checksums(package) for package in (*_OURS, *packages)}
    return __version__, entry, pickle.dumps((folders, checksums, packed))


def named_bots(names: Iterable[str], bots: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(f"bot '{printable(name)}'", bot) for name, bot in zip(names, bots, strict=True)]


def open_payload(payload: Payload) -> Any:
    """On a worker: refuse code that is not the driver's, make the game known, and give the contents."""
    version, game, wrapped = payload
    if version != __version__:
        raise LudogymError(f"a Ray worker has ludogym {__version__}, and the run was started with {version}")
    folders, checksums, packed = pickle.loads(wrapped)
    sys.path += [folder for folder in folders if folder not in sys.path]  # Last, so that they hide nothing.
    for package, expected in checksums.items():
        _compare(package, expected)
    os.environ["LUDOGYM_NUM_THREADS"] = "1"  # The node's other CPUs are other workers'.
    GAMES[game.name] = game
    try:
        return pickle.loads(packed)
    except Exception as error:
        cause = printable(f"{type(error).__name__}: {error}")
        raise LudogymError(f"a Ray worker cannot load what it was sent; is it installed there? {cause}") from None


def worker_failure(cause: BaseException) -> LudogymError:
    """For what a worker raised. Where it could not import our code, Ray's message ends with the reason."""
    if isinstance(cause, LudogymError):
        return cause
    reason = printable(f"{type(cause).__name__}: " + str(cause).strip().rpartition("\n")[2])
    return LudogymError(f"a Ray worker failed: {reason}. Every node needs the same Ludogym, with the same extras")


def _compare(package: str, expected: dict[str, int]) -> None:
    """A file that only one side has is no difference: a checkout holds some that its wheel does not."""
    if expected and find_spec(package) is None:
        raise LudogymError(f"a Ray worker cannot import {package}, which holds the game: install it on every node")
    for name, checksum in _checksums(package).items():
        if expected.get(name, checksum) != checksum:
            raise LudogymError(
                f"a Ray worker has other code than the run was started with: its {name} differs. "
                f"Install the same {top_package(package)} on every node, and restart a program that is older than it"
            )


@cache
def _checksums(package: str) -> dict[str, int]:
    """Of each module's source. Two commits share a version number, and a wheel knows no commit."""
    if (spec := find_spec(package)) is None:
        return {}
    if spec.submodule_search_locations is None:
        return {f"{package}.py": _checksum(Path(spec.origin))} if spec.origin and spec.has_location else {}
    files = {
        file.relative_to(folder).with_suffix("").parts: file
        for folder in spec.submodule_search_locations
        for file in sorted(Path(folder).rglob("*.py"))
    }
    return {
        "/".join([*package.split("."), *parts]) + ".py": _checksum(file)
        for parts, file in files.items()
        if all(map(str.isidentifier, parts))
    }


def _checksum(source: Path) -> int:
    """It covers the numbers that a module keeps beside it, but not the line ends, which git changes on Windows."""
    numbers = source.with_suffix(".safetensors")
    return zlib.crc32(source.read_bytes().replace(b"\r\n", b"\n") + (numbers.read_bytes() if numbers.exists() else b""))
