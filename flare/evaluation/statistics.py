"""Every measure is a ratio of sums over items, so one bootstrap serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000


class Ratio(NamedTuple):
    """One item's part of a measure, such as 7 supported sentences of 9."""

    part: float
    whole: float = 1.0


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% percentile interval. One item gives no interval."""

    value: float
    interval: tuple[float, float] | None


def estimate(ratios: Sequence[Ratio]) -> Estimate | None:
    """None when there is nothing to divide by."""
    return _summarise(_resampled(ratios), len(ratios))


def paired_difference(ratios: Sequence[Ratio], baseline: Sequence[Ratio]) -> Estimate | None:
    """Both sides are drawn with the same items, so that an item's difficulty cancels."""
    return _summarise(_resampled(ratios) - _resampled(baseline), len(ratios))


def roc_auc(positives: Sequence[float], negatives: Sequence[float]) -> Estimate | None:
    """The chance that a positive scores above a negative; ties count half."""
    if not positives or not negatives:
        return None
    random = np.random.default_rng(0)
    draws = (
        _area(random.choice(positives, len(positives)), random.choice(negatives, len(negatives)))
        for _ in range(RESAMPLES)
    )
    areas = np.array([_area(np.array(positives), np.array(negatives)), *draws])
    return _summarise(areas, min(len(positives), len(negatives)))


def _area(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> float:
    ordered = np.sort(negatives)
    beaten = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def _resampled(ratios: Sequence[Ratio]) -> NDArray[np.float64]:
    """The measure on the sample itself, then on each resample. The seed is fixed, so draws pair up."""
    values = np.array(ratios, dtype=float)
    random = np.random.default_rng(0)
    draws = (
        np.bincount(random.integers(len(values), size=len(values)), minlength=len(values))
        for _ in range(RESAMPLES)
    )
    sums = np.array([values.sum(axis=0), *(counts @ values for counts in draws)])
    return np.divide(sums[:, 0], sums[:, 1], out=np.full(len(sums), np.nan), where=sums[:, 1] > 0)


def _summarise(values: NDArray[np.float64], items: int) -> Estimate | None:
    if np.isnan(values[0]):
        return None
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Estimate(float(values[0]), (float(low), float(high)) if items > 1 else None)
