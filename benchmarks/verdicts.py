"""A benchmark of `until_decided`: how many games a match needs before its sequential test reaches a verdict."""

import argparse
import statistics
from collections import Counter

import ludogym
from benchmarks.pages import table

PAIRS = (("expert", "greedy"), ("learned-v2", "expert"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="matches for each row")
    parser.add_argument("--games", type=int, default=100_000, help="the cap on each")
    arguments = parser.parse_args()
    rows = []
    for game in ("facestamp", "beffababbo"):
        for bots in PAIRS:
            results = [
                ludogym.match(game, bots, arguments.games, seed, until_decided=True) for seed in range(arguments.seeds)
            ]
            games = [each.games for each in results]
            verdicts = Counter(each.verdict for each in results)
            found = ", ".join(f"{count} {verdict or 'undecided'}" for verdict, count in verdicts.most_common())
            spread = f"{statistics.median_high(games):,} ({min(games):,} to {max(games):,})"
            rows.append([game, " against ".join(bots), spread, found])
    print(table(["Game", "Bots", "Games: median (range)", "Verdicts"], rows))


if __name__ == "__main__":
    main()
