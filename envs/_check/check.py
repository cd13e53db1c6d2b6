"""`check_game`: starts the checking process, and turns what it found, or how it died, into an error."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ludogym.envs._check.trail import Line, Place, last_place
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import MAX_SEED, GameError, LudogymError, printable, shown, whole_number
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup, claim_options, game_spec, make_setup

DEFAULT_GAMES = 50
MOST_GAMES = 1_000_000
_MOST_MOVES_SHOWN = 400
_START = """import json, sys, pathlib
sys.path[:] = json.loads(sys.argv[2])
from ludogym.envs._check.playing import main
main(pathlib.Path(sys.argv[1]))
"""


@dataclass(frozen=True)
class GameCheck:
    """What `check_game` tried on a game in which it found no fault.

    Attributes:
        game: The game's name.
        tables: The number of different sets of options.
        games: The number of games played, at all tables together.
        decisions: The number of decisions in those games.
        twins: The number of positions that were compared with a twin from `redeal`.
        event_comparisons: How often a seat's events could be compared between twins. With 0, events were not checked
            for hidden cards.
    """

    game: str
    tables: int
    games: int
    decisions: int = 0
    twins: int = 0
    event_comparisons: int = 0

    def __str__(self) -> str:
        return (
            f"{self.game}: no fault found in {count_of(self.games, 'game')} at {count_of(self.tables, 'table')} "
            f"({self.decisions:,} decisions; hidden cards sought in {self.twins:,} views and "
            f"{self.event_comparisons:,} runs of events)."
        )


def check_game(
    game: str,
    *,
    games: int | None = None,
    seed: int | None = None,
    tables: Sequence[Mapping[str, Any]] | None = None,
    **options: Any,
) -> GameCheck:
    """Look for mistakes in a game's rules, by playing it at random with bounds checks in a process of its own.

    Args:
        game: The name of a registered game. Its `GameSpec` must be in a module, not in the running script.
        games: How many games to play at each table; 50 by default.
        seed: One seed gives the same games; 0 by default.
        tables: The sets of options to check. By default these are the game's default options and its `GameSpec.tables`,
            or only `options` if any are given.
        **options: Options of the game, which hold at every table.

    Returns:
        A count of what was tried.

    Raises:
        GameError: At the first fault. It names the rule, and gives the seed and the moves that show the fault.
    """
    keywords: dict[str, Any] = {"games": games, "seed": seed, "tables": tables}
    options |= claim_options(game, keywords)
    given = {name: value for name, value in keywords.items() if value is not None}
    return run_check(game, given.get("games", DEFAULT_GAMES), given.get("seed", 0), given.get("tables"), options)


def run_check(game: str, games: Any, seed: Any, tables: Any, options: Mapping[str, Any]) -> GameCheck:
    entry = find_game(game)
    spec = game_spec(game)
    module = entry.spec.partition(":")[0]
    if module == "__main__":
        raise LudogymError(f"the check runs in another process, so move {entry.name}'s GameSpec to a module of its own")
    own_tables = tables is None and not options
    if tables is None:
        tables = [{}, *spec.tables] if own_tables else [{}]
    if not isinstance(tables, list | tuple) or not tables or not all(isinstance(each, Mapping) for each in tables):
        raise LudogymError(f"tables must be a list of dicts of options, not {shown(tables)}", subject="tables")
    setups = [make_setup(game, **{**table, **options}) for table in tables]
    setups = list({_as_json(setup): setup for setup in setups}.values())
    request = {
        "entry": asdict(entry),
        "file": getattr(sys.modules[module], "__file__", None),
        "tables": [setup.options for setup in setups],
        "own_tables": own_tables,
        "games": whole_number("games", games, 1, MOST_GAMES),
        "seed": whole_number("seed", seed, 0, MAX_SEED),
    }
    with tempfile.TemporaryDirectory(prefix="ludogym-check-") as name:
        folder = Path(name)
        (folder / "request.json").write_text(json.dumps(request), "utf-8")
        command = [sys.executable, "-c", _START, name, json.dumps([str(path) for path in sys.path])]
        environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
        ended = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        outcome = json.loads((folder / "outcome.json").read_bytes()) if (folder / "outcome.json").exists() else {}
        if "counts" in outcome:
            return GameCheck(entry.name, len(setups), **outcome["counts"])
        last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if not (folder / "trail").exists():
            raise LudogymError(f"cannot load {entry.name} in another process: {printable(last_words)}")
        place = last_place(folder / "trail")
    raise _fault(setups[place.table], place, outcome.get("problem") or _death(ended.returncode, last_words))


def _as_json(setup: Setup) -> str:
    try:
        return json.dumps(setup.options)
    except (TypeError, ValueError) as error:
        problem = f"must give its Setup `options` in plain JSON types: {error}"
        raise _fault(setup, Place("configure", 0, Line(0)), problem) from None


def _death(status: int, last_words: str) -> str:
    if status == -signal.SIGVTALRM:
        return "does not return: it has an endless loop"
    cause = signal.strsignal(-status) if status < 0 else last_words or f"exit status {status}"
    return f"was the last to be called before the process died: {cause}"


def _fault(setup: Setup, place: Place, problem: str) -> GameError:
    """The error, with the lines of Python that lead to the fault."""
    line = place.line
    lines = [f"{setup.game}: `{place.rule}` {printable(problem)}."]
    if place.rule != "configure" and not problem.startswith("does not compile"):
        lines += [f"Seed {line.seed} and {count_of(len(line.moves), 'move')} show it:", *_replay(setup, line)]
    error = GameError("\n".join(lines))
    error.rule = place.rule
    error.options = setup.options
    error.seed = line.seed
    error.moves = list(line.moves)
    return error


def _replay(setup: Setup, line: Line) -> list[str]:
    def steps(moves: bytearray) -> list[str]:
        listed = ", ".join(map(str, moves[:_MOST_MOVES_SHOWN])) + ", ..." * (len(moves) > _MOST_MOVES_SHOWN)
        return [f"for action in [{listed}]:", "    game.step(action)"] if moves else []

    defaults = make_setup(setup.game).options
    chosen = "".join(f", {name}={value!r}" for name, value in setup.options.items() if value != defaults.get(name))
    lines = [f"game = ludogym.new_game({setup.game!r}, {line.seed}{chosen})"]
    if line.is_resampled:
        lines += steps(line.moves[: line.resampled_after])
        lines += [f"game = game.resample({line.resample_seed})", *steps(line.moves[line.resampled_after :])]
    else:
        lines += steps(line.moves)
    return [f"    {each}" for each in lines]
