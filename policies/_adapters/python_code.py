"""Bots in the user's own Python code: an attribute of a module, or the bot in a `.py` file."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from ludogym.envs.errors import LudogymError, printable
from ludogym.policies._adapters.sb3 import is_sb3
from ludogym.policies._adapters.torch_modules import is_module
from ludogym.policies._forms import Reference

_BOT_MEMBERS = ("act", "act_on_views", "check", "end")


def plays(bot: Any) -> bool:
    """Whether this object is a bot as it stands. A torch module's `act` is usually its activation layer, so is none."""
    return not isinstance(bot, type) and _has_act(bot)


def module_has(reference: Reference) -> bool:
    """Whether "exec:name" or "bot.py:name" is an attribute of a module, a reading that wins over the newer one."""
    _search_working_folder()
    package, _, submodule = reference.source.partition(".")
    try:
        found = find_spec(package)
        # Importing "bot.py" would run the file bot.py only to learn that it is no package.
        if found is None or (submodule and not (found.submodule_search_locations and find_spec(reference.source))):
            return False
        return hasattr(import_module(reference.source), reference.attribute or "")
    except (ImportError, ValueError):
        return False


def from_module(name: str, reference: Reference) -> Any:
    """The bot or model that "module:attribute" names, or that it makes if it is a class or a function."""
    _search_working_folder()
    with _loading(name):
        return _made(getattr(import_module(reference.source), reference.attribute or ""), reference)


def from_file(name: str, reference: Reference) -> Any:
    """Like `from_module`, for a file. If no attribute is named, the file must hold exactly one bot."""
    with _loading(name):
        module = _run_file(Path(reference.source))
        return _made(getattr(module, reference.attribute) if reference.attribute else _only_bot(module), reference)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {printable(str(error))}"
        raise LudogymError(f"cannot load the bot '{printable(name)}': {cause}") from error


def _has_act(value: Any) -> bool:
    act = getattr(value, "act", None)
    return (callable(act) and not is_module(act)) or hasattr(value, "act_on_views")


def _made(found: Any, reference: Reference) -> Any:
    is_made = plays(found) or is_module(found) or not callable(found)
    if reference.argument is None:
        return found if is_made else found()
    if is_made:
        raise TypeError(f"{reference.attribute} is no class or function, so it takes no argument")
    return found(reference.argument)


def _search_working_folder() -> None:
    """Let imports find the working folder, as `python -m` does, but last, so that it hides no package."""
    if os.getcwd() not in sys.path and "" not in sys.path:
        sys.path.append(os.getcwd())


def _run_file(path: Path) -> ModuleType:
    """Run a file as a module, once for each content, and write no `__pycache__` beside it.

    The module's name holds a hash of the path and the content, so that a file called `random.py` hides no library and
    two files called `bot.py` stay apart. The file can import its neighbours.
    """
    source = path.read_bytes()
    path = path.resolve()
    digest = hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]
    name = f"{re.sub('[^0-9A-Za-z]', '_', path.stem)}_{digest}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _only_bot(module: ModuleType) -> Any:
    """The one bot in a file: an object or class with `act`; else a function `act`; else a torch or SB3 model."""
    public = {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and not isinstance(value, ModuleType)
    }
    objects = {name: value for name, value in public.items() if plays(value)}
    classes = {
        name: value
        for name, value in public.items()
        if isinstance(value, type) and value.__module__ == module.__name__ and _has_act(value)
    }
    # A class that the file instantiates or subclasses is a part of a bot, and no second one.
    used = {base for value in objects.values() for base in type(value).__mro__}
    used |= {base for value in classes.values() for base in value.__mro__[1:]}
    found = objects | {name: value for name, value in classes.items() if value not in used}
    if not found and _has_act(module):
        return SimpleNamespace(**{name: public[name] for name in _BOT_MEMBERS if name in public})
    found = found or {name: value for name, value in public.items() if is_module(value) or is_sb3(value)}
    if not found:
        raise LookupError("the file has no bot: it needs a class, object or function act(observations, masks, seeds)")
    if len({id(value) for value in found.values()}) > 1:
        raise LookupError(f"the file has several bots, {', '.join(found)}: name one, as in FILE.py:{next(iter(found))}")
    return next(iter(found.values()))
