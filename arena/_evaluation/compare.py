"""`compare`: whether one way of training beats another, judged by the suite's scores of several runs of each.

Runs with different seeds differ far more than one policy's games do, so the run is the unit of the statistics.
"""

import math
import statistics
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from ludogym.arena._contests.running import Progress
from ludogym.arena._evaluation.evaluate import Examination, as_bot, shares_in
from ludogym.arena._evaluation.results import Evaluation, points
from ludogym.arena._evaluation.score import standard_error
from ludogym.arena._evaluation.suites import Suite, load_suite
from ludogym.arena._stats.across_runs import FEWEST_RUNS, difference_interval, mean_interval
from ludogym.arena._stats.text import span, table
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, check_function, printable, shown
from ludogym.policies._forms import is_policy_file, labelled
from ludogym.policies.files import read_policy


@dataclass(frozen=True)
class RunGroup:
    """The runs of one method in a comparison.

    Attributes:
        name: The group's name.
        score: The mean of its runs' scores.
        low: The lower end of that mean's 95% interval over runs, or None with fewer than 3 runs.
        high: The upper end.
        runs: Each run's `Evaluation`.
    """

    name: str
    score: float
    low: float | None
    high: float | None
    runs: list[Evaluation] = field(repr=False)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Printing it gives the command's output.

    Attributes:
        game: The game's name.
        suite: The suite's name.
        difference: The first group's mean score less the second's.
        low: The lower end of the difference's 95% interval, or None if a group has fewer than 3 runs.
        high: The upper end.
        verdict: "better" or "worse", said of the first group, or None if these runs cannot tell.
        groups: The two `RunGroup`s.
        provenance: The library's version, the suite's first seed, the options, and the hashes of the runs' files.
    """

    game: str
    suite: str
    difference: float
    low: float | None
    high: float | None
    verdict: Literal["better", "worse"] | None
    groups: list[RunGroup]
    provenance: dict[str, Any] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, as `--json` prints it."""
        return asdict(self)

    def __str__(self) -> str:
        rows = [["Group", "Runs", "Score", "95% interval", "Each run"]]
        for group in self.groups:
            each = "  ".join(points(run.score) for run in group.runs)
            rows.append([group.name, str(len(group.runs)), points(group.score), _interval(group.low, group.high), each])
        shortened = any(run.shortened for group in self.groups for run in group.runs)
        heading = f"{self.game}, suite {self.suite}{', shortened' if shortened else ''}"
        return f"{heading}\n\n{table(rows)}\n\n{self._verdict_in_words()}"

    def _verdict_in_words(self) -> str:
        first, second = (printable(group.name) for group in self.groups)
        difference = f"{first} less {second} is {self.difference:+z.1f} points"
        if self.low is None:
            return f"Cannot tell: that takes at least {FEWEST_RUNS} runs in each group. So far, {difference}."
        difference += f" (95% interval {_interval(self.low, self.high)})."
        if self.verdict is None:
            return f"Cannot tell from these runs; more seeds may. {difference}"
        return f"Verdict: {first} is {self.verdict} than {second}. {difference}"


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else span(points(low), points(high))


def compare(
    groups: Mapping[str, Sequence[Any]],
    *,
    game: str | None = None,
    suite: str = "v1",
    games: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Ask whether one way of training is better than another, with the training run as the unit.

    Each run's policy is scored as by `evaluate`. The difference between the groups' means gets Welch's t interval, and
    there is a verdict if that leaves out 0. With fewer than 3 runs in a group there is neither.

    Args:
        groups: Two lists of runs, by name, as in `{"A": runs, "B": runs}`. A run is a training run's folder, a
            `TrainResult`, a bot in any form, or an `Evaluation` that you already have. Copies of a run count once.
        game: The game. It is needed only if no run is a folder, a policy file or an `Evaluation`.
        suite: The suite's name.
        games: As for `evaluate`: play only the first so many games of each task.
        progress: Called with `(done, total)` as games finish.

    Returns:
        A `Comparison`, with the `difference`, its 95% interval from `low` to `high`, and the `verdict`.
    """
    check_function("progress", progress)
    _check_groups(groups)
    chosen = load_suite(suite, _game_of(groups) if game is None else game)
    prepared = {name: _prepare(name, runs, chosen, games) for name, runs in groups.items()}
    to_play = [run for runs in prepared.values() for run in runs if isinstance(run, Examination)]
    for run in to_play:
        run.announce_calls()
    played = _play(to_play, progress)
    first, second = (_group(name, [played.get(id(run), run) for run in runs]) for name, runs in prepared.items())
    low = high = None
    verdict: Literal["better", "worse"] | None = None
    runs = first.runs + second.runs
    if min(len(first.runs), len(second.runs)) >= FEWEST_RUNS:
        noise = math.sqrt(statistics.fmean(standard_error(shares_in(run.tasks), chosen.tasks) ** 2 for run in runs))
        _, low, high = difference_interval([run.score for run in first.runs], [run.score for run in second.runs], noise)
        verdict = "better" if low > 0 else "worse" if high < 0 else None
    made_from = runs[0].provenance | {"bots": [run.provenance["bots"][0] for run in runs]}
    difference = first.score - second.score
    return Comparison(chosen.game, chosen.name, difference, low, high, verdict, [first, second], made_from)


def _check_groups(groups: Any) -> None:
    if not isinstance(groups, Mapping) or len(groups) != 2 or not all(isinstance(name, str) for name in groups):
        raise LudogymError(
            f'groups must be two lists of runs by name, as in {{"A": runs, "B": runs}}, not {shown(groups)}',
            subject="groups",
        )
    for name, runs in groups.items():
        if not isinstance(runs, list | tuple) or not runs:
            raise LudogymError(
                f"in groups, {shown(name)} must be a list of one or more runs, not {shown(runs)}", subject="groups"
            )


def _game_of(groups: Mapping[str, Sequence[Any]]) -> str:
    """The game of the first run that knows its own. Loading the other runs checks that they play it too."""
    for run in (run for runs in groups.values() for run in runs):
        bot = labelled(as_bot(run)).bot
        if isinstance(bot, Evaluation):
            return bot.game
        if isinstance(bot, str) and is_policy_file(bot):
            return read_policy(Path(bot)).setup.game
        if isinstance(game := getattr(getattr(bot, "setup", None), "game", None), str):
            return game
    first = next(iter(groups.values()))[0]
    raise LudogymError(
        f"{shown(first)} is no training run's folder or policy file. To compare bots in other forms, name their game "
        "with --game (game= in Python)",
        subject="game",
    )


def _prepare(name: str, runs: Sequence[Any], suite: Suite, games: int | None) -> list[Examination | Evaluation]:
    """Load a group's runs, so that a wrong one is refused before any game is played, and leave out the copies."""
    distinct: dict[object, Examination | Evaluation] = {}
    for run in runs:
        ready = _checked(run, suite) if isinstance(run, Evaluation) else Examination(suite, run, games, decks=False)
        distinct.setdefault(_identity(run, ready), ready)
    if copies := len(runs) - len(distinct):
        warnings.warn(f"{shown(name)} has {count_of(copies, 'run')} too many: copies of a run count once", stacklevel=3)
    return list(distinct.values())


def _identity(run: Any, ready: Examination | Evaluation) -> object:
    """What two copies of a run have in common: a policy file's contents, or else the same spelling or object."""
    bot = labelled(as_bot(run)).bot
    if isinstance(bot, str) and is_policy_file(bot):
        return tuple(ready.provenance["bots"][0]["sha256"].values())
    return bot if isinstance(bot, str) else id(bot)


def _checked(evaluation: Evaluation, suite: Suite) -> Evaluation:
    if (evaluation.game, evaluation.suite) != (suite.game, suite.name) or math.isnan(evaluation.score):
        raise LudogymError(
            f"in groups, the evaluation of {shown(evaluation.bot)} has no score on suite {suite.name} of {suite.game}",
            subject="groups",
        )
    return evaluation


def _play(examinations: Sequence[Examination], progress: Progress | None) -> dict[int, Evaluation]:
    """Each examination's result, by its `id`."""
    total = sum(each.total_games for each in examinations)
    earlier = 0

    def report(done: int, _: int) -> None:
        if progress:
            progress(earlier + done, total)

    results = {}
    for examination in examinations:
        results[id(examination)] = examination.run(report)
        earlier += examination.total_games
    return results


def _group(name: str, runs: list[Any]) -> RunGroup:
    scores = [run.score for run in runs]
    if len(runs) < FEWEST_RUNS:
        return RunGroup(name, statistics.fmean(scores), None, None, runs)
    score, low, high = map(float, mean_interval(scores))
    return RunGroup(name, score, low, high, runs)
