"""Finding the bots in a folder of entrants. Nothing here loads or runs one."""

import os
import shlex
import warnings
from pathlib import Path

from ludogym.arena._league.fingerprints import ONNX_WEIGHTS
from ludogym.arena._records.lines import FilePath, check_path
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError, printable
from ludogym.policies._forms import MAX_LABEL, ONNX_SUFFIX, PROGRAM_PREFIX, PYTHON_SUFFIX, SUFFIX, Labelled

_SUFFIXES = (PYTHON_SUFFIX, SUFFIX, ONNX_SUFFIX)
_KINDS = f"{', '.join(_SUFFIXES)} or executable file"


def find_entrants(folder: FilePath) -> list[Labelled]:
    """A bot for each Python file, model and program in the folder, named after its file, in the order of the names.

    A file whose name begins with "_" or "." is no entrant, so helpers and data can lie beside the bots.
    """
    check_path(folder, "entrants")
    try:
        paths = [Path(os.path.abspath(folder), name) for name in sorted(os.listdir(folder))]
    except OSError as error:
        message = f"cannot read the entrants in '{shown_path(folder)}': {error.strerror}"
        raise LudogymError(message, subject="entrants") from None
    found: dict[str, Path] = {}
    others = []
    for path in paths:
        if path.name.startswith(("_", ".")) or path.name.lower().endswith(ONNX_SUFFIX + ONNX_WEIGHTS):
            continue
        if not path.is_file() or not (path.suffix.lower() in _SUFFIXES or os.access(path, os.X_OK)):
            others.append(printable(path.name))
            continue
        name = printable(path.stem.strip() or path.name)[:MAX_LABEL]
        if found.setdefault(name, path) != path:
            raise LudogymError(
                f"{printable(found[name].name)} and {printable(path.name)} would both be the entrant '{name}': rename "
                "one. A file whose name begins with _ is no entrant",
                subject="entrants",
            )
    if not found:
        raise LudogymError(f"there is no entrant in '{shown_path(folder)}': each is a {_KINDS}", subject="entrants")
    if others:
        warnings.warn(f"left out of the entrants, as no {_KINDS}: {', '.join(others)}", stacklevel=5)
    return [Labelled(name, _spelling(path)) for name, path in found.items()]


def _spelling(path: Path) -> str:
    return str(path) if path.suffix.lower() in _SUFFIXES else PROGRAM_PREFIX + shlex.quote(str(path))
