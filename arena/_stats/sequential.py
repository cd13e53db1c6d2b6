"""Betting confidence sequences (Waudby-Smith and Ramdas): intervals that stay valid whenever a match stops.

To test whether a mean is above `m`, bet on each deal in turn, staking a fixed fraction of one's wealth on its beating
`m`. If the mean is not above `m`, the chance that the wealth *ever* grows 40-fold is at most 1 in 40 (Ville's
inequality). The interval holds every `m` that neither this bettor nor the opposite one has refuted. The best fraction
is unknown, so the starting wealth is spread over many.

Deals differ in the bots' order round the table, so each has a mean of its own. Over a whole round of orders, a fixed
fraction gains no more than it would at their average mean, so the bound holds at the end of each round.
"""

from typing import Literal, TypeAlias

import numpy as np

from ludogym.arena._stats.tally import Estimate, Sample

Verdict: TypeAlias = Literal["better", "worse", "level"]

DEFAULT_MARGIN = 0.01
_ODDS = 40  # Two bettors, each wrong at most 2.5% of the time.
_FRACTIONS = 0.9 * np.sqrt(0.5) ** np.arange(24)
_STAKES = 1 / np.arange(3, 3 + len(_FRACTIONS))  # Bold bets get more: they settle the short matches.
_LOG_STAKES = np.log(_STAKES / _STAKES.sum())
_HALVINGS = 40


def decide(lead: Sample, margin: float) -> Verdict | None:
    """What the deals so far show of a lead's sign, or that it lies within the margin of 0."""
    opposite = _negated(lead)
    if _shown_above(lead, 0):
        return "better"
    if _shown_above(opposite, 0):
        return "worse"
    return "level" if _shown_above(lead, -margin) and _shown_above(opposite, -margin) else None


def estimate_at_any_time(sample: Sample) -> Estimate:
    """The mean, and a 95% interval that holds at whatever round a match is stopped, and for whatever reason."""
    return Estimate(sample.mean, _lower_end(sample), -_lower_end(_negated(sample)))


def _negated(sample: Sample) -> Sample:
    return sample._replace(totals=-sample.totals, lowest=-sample.highest, highest=-sample.lowest)


def _shown_above(sample: Sample, mean: float) -> bool:
    if mean <= sample.lowest:
        return mean < sample.lowest or bool((sample.totals > mean * sample.played).any())
    if not len(sample.deals):
        return False
    gains = (sample.totals - mean * sample.played) / (sample.played.max() * (mean - sample.lowest))  # At least -1.
    log_wealths = (sample.deals[:, None] * np.log1p(gains[:, None] * _FRACTIONS)).sum(0) + _LOG_STAKES
    return bool(np.logaddexp.reduce(log_wealths) >= np.log(_ODDS))


def _lower_end(sample: Sample) -> float:
    """The wealth falls as the tested mean rises, so bisection finds where it crosses the threshold."""
    refuted, held = sample.lowest, sample.mean
    for _ in range(_HALVINGS):
        middle = (refuted + held) / 2
        refuted, held = (middle, held) if _shown_above(sample, middle) else (refuted, middle)
    return refuted
