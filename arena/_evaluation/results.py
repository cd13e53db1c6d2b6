"""What `evaluate` returns, and how it is printed."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ludogym.arena._evaluation.suites import HUNDRED, ZERO
from ludogym.arena._stats.text import games_in_words, percent, span, table
from ludogym.envs.errors import printable


@dataclass(frozen=True)
class TaskResult:
    """How a bot did in one task of a suite: a match in which copies of one opponent held all the other seats.

    Attributes:
        players: The number of seats.
        opponent: The bot in the other seats.
        games: How many games were played.
        seed: The seed with which `match` repeats them.
        win_share: The bot's share of the wins.
        low: The lower end of that share's 95% interval.
        high: The upper end.
        anchors: The stored shares of `random` and `learned-v3` in this task, by their names.
        deck: The count of each card of an unseen deck, or None for the default deck.
    """

    players: int
    opponent: str
    games: int
    seed: int
    win_share: float
    low: float
    high: float
    anchors: dict[str, float]
    deck: dict[str, int] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class DeckScore:
    """A bot's score on the suite's unseen decks, which is no part of its main score.

    Attributes:
        score: On the same scale: `random` has 0 on these decks, and `learned-v3` 100.
        low: The lower end of its 95% interval.
        high: The upper end.
        tasks: A `TaskResult` for each deck.
    """

    score: float
    low: float
    high: float
    tasks: list[TaskResult]


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. Printing it gives the command's output.

    Attributes:
        game: The game's name.
        bot: The bot's label or name.
        suite: The suite's name, such as "v1".
        score: 100 * (the bot's mean share - `random`'s) / (`learned-v3`'s - `random`'s), with the means taken over the
            tasks. It is NaN in the result of an evaluation that was stopped before it had played all its tasks.
        low: The lower end of the score's 95% interval, which includes the anchors' own error.
        high: The upper end.
        tasks: A `TaskResult` for each task that was played.
        games: The number of games in those tasks.
        shortened: Whether that is fewer than the suite prescribes, as `games=` asks for. Say so if you quote the score.
        complete: False if a fault or Ctrl-C stopped it.
        decks: The `DeckScore` on unseen decks, or None if they were not played.
        decks_note: Why the bot could not play the unseen decks, or "".
        faults: The bot's faults in all its games, counted by kind.
        usage: A language model's `calls`, and its tokens where the server reports them. It is empty for other bots.
        provenance: The library's version, the tasks' seeds and options, and the hashes of the bots' files.
    """

    game: str
    bot: str
    suite: str
    score: float
    low: float
    high: float
    tasks: list[TaskResult] = field(repr=False)
    games: int
    shortened: bool
    complete: bool
    decks: DeckScore | None = field(repr=False)
    decks_note: str = field(repr=False)
    faults: dict[str, int] = field(repr=False)
    usage: dict[str, int] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, as `--json` prints it. A score that is NaN becomes None."""
        return asdict(self) | ({} if self._is_scored else dict.fromkeys(("score", "low", "high")))

    @property
    def _is_scored(self) -> bool:
        return self.score == self.score

    def __str__(self) -> str:
        heading = f"{self.game}, suite {self.suite}, {printable(self.bot)}, {games_in_words(self.games)}"
        if self._is_scored:
            score = f"Score: {score_in_words(self)}, where {ZERO} is 0 and {HUNDRED} is 100."
        else:
            score = "No score: it was stopped before it had played every task."
        if self.shortened:
            score += "\nShortened: these are only the first of the suite's games. Say so if you quote the score."
        rows = [["Players", "Against", "Wins", "95% interval", ZERO, HUNDRED], *map(_row, self.tasks)]
        parts = [heading, score, table(rows, left=2), "\n".join(self._notes())]
        return "\n\n".join(filter(None, parts))

    def _notes(self) -> list[str]:
        notes = []
        if self.decks:
            games = games_in_words(sum(task.games for task in self.decks.tasks))
            notes.append(f"On {len(self.decks.tasks)} unseen decks, {games}: {score_in_words(self.decks)}.")
        elif self.decks_note:
            notes.append(f"The unseen decks are not scored: {printable(self.decks_note)}.")
        for title, counts in (("Faults", self.faults), ("Usage", self.usage)):
            if found := [f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items() if count]:
                notes.append(f"{title}: {', '.join(found)}.")
        return notes


def score_in_words(result: Evaluation | DeckScore) -> str:
    return f"{points(result.score)} (95% interval {span(points(result.low), points(result.high))})"


def points(score: float) -> str:
    return f"{score:z.1f}"


def _row(task: TaskResult) -> list[str]:
    interval = span(percent(task.low), percent(task.high))
    anchors = (percent(task.anchors[bot]) for bot in (ZERO, HUNDRED))
    return [str(task.players), task.opponent, percent(task.win_share), interval, *anchors]
