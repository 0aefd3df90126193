"""Scores of verdicts, each of which is a true label beside a predicted one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import UNKNOWN, Array

CALIBRATION_BINS = 10


class Verdict(NamedTuple):
    """On one clip, or on one instant of a stream."""

    subject: str
    truth: str
    label: str
    confidence: float


def natural(name: str) -> tuple[bool, float, str]:
    """Sorts numbers as numbers, and before other names."""
    number = name.replace(".", "", 1).isdecimal()
    return not number, float(name) if number else 0, name


def accuracy(verdicts: Sequence[Verdict]) -> float:
    return sum(each.truth == each.label for each in verdicts) / len(verdicts)


def by_subject(verdicts: Iterable[Verdict]) -> dict[str, float]:
    """Each subject's accuracy."""
    groups = defaultdict(list)
    for verdict in verdicts:
        groups[verdict.subject].append(verdict)
    return {subject: accuracy(groups[subject]) for subject in sorted(groups, key=natural)}


def confusion(verdicts: Iterable[Verdict]) -> tuple[list[str], Array]:
    """Labels, `unknown` last, and how often each true one (row) was taken for each (column)."""
    pairs = Counter((each.truth, each.label) for each in verdicts)
    labels = sorted({x for pair in pairs for x in pair}, key=lambda x: (x == UNKNOWN, natural(x)))
    return labels, np.array([[pairs[truth, label] for label in labels] for truth in labels])


def by_class(verdicts: Iterable[Verdict]) -> dict[str, dict[str, float]]:
    """Each true label's count, recall and precision (0 if it was never predicted)."""
    labels, counts = confusion(verdicts)
    true, predicted, right = (x.tolist() for x in (counts.sum(1), counts.sum(0), counts.diagonal()))
    return {
        label: {"count": count, "recall": hits / count, "precision": hits / max(calls, 1)}
        for label, count, calls, hits in zip(labels, true, predicted, right, strict=True)
        if count
    }


def reliability(verdicts: Sequence[Verdict]) -> tuple[Array, Array, Array]:
    """For each equal bin of confidence that is not empty: its share, mean confidence, accuracy."""
    confidence = np.array([each.confidence for each in verdicts])
    right = np.array([each.truth == each.label for each in verdicts])
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    means = [np.bincount(bins, values) / counts for values in (confidence, right)]
    return counts / len(verdicts), means[0], means[1]


def calibration_error(verdicts: Sequence[Verdict]) -> float:
    """The expected gap between a confidence and the accuracy of verdicts given with it."""
    share, confidence, right = reliability(verdicts)
    return float(share @ np.abs(confidence - right))
