"""What one camera's people are doing, and for how long there has been danger."""

import math
from collections.abc import Collection

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Activity, ActivityFrame, Danger


class Labels:
    def __init__(self) -> None:
        self.current: dict[int, Activity] = {}
        #: Includes those who vanished while in danger: trackers lose people who lie on the floor.
        self.dangers: list[Activity] = []
        self.danger_lasted = 0  # nanoseconds, by the stamps
        self.unplaced: dict[int, float] = {}  # since when each label has had no position
        self._stamp = 0

    def observe(self, frame: ActivityFrame, placed: Collection[int], now: float) -> None:
        """`placed` are this camera's tracks that have a position, seen or remembered."""
        if not all(math.isfinite(each.confidence) for each in frame.activities):
            raise InputError("a label's confidence is NaN")
        by_danger = sorted(frame.activities, key=lambda each: each.danger)
        self.current = {each.track: each for each in by_danger}
        self.unplaced = {
            track: self.unplaced.get(track, now) for track in self.current if track not in placed
        }
        vanished = [
            each for each in self.dangers if each.track in placed and each.track not in self.current
        ]
        dangers = [each for each in by_danger if each.danger == Danger.DANGER] + vanished
        goes_on = dangers and self.dangers
        step = max(frame.stamp - self._stamp, 0)
        self.danger_lasted = self.danger_lasted + step if goes_on else 0
        self.dangers, self._stamp = dangers, frame.stamp

    def forget_danger(self) -> None:
        self.dangers, self.danger_lasted = [], 0
