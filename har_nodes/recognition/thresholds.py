"""Fitting a model's thresholds and hold times, on streams of people that it has not seen."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import SECOND, UNKNOWN, Array
from har_nodes.recognition.decisions import DecisionSettings, LabelFilter
from har_nodes.recognition.evaluation.streams import events, match

#: The values that are tried, one setting after the other, and then all once more.
CHOICES = {
    "enter": (0.4, 0.5, 0.6, 0.7, 0.8),
    "leave": (0.1, 0.2, 0.35, 0.5),
    "averaging": (0.05, 0.1, 0.2, 0.35),
    "dwell": (0.2, 0.4, 0.7, 1.0),
}
CHANCE = 0.2  # over the root of the number of events: a smaller gain in the score is luck


class Trial(NamedTuple):
    """One person's stream, at an even rate."""

    probabilities: Array  # (ticks, labels + 1)
    heights: Array  # (ticks,)
    truth: Array  # (ticks,) columns of the probabilities, negative where there is no truth


def free_thresholds(settings: DecisionSettings, labels: Sequence[str]) -> list[str]:
    """The settings that training may choose.

    One that differs from its default is someone's choice, and stays. So does the averaging of a
    model that knows falls: it guards against false alarms, which a few takes seldom show.
    """
    defaults = type(settings)()
    free = [name for name in CHOICES if getattr(settings, name) == getattr(defaults, name)]
    return [name for name in free if name != "averaging" or not settings.falls_among(labels)]


def fit_thresholds(
    settings: DecisionSettings, labels: Sequence[str], trials: Sequence[Trial], rate: float
) -> dict[str, float]:
    """The free thresholds' values with the best sum of frame accuracy and event F1."""
    free = free_thresholds(settings, labels)
    true_events = sum(len(events(_names(labels, x.truth[x.truth >= 0]))) for x in trials)
    luck = CHANCE / math.sqrt(true_events + 1)
    scores = {settings: _score(settings, labels, trials, rate)}
    for name in free * 2:
        for value in CHOICES[name]:
            other = settings.among({**asdict(settings), name: value})
            if other not in scores and other.leave <= other.enter:
                scores[other] = _score(other, labels, trials, rate)
                if scores[other] > scores[settings] + luck:
                    settings = other
    return {name: getattr(settings, name) for name in free}


def replay(settings: DecisionSettings, labels: Sequence[str], trial: Trial, rate: float) -> Array:
    """The column of the label that would be published at each tick."""
    from scipy.signal import lfilter

    kept = math.exp(-1 / rate / settings.averaging) if settings.averaging else 0
    averages = lfilter([1 - kept], [1, -kept], trial.probabilities, axis=0).tolist()
    person, step = LabelFilter(settings, labels, 0), round(SECOND / rate)
    columns = []
    for tick, (scores, height) in enumerate(zip(averages, trial.heights.tolist(), strict=True)):
        person.update(tick * step, step, scores, height)
        columns.append(person.label)
    return np.array(columns) % (len(labels) + 1)


def _names(labels: Sequence[str], columns: Array) -> Array:
    return np.array([*labels, UNKNOWN], object)[columns]


def _score(
    settings: DecisionSettings, labels: Sequence[str], trials: Sequence[Trial], rate: float
) -> float:
    right = ticks = hits = count = 0
    for trial in trials:
        scored = trial.truth >= 0
        truth, found = trial.truth[scored], replay(settings, labels, trial, rate)[scored]
        true, predicted = events(_names(labels, truth)), events(_names(labels, found))
        right, ticks = right + np.count_nonzero(truth == found), ticks + len(truth)
        hits, count = hits + len(match(true, predicted)), count + len(true) + len(predicted)
    return right / max(ticks, 1) + 2 * hits / max(count, 1)
