"""`check_deck`: simulating a deck, to see how long its games last, which seats they favour, and whether they end.

The *cap* is the limit on turns or rounds at which a game is stopped without being won.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ludogym.arena._contests.match import SideScore
from ludogym.arena._contests.running import Progress, load_bots
from ludogym.arena._contests.shards import MAX_BATCH, deal_seeds
from ludogym.arena._stats.payoffs import without_unused_payoffs
from ludogym.arena._stats.tally import estimate_share, shares_of
from ludogym.arena._stats.text import games_in_words, percent, span, table
from ludogym.envs.authoring.deck import DeckOption
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.words import count_of
from ludogym.envs.batch import Batch
from ludogym.envs.errors import MAX_SEED, LudogymError, check_function, whole_number
from ludogym.envs.players import close_games, prepare, take_turn
from ludogym.envs.setup import Setup, game_spec, make_setup, option_names
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls
from ludogym.policies.loading import ships_network
from ludogym.policies.scripted import scripted_bots

DEFAULT_GAMES = 4000  # `is` tells this object apart from a 4000 that the user gave.
MAX_GAMES = 10_000_000
TRIAL_GAMES = 1000  # A deck is refused only if so many games of random moves all reach the cap as well.
_STREAM = 0xDEC  # Keeps these deals apart from those of a match with the same seed.


@dataclass(frozen=True)
class Length:
    """How many decisions a game takes, those of all seats together.

    Attributes:
        mean: The average.
        low: The 5th percentile.
        median: The 50th percentile.
        high: The 95th percentile.
        longest: The most that any game took.
    """

    mean: float
    low: int
    median: int
    high: int
    longest: int


@dataclass(frozen=True)
class DeckReport:
    """What `check_deck` found. Printing it gives the report of `ludogym deck`.

    Attributes:
        game: The game's name.
        cards: How many cards the deck has.
        kinds: How many different cards it has.
        games: How many games were played.
        seed: The seed that their deals came from.
        bot: The name of the bot that played every seat.
        length: The decisions in a game: their `mean`, `median` and `longest`, and the `low` to `high` that hold 90%.
        capped_share: The share of the games that the cap on turns or rounds ended.
        sides: The win share of each seat and dummy, with its 95% interval.
        fits_learned: Whether the `learned` bot can play this deck.
        options: All the game's options, the deck's counts among them.
        provenance: The library's version, the seed, the options, and the hashes of the bot's files.
    """

    game: str
    cards: int
    kinds: int
    games: int
    seed: int
    bot: str
    length: Length
    capped_share: float
    sides: list[SideScore]
    fits_learned: bool
    options: dict[str, Any]
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The report in plain JSON types.

        Returns:
            A key for each attribute.
        """
        return asdict(self, dict_factory=without_unused_payoffs)

    def __str__(self) -> str:
        length = self.length
        even = 1 / len(self.sides)
        first = self.options.get("first_player")
        rows = [
            [
                f"{side.name} ({'dummy' if side.seat is None else f'seat {side.seat}'})",
                percent(side.win_share),
                span(percent(side.low), percent(side.high)),
                f"{100 * (side.win_share - even):+.1f}",
            ]
            for side in self.sides
        ]
        starter = "" if first is None else f", {f'seat {first}' if isinstance(first, int) else first} first"
        lines = [
            f"{self.game}: {self.cards} cards of {count_of(self.kinds, 'kind')}" if self.cards else self.game,
            f"{games_in_words(self.games)} with {self.bot} in every seat{starter}, seed {self.seed}",
            "",
            f"Length: {length.mean:.1f} decisions on average; 90% of games take {length.low:,} to {length.high:,}",
            f"Ended by the cap: {percent(self.capped_share)}",
            "",
            table([["Side", "Wins", "95% interval", "Advantage"], *rows]),
        ]
        if self.fits_learned and self.options["deck"] == game_spec(self.game).default_deck:
            lines += ["", "The 'learned' bot can play this deck."]
        elif self.fits_learned:
            lines += [
                "",
                "The 'learned' bot can play this deck, though it is not the default one.",
                f"To train a bot on it: ludogym train {self.game} --deck FILE",
            ]
        return "\n".join(lines)


def check_deck(
    game: str,
    deck: DeckOption = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    bot: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> DeckReport:
    """Play games with a deck and one bot in every seat, to see how long they last and whom they favour.

    Seat 0 goes first unless `first_player` names another: drawing the first player would hide each seat's advantage.

    Args:
        game: The game's name.
        deck: The path of a CSV file, or a mapping of card names to counts. None is the game's default deck.
        games: How many games to play, each on a deal of its own.
        seed: One seed gives one report.
        bot: Any bot that `match` takes. By default `expert`, or `random` in a game that has no expert.
        progress: Called now and then with the games done and their total.
        **options: The game's other options, such as `num_players`.

    Returns:
        The games' length, the share that reached the cap, and each side's win share.

    Raises:
        LudogymError: The deck cannot be read or dealt, or neither the bot nor random play ends a game before the cap.
    """
    default = "games" if games is DEFAULT_GAMES else None
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    check_function("progress", progress)
    if "first_player" in option_names(game):
        options.setdefault("first_player", 0)
    setup = make_setup(game, **options, **({} if deck is None else {"deck": deck}))
    if bot is None:
        bot = "expert" if scripted_bots(game) else "random"
    (policy,), (name,) = load_bots([bot], setup)
    announce_calls([policy] * setup.num_players, setup, games, default=default)
    made_from = provenance(setup, seed, [bot], [name])
    lengths = Counter[int]()  # Games by their number of decisions.
    endings = Counter[int]()  # Games by their winners, as a bit for each side.
    capped = 0
    for start in range(0, games, MAX_BATCH):
        batch = _dealt(setup, seed, range(start, min(start + MAX_BATCH, games)), policy)
        while len(live := np.flatnonzero(~batch.over())):
            take_turn(policy, batch, live, name)
        close_games(batch)
        lengths.update(batch.states["decisions"].sum(axis=1).tolist())
        endings.update(batch.states["winners"].tolist())
        capped += int(_capped(batch).sum())
        if capped == lengths.total():
            _refuse_if_never_won(setup, seed, name, capped)
        if progress:
            progress(lengths.total(), games)
    counts = deck_of(setup)
    return DeckReport(
        game=setup.game,
        cards=sum(counts.values()),
        kinds=len(counts),
        games=games,
        seed=seed,
        bot=name,
        length=_length(lengths),
        capped_share=capped / games,
        sides=_sides(setup, endings),
        fits_learned=ships_network(setup.game),
        options=setup.options,
        provenance=made_from,
    )


def deck_of(setup: Setup) -> dict[str, int]:
    """The number of copies of each card: from the `deck` option, or the default deck in a game without that option."""
    return dict(setup.options.get("deck") or setup.spec.default_deck)


def _dealt(setup: Setup, seed: int, deals: range, policy: Any = None) -> Batch:
    batch = Batch(setup, len(deals))
    prepare(batch, [policy])
    batch.deal(deal_seeds(seed, [_STREAM], deals))
    return batch


def _capped(batch: Batch) -> Array:
    capped = batch.setup.spec.capped
    return capped(batch.states) if capped else np.zeros(batch.size, np.bool_)


def _refuse_if_never_won(setup: Setup, seed: int, bot: str, games: int) -> None:
    """Refuse the deck if random play cannot win with it either. The bot alone may just be stalling."""
    batch = _dealt(setup, seed, range(TRIAL_GAMES))
    batch.play_out(seed)
    if _capped(batch).all():
        caps = "".join(f" ({name} is {value:,})" for name, value in setup.options.items() if name.startswith("max_"))
        raise LudogymError(
            f"nobody can win with this deck before the cap{caps}: it ended all {games_in_words(games)} of {bot}, "
            f"and all {TRIAL_GAMES:,} of random moves"
        )


def _length(lengths: Counter[int]) -> Length:
    values, games = np.array(sorted(lengths.items())).T
    low, median, high = values[np.searchsorted(games.cumsum(), games.sum() * np.array([0.05, 0.5, 0.95]))].tolist()
    return Length(float(values @ games / games.sum()), low, median, high, int(values[-1]))


def _sides(setup: Setup, endings: Counter[int]) -> list[SideScore]:
    winners, games = np.array(sorted(endings.items())).T
    shares = shares_of(winners, len(setup.sides))
    seats = {side: seat for seat, side in enumerate(setup.seat_sides)}
    return [
        SideScore(name, *estimate_share(shares[:, side], np.ones(len(games)), games), seats.get(side))
        for side, name in enumerate(setup.sides)
    ]
