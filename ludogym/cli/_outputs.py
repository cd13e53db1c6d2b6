"""A command's output files. All are checked before the work, and one that fails does not stop the others."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ludogym.envs.errors import LudogymError


def input_files(bots: Iterable[Any], options: Mapping[str, Any]) -> Iterator[str]:
    """Every name by which these bots and game options may read a file. Most of them will not exist."""
    for text in (os.fspath(each) for each in (*bots, *options.values()) if isinstance(each, str | os.PathLike)):
        if "=" in text or ":" in text or os.path.exists(text):
            for rest in (text[start.end() :] for start in re.finditer("^|[=:]", text)):
                module = os.path.join("", *rest.partition(":")[0].split("."))
                yield from filter(os.path.isfile, (rest, f"{module}.py"))


def check_outputs(outputs: Mapping[str, Any], inputs: Iterable[Any], kinds: Mapping[str, str] | None = None) -> None:
    """Refuse outputs that would replace an input, each other, or a file of another kind that Ludogym reads.

    `outputs` maps flags to their files or None. `kinds` says, by flag, which write a kind that Ludogym reads.

    A file of records is added to, never replaced, and checks its own content when it is opened.
    """
    from ludogym.envs._io.outputs import check_output, same_file

    named = {flag: path for flag, path in outputs.items() if path is not None}
    inputs = list(inputs)
    for (flag, path), (other_flag, other) in itertools.combinations(named.items(), 2):
        if same_file(path, other):
            raise LudogymError(f"{flag} and {other_flag} must name different files")
    for flag, path in named.items():
        if (kind := (kinds or {}).get(flag)) != "record":
            check_output(path, kind=kind, inputs=inputs)
        elif any(same_file(path, other) for other in inputs if other is not None):
            raise LudogymError(f"{flag} names a file that is also an input; they must name different files")


def write_each(writers: Iterable[Callable[[], object]]) -> None:
    """Call every writer, and only then raise what went wrong with any of them."""
    faults = []
    reader_left = None
    for write in writers:
        try:
            write()
        except LudogymError as error:
            faults.append(str(error))
        except OSError as error:
            if isinstance(error, BrokenPipeError) and not error.filename:
                reader_left = error
            else:
                faults.append(f"cannot write {error.filename or 'the result'}: {error.strerror}")
    if faults:
        raise LudogymError("\n".join(faults))
    if reader_left:
        raise reader_left
