"""Whether one arm beats another by more than their seeds differ."""

import numpy as np

from classicnets.studies.results import ArmResult

CONFIDENCE = 0.95


def compare(better: ArmResult, other: ArmResult, as_ratio: bool) -> tuple[str, str]:
    """The gain with its interval, and the verdict. A ratio is that of geometric means."""
    if better.failed or other.failed:
        return "", "a run failed"
    if better.mean is None or other.mean is None:
        return "", "a run did not get there"
    first, second = (
        np.log(a.reached) if as_ratio else np.array(a.reached) for a in (better, other)
    )
    # Where both arms score the same networks, only the spread of their differences counts.
    margin = (
        _margin(second - first) if better.settings == other.settings else _margin(first, second)
    )

    def show(value: float) -> str:
        return f"{np.exp(value) if as_ratio else value:.2f}"

    gain = second.mean() - first.mean()
    if margin is None:
        return show(gain), "too few seeds to say"
    verdict = "holds in direction" if gain > margin else "within the spread"
    interval = f"{show(gain)} ({show(gain - margin)} to {show(gain + margin)})"
    return interval, "the opposite" if gain < -margin else verdict


def _margin(*samples: np.ndarray) -> float | None:
    """Half the interval for one mean (Student's), or for the difference of two (Welch's)."""
    from scipy import stats

    if min(map(len, samples)) < 2 or all(np.ptp(sample) < 1e-9 for sample in samples):
        return None
    parts = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    freedom = parts.sum() ** 2 / (parts**2 / [len(sample) - 1 for sample in samples]).sum()
    return float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * parts.sum() ** 0.5)
