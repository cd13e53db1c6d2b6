"""`compare`. `pytest -s` prints the coverage of its intervals in simulation."""

import json
import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ludogym import LudogymError, compare, evaluate
from ludogym.arena._stats.across_runs import difference_interval
from ludogym.policies._shipped import shipped_networks

EFFORT = int(os.environ.get("LUDOGYM_TEST_EFFORT", 1))
NOISE = 0.7  # About the standard error of one run's score on the whole suite.
SEEDS = {  # How the true scores of a method's runs scatter round their mean.
    "normal": lambda random, shape: random.normal(0, 4, shape),
    "narrow": lambda random, shape: random.normal(0, 1, shape),
    "skewed": lambda random, shape: 4 - random.exponential(4, shape),
    "one in ten fails": lambda random, shape: random.normal(0, 2, shape) - 30 * ((random.random(shape) < 0.1) - 0.1),
}


@cache
def template():
    return evaluate("facestamp", "greedy", games=1, decks=False)


def runs(*scores, error=0.001):
    tasks = [replace(task, win_share=0.5, low=0.5 - error, high=0.5 + error) for task in template().tasks]
    return [replace(template(), score=score, tasks=tasks) for score in scores]


def test_the_interval_is_welchs_and_the_verdict_is_the_first_groups():
    high, low = [80, 85, 83], [60, 70, 66, 62]
    result = compare({"A": runs(*high), "B": runs(*low)})
    welch = stats.ttest_ind(high, low, equal_var=False).confidence_interval()
    assert (result.difference, result.low, result.high) == pytest.approx((np.mean(high) - np.mean(low), *welch))
    assert result.verdict == "better" and "Verdict: A is better than B" in str(result)
    assert compare({"B": runs(*low), "A": runs(*high)}).verdict == "worse"
    close = compare({"A": runs(*high), "B": runs(70, 90, 75)})
    assert close.verdict is None and close.low < 0 < close.high and "Cannot tell from these runs" in str(close)


@pytest.mark.parametrize("scores", [[90], [90, 91]])
def test_too_few_runs_cannot_tell_however_large_the_gap(scores):
    result = compare({"A": runs(*scores), "B": runs(10, 11, 12)})
    assert (result.verdict, result.low, result.high) == (None, None, None) and "at least 3 runs" in str(result)


def test_runs_that_agree_are_still_no_surer_than_their_games():
    assert compare({"A": runs(51, 51, 51, error=0.05), "B": runs(50, 50, 50, error=0.05)}).verdict is None


@pytest.mark.slow
def test_the_command_reads_groups_of_folders_and_counts_a_copy_once(ludogym):
    for folder, version in {"net-1": 1, "net-2": 2, "net-3": 3, "net-copy": 3}.items():
        Path(folder).mkdir()
        shutil.copy(shipped_networks("facestamp")[f"learned-v{version}"], f"{folder}/policy.safetensors")
    Path("lowest.py").write_text("from arena_bots import First\nbot = First()\n")
    code, out, err = ludogym("compare nets=net-* weak= random greedy lowest:bot --games 24 --json")
    found = json.loads(out)
    assert code == 0 and "copies of a run count once" in err
    assert [(group["name"], len(group["runs"])) for group in found["groups"]] == [("nets", 3), ("weak", 3)]
    assert found["groups"][0]["runs"][1]["score"] == evaluate("facestamp", "net-2", games=24, decks=False).score
    assert found["verdict"] == "better" and [len(bot["sha256"]) for bot in found["provenance"]["bots"]] == [
        1,
        1,
        1,
        0,
        0,
        1,
    ]
    assert "plays facestamp, not beffababbo" in ludogym("compare a=net-1 b=net-2 --game beffababbo")[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a=random", "two different groups"),
        ("random a=greedy b=expert", "two different groups"),
        ("a=random a=greedy", "two different groups"),
        ("a=random b=", "two different groups"),
        ("a=runs/typo b=random", "'runs/typo' is no training run's folder"),
        ("a=. b=random", "holds no policy.safetensors"),
    ],
)
def test_a_wrong_command_is_explained(ludogym, words, message):
    code, _, err = ludogym(f"compare {words}")
    assert code == 2 and message in err


def test_wrong_groups_are_named():
    other_game = [replace(template(), game="beffababbo")]
    for groups in (
        ["a"],
        {"A": runs(1)},
        {"A": "run", "B": runs(1)},
        {"A": [], "B": runs(1)},
        {"A": runs(1), "B": other_game},
    ):
        with pytest.raises(LudogymError, match="groups"):
            compare(groups)


def coverage(first, second):
    """How often the interval holds the true difference, with 3, 5 and 10 runs a side."""
    random, shares = np.random.default_rng(0), []
    for count in (3, 5, 10):
        shape = (1000 * EFFORT, count)
        groups = [SEEDS[name](random, shape) + random.normal(0, NOISE, shape) for name in (first, second)]
        intervals = [difference_interval(one, other, NOISE) for one, other in zip(*groups, strict=True)]
        shares.append(np.mean([low <= 0 <= high for _, low, high in intervals]))
    print(f"{first} against {second}:", *(f"{share:.1%}" for share in shares))
    return shares


@pytest.mark.slow
@pytest.mark.parametrize("groups", [("normal", "normal"), ("normal", "narrow"), ("skewed", "normal")])
def test_the_intervals_cover_at_3_5_and_10_runs_a_side(groups):
    assert all(0.93 < share < 0.985 for share in coverage(*groups))


@pytest.mark.slow
def test_rare_failed_runs_lower_the_coverage_as_far_as_the_manual_says():
    """A group may well hold none of its method's failures, and then nothing in its scores hints at them."""
    assert all(0.8 < share < 0.94 for share in coverage("one in ten fails", "normal"))
