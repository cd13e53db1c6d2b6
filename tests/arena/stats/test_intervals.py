"""Do 95% intervals cover 95% of the time? `pytest -s` prints what each simulation found."""

import numpy as np
import pytest

from ludogym.arena._contests.match import match
from ludogym.arena._contests.tournament import seatings
from ludogym.arena._records.records import read_records
from ludogym.arena._stats.ratings import ELO, Meeting, fit_ratings, head_to_head
from ludogym.arena._stats.tally import estimate_share


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def coverage(label, hits):
    print(f"{label}: {np.mean(hits):.1%}")
    return np.mean(hits)


def simulate(chances, deals, trials=2000):
    """`chances[k]` is that of winning k of a deal's games."""
    wins, generator = np.arange(len(chances)), np.random.default_rng(0)
    played, truth = np.full(len(wins), wins[-1]), wins @ chances / wins[-1]
    hits = [covers(estimate_share(wins, played, row), truth) for row in generator.multinomial(deals, chances, trials)]
    return coverage(f"{deals} deals of {chances}", hits)


ORDINARY = [[0.25, 0.5, 0.25], [0.1, 0.8, 0.1], [0.5, 0, 0.5], [0.01, 0.15, 0.84], [0.3, 0.4, 0.2, 0.08, 0.02]]
EXTREME = [[0, 0, 1], [1, 0, 0], [0, 1, 0], [0.002, 0, 0.998], [0, 0.998, 0.002], [0.98, 0.02, 0, 0, 0]]


@pytest.mark.parametrize("chances", ORDINARY)
def test_a_share_is_covered_95_times_in_100(chances):
    assert 0.935 < simulate(chances, 600) < 0.975


@pytest.mark.parametrize("deals", [1, 2, 5, 30, 600])
def test_short_or_one_sided_matches_err_on_the_wide_side(deals):
    assert min(simulate(chances, deals, 500) for chances in ORDINARY + EXTREME) > 0.92


def test_a_clean_sweep_does_not_claim_certainty():
    sweep = estimate_share(np.array([2]), np.array([2]), np.array([50]))
    assert sweep.value == sweep.high == 1 and 0.9 < sweep.low < 0.95


@pytest.mark.slow
def test_real_matches_cover_the_long_runs_share_and_pairing_narrows_them(tmp_path):
    result = match("facestamp", ["greedy", "expert"], games=20_000, record=tmp_path / "games")
    shares = [record.shares[record.bots.index("greedy")] for record in read_records(tmp_path / "games")]
    deals, generator = np.reshape(shares, (-1, 2)).sum(1), np.random.default_rng(0)
    short = [estimate_share(won, np.full(600, 2), np.ones(600)) for won in generator.choice(deals, (2000, 600))]
    assert 0.935 < coverage("greedy v expert", [covers(each, result.bots[0].win_share) for each in short]) < 0.975
    twin = match("facestamp", ["greedy", "greedy"]).bots[0]
    assert twin.high - twin.low < 0.2 * 2 * 1.96 * np.sqrt(0.25 / 1200)


def drawn_meetings(strengths, seats, deals, generator):
    """Winners drawn in proportion to strength. Half the deals give one bot all of their games."""
    meetings = []
    for bots in seatings(len(strengths), seats):
        chances = np.exp(strengths[list(bots)]) / np.exp(strengths[list(bots)]).sum()
        free, swept = (generator.multinomial(games, chances, deals // 2) for games in (seats, 1))
        meetings.append(Meeting(bots, np.vstack([free, seats * swept]).astype(float), np.ones(deals)))
    return meetings


@pytest.mark.parametrize(("seats", "bots"), [(2, 4), (3, 4), (4, 4), (4, 2), (4, 3)])
@pytest.mark.slow
def test_ratings_and_the_cross_table_are_covered_95_times_in_100(seats, bots):
    strengths, generator = np.linspace(-1, 1, bots), np.random.default_rng(0)
    ratings, cells = [], []
    for _ in range(400):
        meetings = drawn_meetings(strengths, seats, 200, generator)
        ratings += map(covers, fit_ratings(meetings, bots), ELO * strengths)
        cells.append(covers(head_to_head(meetings, 0, 1), 1 / (1 + np.exp(strengths[1] - strengths[0]))))
    assert 0.92 < coverage(f"ratings, {bots} bots, {seats} seats", ratings) < 0.98
    assert 0.92 < coverage(f"cross-table, {bots} bots, {seats} seats", cells) < 0.985


@pytest.mark.slow
def test_distances_from_an_anchor_are_covered_95_times_in_100():
    strengths, generator, hits = np.linspace(-1, 1, 4), np.random.default_rng(0), []
    for _ in range(200):
        ratings = fit_ratings(drawn_meetings(strengths, 2, 200, generator), 4, anchor=0)
        hits += map(covers, ratings[1:], ELO * (strengths[1:] - strengths[0]))
    assert 0.92 < coverage("ratings from an anchor", hits) < 0.98


def test_an_unbeaten_bot_has_a_finite_rating_and_a_wide_interval():
    best, worst = fit_ratings([Meeting((0, 1), np.array([[2.0, 0.0]]), np.array([600]))], 2)
    assert 0 < best.low < best.value - 100 and best.high < 2000 and worst.value == pytest.approx(-best.value)
