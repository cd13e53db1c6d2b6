"""The `ludogym` command. Each module here adds its commands with `add_commands(subparsers)`.

They import what they need when they run, so that `--help` loads neither numba nor torch.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import ludogym
from ludogym._startup import INTERRUPTED
from ludogym.cli._game_flags import GameParser
from ludogym.cli._process import drop_unwritten, prepare_streams, sure_interrupt
from ludogym.cli.common import announce_compiling
from ludogym.envs.errors import LudogymError, printable

__all__ = ["main"]

_MODULES = (
    "train",
    "_plot",
    "_export",
    "_evaluate",
    "_compare",
    "match",
    "tournament",
    "_exploit",
    "_collect",
    "play",
    "replay",
    "ranking",
    "deck",
    "_check",
    "_compile",
)
BAD_INPUT = 2


def _say(message: str) -> None:
    print("\n".join(map(printable, f"ludogym: {message}".split("\n"))), file=sys.stderr)


def _fail(message: str) -> NoReturn:
    _say(message)
    sys.exit(BAD_INPUT)


class _Help(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Examples keep their lines."""
        return text if text.lower().startswith("example") else super()._fill_text(text, width, indent)


class _Parser(GameParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"formatter_class": _Help, **settings})

    def error(self, message: str) -> NoReturn:
        _fail(f"{message} (see '{self.prog} --help')")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ludogym",
        description="Card games for reinforcement learning.",
        epilog="examples:\n  ludogym train facestamp --recipe fast\n  ludogym match facestamp learned expert",
    )
    parser.add_argument("--version", action="version", version=f"ludogym {ludogym.__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in _MODULES:
        import_module(f"ludogym.cli.{module}").add_commands(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2, and Ctrl-C with 130.

    Args:
        argv: The words after `ludogym`; by default, those of the process.
    """
    prepare_streams()
    try:
        with sure_interrupt(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(str(message))
            arguments = build_parser().parse_args(argv)
            with announce_compiling():
                arguments.run(arguments)
            sys.stdout.flush()
    except LudogymError as error:
        _fail(str(error))
    except BrokenPipeError:  # The reader has left, as `head` does.
        pass
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        print("ludogym: interrupted", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        drop_unwritten()
