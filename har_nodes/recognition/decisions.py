"""From each frame's probabilities to a steady label with a confidence and an onset."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from har_nodes.core.frames import (
    SECOND,
    UNKNOWN,
    Activity,
    ActivityFrame,
    Array,
    Danger,
    DescriptorFrame,
)
from har_nodes.core.settings import Settings, setting
from har_nodes.recognition.model import Model
from har_nodes.skeleton.timeline import Roster, carry

HANDOVER = 0.6  # the probability at which a label follows one that ends, with no `unknown` between
MIN_DROP = 0.35  # metres that a person must have come down for a fall to outlast its motion
RECOVERY = 0.7  # the share of that drop that they must rise again
RECOVERY_TIME = SECOND // 2  # and for how long, since trackers glitch on people who lie
FORGET = 0.1  # metres a second by which the remembered height before a fall sinks


@dataclass(frozen=True)
class DecisionSettings(Settings):
    averaging: float = setting(0.2, "Seconds over which probabilities are averaged.", (0, 10))
    enter: float = setting(0.7, "The probability at which a label begins.", (0, 1))
    alarm: float = setting(0.8, "The probability at which a fall begins.", (0, 1))
    leave: float = setting(0.35, "The probability below which it ends.", (0, 1))
    dwell: float = setting(0.4, "Seconds that a label stands, unless a fall follows.", (0, 10))
    lasting: str = setting("fall*", "The labels that last while the person stays down.")

    def falls_among(self, labels: Sequence[str]) -> list[int]:
        return [index for index, label in enumerate(labels) if fnmatchcase(label, self.lasting)]


@dataclass(slots=True)
class _Person:
    label: int  # a column, or -1 for `unknown`
    onset: int
    free_at: int  # the stamp from which the label may change
    confidence: float = 0.0
    high: float = -math.inf  # the height before a fall
    low: float = math.inf  # the lowest since
    down_at: int = 0  # the last stamp at which they were down

    def stays_down(self, stamp: int, height: float) -> bool:
        if math.isnan(height):  # trackers lose people who lie, which is no sign of getting up
            self.down_at = stamp
            return True
        self.low = min(self.low, height)
        drop = self.high - self.low
        if height <= self.low + RECOVERY * drop:
            self.down_at = stamp
        return drop > MIN_DROP and stamp - self.down_at < RECOVERY_TIME


class Decider:
    """Holds everyone's current label.

    A method tunes it by deriving its settings from `DecisionSettings`. A fall outlasts its motion
    only if the method's descriptors carry a height (`Method.HEIGHT`).
    """

    def __init__(self, model: Model, levels: Mapping[str, Danger]) -> None:
        settings, labels = model.recipe.settings, model.labels
        self.settings = settings if isinstance(settings, DecisionSettings) else DecisionSettings()
        self._height = model.recipe.build().HEIGHT
        self._names = (*labels, UNKNOWN)
        self._levels = [levels[name] for name in self._names]
        self._lasting = self.settings.falls_among(labels)
        self._roster = Roster()
        self._people: list[_Person] = []
        self._average: Array = np.zeros((0, len(self._names)), np.float32)

    def __call__(self, frame: DescriptorFrame, probabilities: Array) -> ActivityFrame:
        """`probabilities` is (people, labels + 1), `unknown` last; NaN for no verdict."""
        stamp, people = frame.stamp, len(frame.tracks)
        former = self._roster.update(stamp, frame.tracks)
        if former is not None:
            self._average = carry(self._average, former, 0)
            self._people = [
                self._people[row] if row >= 0 else _Person(-1, stamp, stamp) for row in former
            ]
        seconds, averaging = self._roster.step / SECOND, self.settings.averaging
        gain = 1 - math.exp(-seconds / averaging) if averaging else 1
        average = self._average[:people]
        average += (np.fmax(probabilities, 0) - average) * gain

        unmeasured = self._height is None
        heights = [0.0] * people if unmeasured else frame.values[:, self._height].tolist()
        activities = []
        for row, scores in enumerate(average.tolist()):
            person = self._people[row]
            self._decide(person, stamp, scores, heights[row])
            name, level = self._names[person.label], self._levels[person.label]
            confidence = min(person.confidence, 1.0)
            activities.append(Activity(frame.tracks[row], name, confidence, level, person.onset))
        return ActivityFrame(stamp, frame.frame_id, tuple(activities))

    def _decide(self, person: _Person, stamp: int, scores: list[float], height: float) -> None:
        settings, fallen = self.settings, person.label in self._lasting
        if not fallen:
            person.high = max(person.high - FORGET * self._roster.step / SECOND, height)
            person.low = math.inf
        elif person.stays_down(stamp, height):
            best = max(self._lasting, key=scores.__getitem__)
            if scores[best] >= settings.enter:
                person.label = best  # the kind of fall may become clear late
            person.confidence = max(person.confidence, scores[person.label])
            return

        label = person.label
        best = scores.index(max(scores[:-1]))
        falling = sum([scores[column] for column in self._lasting])
        if self._lasting and falling >= (settings.leave if fallen else settings.alarm):
            label = label if fallen else max(self._lasting, key=scores.__getitem__)
        elif stamp >= person.free_at:
            over = label >= 0 and (fallen or scores[label] < settings.leave)
            needed = min(settings.enter, HANDOVER) if over else settings.enter
            if scores[best] >= needed and best not in self._lasting:
                label = best
            elif over:
                label = -1
        if label != person.label:
            person.label, person.onset, person.down_at = label, stamp, stamp
            person.free_at = stamp + round(settings.dwell * SECOND)
        person.confidence = scores[label]
