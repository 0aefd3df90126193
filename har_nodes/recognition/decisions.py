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
RECOVERY = 0.7  # the share of a fall's drop that the person must rise again
RECOVERY_TIME = SECOND // 2  # and for how long, since trackers glitch on people who lie
FORGET = 0.1  # metres a second by which the remembered height before a fall sinks


@dataclass(frozen=True)
class DecisionSettings(Settings):
    averaging: float = setting(0.2, "Seconds over which probabilities are averaged.", (0, 10))
    enter: float = setting(0.7, "The probability at which a label begins.", (0, 1))
    alarm: float = setting(0.7, "The probability at which a fall begins.", (0, 1))
    leave: float = setting(0.35, "The probability below which it ends.", (0, 1))
    dwell: float = setting(0.4, "Seconds that a label stands, unless a fall follows.", (0, 10))
    held: str = setting("", "The labels, parted by spaces, that are poses which people hold.")
    hold: float = setting(1.0, "Seconds for which one of those must stay above `enter`.", (0, 10))
    lasting: str = setting("fall*", "The labels that last while the person stays down.")
    alarm_drop: float = setting(0.0, "Metres of descent before a fall can begin.", (0, 2))
    lasting_drop: float = setting(0.35, "Metres of descent after which a fall lasts.", (0, 2))
    trial: float = setting(0.0, "Seconds in which a fall must come that far; 0 for any.", (0, 10))

    def falls_among(self, labels: Sequence[str]) -> list[int]:
        return [index for index, label in enumerate(labels) if fnmatchcase(label, self.lasting)]


class LabelFilter:
    """One person's label among a model's `labels`, with hysteresis."""

    def __init__(self, settings: DecisionSettings, labels: Sequence[str], stamp: int) -> None:
        self._settings, self._falls = settings, settings.falls_among(labels)
        self._holds = [round(settings.hold * SECOND) * (x in settings.held.split()) for x in labels]
        self._likely, self._likely_since = -1, stamp  # the column that is above `enter`
        self.label = -1  # a column, or -1 for `unknown`
        self.onset = stamp
        self.confidence = 0.0
        self._free_at = stamp  # from when the label may change
        self._high = -math.inf  # the height before a fall
        self._low = math.inf  # the lowest since
        self._down_at = 0  # the last stamp at which they were down
        self._refuted = False  # the model still says fall, but they did not come down far enough

    def update(self, stamp: int, step: int, scores: list[float], height: float) -> None:
        """Take averaged probabilities, `step` nanoseconds after the previous ones."""
        settings, falls = self._settings, self._falls
        fallen = self.label in falls
        if not fallen:
            self._high = max(self._high - FORGET * step / SECOND, height)
            self._low = math.inf
        elif self._stays_down(stamp, height):
            best = max(falls, key=scores.__getitem__)
            if scores[best] >= settings.enter:
                self.label = best  # the kind of fall may become clear late
            self.confidence = max(self.confidence, scores[self.label])
            return

        label = self.label
        best = scores.index(max(scores[:-1]))
        likely = best if scores[best] >= settings.enter else -1
        if likely != self._likely:
            self._likely, self._likely_since = likely, stamp
        hold = self._holds[best]
        ready = not hold or (likely == best and stamp - self._likely_since >= hold)
        falling = sum([scores[column] for column in falls]) if falls else -1
        if self._is_falling(stamp, falling, fallen, self._high - height):
            label = label if fallen else max(falls, key=scores.__getitem__)
        elif stamp >= self._free_at:
            over = label >= 0 and (fallen or scores[label] < settings.leave)
            needed = min(settings.enter, HANDOVER) if over else settings.enter
            if scores[best] >= needed and ready and best not in falls:
                label = best
            elif over:
                label = -1
        if label != self.label:
            self.label, self.onset, self._down_at = label, stamp, stamp
            self._free_at = stamp + round(settings.dwell * SECOND)
        self.confidence = scores[label]

    def _is_falling(self, stamp: int, probability: float, fallen: bool, drop: float) -> bool:
        """`drop` is NaN for someone whom the tracker has lost, which does not rule a fall out."""
        settings = self._settings
        if probability < (settings.leave if fallen or self._refuted else settings.alarm):
            self._refuted = False
            return False
        if fallen:
            self._refuted = 0 < settings.trial * SECOND < stamp - self.onset
            return not self._refuted
        needed = settings.lasting_drop if self._refuted else settings.alarm_drop
        return not (needed and drop < needed)

    def _stays_down(self, stamp: int, height: float) -> bool:
        if math.isnan(height):  # trackers lose people who lie, which is no sign of getting up
            self._down_at = stamp
            return True
        self._low = min(self._low, height)
        drop = self._high - self._low
        if height <= self._low + RECOVERY * drop:
            self._down_at = stamp
        return drop > self._settings.lasting_drop and stamp - self._down_at < RECOVERY_TIME


class Decider:
    """Holds everyone's current label.

    A method tunes it by deriving its settings from `DecisionSettings`. A fall outlasts its motion
    only if the method's descriptors carry a height (`Method.height_column`).
    """

    def __init__(self, model: Model, levels: Mapping[str, Danger]) -> None:
        settings, labels = model.recipe.settings, model.labels
        self.settings = settings if isinstance(settings, DecisionSettings) else DecisionSettings()
        self._height = model.recipe.build().height_column
        self._labels, self._names = labels, (*labels, UNKNOWN)
        self._levels = [levels[name] for name in self._names]
        self._roster = Roster()
        self._people: list[LabelFilter] = []
        self._average: Array = np.zeros((0, len(self._names)), np.float32)

    def __call__(self, frame: DescriptorFrame, probabilities: Array) -> ActivityFrame:
        """`probabilities` is (people, labels + 1), `unknown` last; NaN for no verdict."""
        stamp, people = frame.stamp, len(frame.tracks)
        former = self._roster.update(stamp, frame.tracks)
        if former is not None:
            self._average = carry(self._average, former, 0)
            self._people = [
                self._people[row] if row >= 0 else LabelFilter(self.settings, self._labels, stamp)
                for row in former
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
            person.update(stamp, self._roster.step, scores, heights[row])
            name, level = self._names[person.label], self._levels[person.label]
            confidence = min(person.confidence, 1.0)
            activities.append(Activity(frame.tracks[row], name, confidence, level, person.onset))
        return ActivityFrame(stamp, frame.frame_id, tuple(activities))
