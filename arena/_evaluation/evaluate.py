"""`evaluate`: taking a bot through the matches of a numbered suite, and giving it one score."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ludogym.arena._contests.match import match
from ludogym.arena._contests.running import BotFault, Interrupted, Progress, Stopped, load_bots
from ludogym.arena._evaluation.results import DeckScore, Evaluation, TaskResult
from ludogym.arena._evaluation.score import normalised_score
from ludogym.arena._evaluation.suites import Suite, Task, load_suite
from ludogym.arena._stats.tally import Estimate
from ludogym.envs._bots.language import usage_of
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError, check_function, one_of, whole_number
from ludogym.envs.players import check_policy
from ludogym.envs.setup import make_setup
from ludogym.policies._forms import Labelled, labelled
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls
from ludogym.policies.loading import BOT_NAMES, LEARNED

RUN_POLICY = "policy.safetensors"  # The policy in a training run's folder.
_NO_SCORE = Estimate(math.nan, math.nan, math.nan)


def evaluate(
    game: str,
    bot: Any,
    *,
    suite: str = "v1",
    games: int | None = None,
    decks: bool = True,
    progress: Progress | None = None,
) -> Evaluation:
    """Score a bot on a fixed suite of tasks, on a scale where `random` has 0 and `learned-v3` has 100.

    Suite "v1" has nine tasks: 2, 3 and 4 players, against `greedy`, `expert` and `learned-v3`. The deals are fixed, so
    one bot always gets one score. It stops as `match` does, and the exception's `result` then holds the finished tasks.

    Args:
        game: "facestamp" or "beffababbo". A game that the suite does not cover is refused.
        bot: A bot in any form, a training run's folder, or a `TrainResult`.
        suite: The suite's name. A numbered suite never changes.
        games: For a slow or costly bot: play only the first so many games of each task, rounded up to whole deals.
        decks: Also score the suite's unseen decks, apart from the main score, if the bot can play them.
        progress: Called with `(done, total)` as games finish.

    Returns:
        An `Evaluation`, with the `score`, its 95% interval from `low` to `high`, and the `tasks`.
    """
    check_function("progress", progress)
    examination = Examination(load_suite(suite, game), bot, games, one_of("decks", decks, (True, False)))
    examination.announce_calls()
    return examination.run(progress)


def as_bot(run: Any) -> Any:
    """Turn a training run, given as its folder or its `TrainResult`, into its policy file. A bot stays as it is."""
    label, bot = (None, run) if _is_folder(run) else labelled(run)  # A folder may be called `lr=0.1`.
    if isinstance(getattr(bot, "policy", None), str) and not hasattr(bot, "act"):
        bot = bot.policy
    elif _is_folder(bot):
        if not Path(bot, RUN_POLICY).is_file():
            raise LudogymError(
                f"{shown_path(bot)} is no training run's folder: it holds no {RUN_POLICY}", subject="bot"
            )
        bot = Path(bot, RUN_POLICY)
    else:
        return run
    return bot if label is None else Labelled(label, bot)


def _is_folder(bot: Any) -> bool:
    """A folder that happens to be called `expert` does not hide that bot."""
    is_path = isinstance(bot, os.PathLike) or (isinstance(bot, str) and bot not in (*BOT_NAMES, *LEARNED))
    return is_path and os.path.isdir(bot)


class Examination:
    """One bot's way through a suite. Making one loads and checks the bot, and plays nothing yet."""

    def __init__(self, suite: Suite, bot: Any, games: int | None, decks: bool) -> None:
        self.suite = suite
        self.limit = None if games is None else whole_number("games", games, 1, suite.tasks[0].games)
        self.setups = [make_setup(suite.game, **task.options) for task in suite.tasks]
        bot = as_bot(bot)
        # The bot is loaded once, since a training run may replace its file while the tasks are played.
        (self.policy,), (self.name,) = load_bots([bot], self.setups[0])
        for setup in self.setups:
            check_policy(self.policy, setup)
        self.decks_note = "" if not decks or self._fits_the_decks() else "this bot needs the default kinds of card"
        self.deck_tasks = suite.deck_tasks if decks and not self.decks_note else []
        self.total_games = sum(map(self.games_of, [*suite.tasks, *self.deck_tasks]))
        opponents = list(dict.fromkeys(task.opponent for task in suite.tasks))
        self.provenance = provenance(self.setups[0], suite.tasks[0].seed, [bot, *opponents], [self.name, *opponents])
        # The number of players differs from task to task, and so does the seed, which counts up from this one.
        self.provenance["options"] = {
            key: value for key, value in self.setups[0].options.items() if key != "num_players"
        }
        self.provenance["suite"] = suite.name
        self._results: list[TaskResult] = []
        self._faults = Counter[str]()
        self._usage_before = usage_of(self.policy)

    def games_of(self, task: Task) -> int:
        """Whole deals only, so that the bot sits equally often in every seat."""
        return task.games if self.limit is None else min(-(-self.limit // task.players) * task.players, task.games)

    def announce_calls(self) -> None:
        """Say what a language model will cost, or refuse it if the user has not chosen the number of games."""
        typical = self.setups[len(self.setups) // 2]
        announce_calls([self.policy], typical, self.total_games, default="games" if self.limit is None else None)

    def run(self, progress: Progress | None) -> Evaluation:
        try:
            for task in self.suite.tasks:
                self._play(task, progress)
            self._play_decks(progress)
        except (Stopped, Interrupted) as stop:
            stop.result = self._evaluation(complete=False)
            raise
        except KeyboardInterrupt:
            raise Interrupted(self._evaluation(complete=False)) from None
        return self._evaluation(complete=True)

    def _fits_the_decks(self) -> bool:
        try:
            for task in self.suite.deck_tasks:
                check_policy(self.policy, make_setup(self.suite.game, **task.options))
        except LudogymError:
            return False
        return True

    def _play_decks(self, progress: Progress | None) -> None:
        """A user's bot need not say that it plays only the default deck, so a fault here must not cost it its score."""
        try:
            for task in self.deck_tasks:
                self._play(task, progress)
        except BotFault as fault:
            self.decks_note = str(fault).partition("\n")[0].rstrip(".:")

    def _play(self, task: Task, progress: Progress | None) -> None:
        earlier = sum(result.games for result in self._results)
        report = None if progress is None else lambda done, _: progress(earlier + done, self.total_games)
        seats = [Labelled(self.name, self.policy), *[task.opponent] * (task.players - 1)]
        games = self.games_of(task)
        score = match(self.suite.game, seats, games, task.seed, progress=report, **task.options).bots[0]
        self._faults.update(getattr(score, "faults", {}))
        anchors = {name: share.value for name, share in task.anchors.items()}
        share = (score.win_share, score.low, score.high)
        self._results.append(TaskResult(task.players, task.opponent, games, task.seed, *share, anchors, task.deck))

    def _evaluation(self, complete: bool) -> Evaluation:
        tasks = self.suite.tasks
        on_default_deck = self._results[: len(tasks)]
        on_other_decks = self._results[len(tasks) :]
        has_decks = len(on_other_decks) == len(self.suite.deck_tasks)
        score, low, high = _score(on_default_deck, tasks) if len(on_default_deck) == len(tasks) else _NO_SCORE
        usage = {kind: count - self._usage_before.get(kind, 0) for kind, count in usage_of(self.policy).items()}
        return Evaluation(
            game=self.suite.game,
            bot=self.name,
            suite=self.suite.name,
            score=score,
            low=low,
            high=high,
            tasks=on_default_deck,
            games=sum(result.games for result in on_default_deck),
            shortened=any(self.games_of(task) < task.games for task in tasks),
            complete=complete,
            decks=DeckScore(*_score(on_other_decks, self.deck_tasks), on_other_decks) if has_decks else None,
            decks_note=self.decks_note,
            faults=dict(self._faults),
            usage=usage,
            provenance=self.provenance,
        )


def _score(results: Sequence[TaskResult], tasks: Sequence[Task]) -> Estimate:
    return normalised_score(shares_in(results), tasks)


def shares_in(results: Sequence[TaskResult]) -> list[Estimate]:
    return [Estimate(result.win_share, result.low, result.high) for result in results]
