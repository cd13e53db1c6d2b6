"""A bot's fingerprint: a hash that changes when the bot does, by which a league knows which results still stand."""

import hashlib
import inspect
import io
import json
import pickle
import secrets
import warnings
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from ludogym import __version__
from ludogym.arena._ray.own_code import module_file
from ludogym.envs.errors import printable
from ludogym.envs.players import policy_name
from ludogym.policies._forms import OPENAI_PREFIX, factory, is_onnx_file, labelled
from ludogym.policies._provenance import file_hashes

FROZEN_SCRIPTS = ("random", "greedy", "expert")  # These never change their moves, so an upgrade replays nothing.
ONNX_WEIGHTS = ".data"  # torch's exporter adds this to a model's name, for a second file with its weights.


def fingerprint(spec: Any, game: str, is_entrant: bool = False) -> str:
    """Hash a bot as the user gave it.

    An entrant is its file's content, wherever its folder lies. Any other spelling is its text and the files that it
    names. A search with no file may change with a release, so Ludogym's version stands in. An object is its pickled
    state and its code.
    """
    bot = labelled(spec).bot
    if not isinstance(bot, str):
        return _object_hash(bot)
    if bot in FROZEN_SCRIPTS or bot.startswith(OPENAI_PREFIX):
        return _hash(bot.encode(errors="replace"))
    files = list(file_hashes(bot, game).values())
    if is_onnx_file(bot):
        files += filter(None, [_file_hash(bot + ONNX_WEIGHTS)])
    if reference := factory(bot):  # The module may not have been imported, and then `file_hashes` lacks it.
        files += filter(None, [_file_hash(module_file(reference.source))])
    return _hash(json.dumps(["" if is_entrant else bot, sorted(set(files)) or __version__]).encode())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _file_hash(path: str | None) -> str | None:
    with suppress(OSError):
        return None if path is None else _hash(Path(path).read_bytes())
    return None


def _object_hash(bot: Any) -> str:
    content = io.BytesIO()
    try:
        _Describer(content).dump(bot)
    except Exception as error:
        warnings.warn(
            f"the league cannot tell whether the bot '{policy_name(bot)}' has changed, so it plays its tables again in "
            f"every run. Name its file in place of the object. It cannot be pickled: {printable(str(error))}",
            stacklevel=6,
        )
        return secrets.token_hex(32)
    return _hash(content.getvalue())


class _Describer(pickle.Pickler):
    """Pickles an object to the same bytes in every run. The result is only hashed, never loaded.

    An ordinary pickle names a class without its code, and gives a torch tensor's address.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._sources: dict[Any, str] = {}

    def reducer_override(self, value: Any) -> Any:
        if value is list:
            return NotImplemented
        if isinstance(value, type):
            return list, ([self._source(each) for each in value.__mro__],)
        if isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return list, ([self._source(value)],), None, iter([value.__defaults__, cells])
        if type(value).__module__.startswith("torch") and hasattr(value, "detach"):
            return list, ([value.detach().cpu().double().numpy()],)
        return NotImplemented

    def _source(self, code: Any) -> str:
        """The name of a class or a function, with the hash of its file. Code typed at a prompt has only its name."""
        if code not in self._sources:
            path = None
            with suppress(TypeError, OSError):
                path = inspect.getsourcefile(code)
            self._sources[code] = f"{code.__qualname__} {_file_hash(path)}"
        return self._sources[code]
