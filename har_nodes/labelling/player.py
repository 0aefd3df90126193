"""A recording as the page plays it. It fills in the background, so a long one opens at once."""

import logging
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import TypedDict

from har_nodes import offline
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, UNKNOWN, ActivityFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.core.observation import Observation
from har_nodes.drawing.sketch import describe
from har_nodes.recognition.method import SKELETONS
from har_nodes.recognition.model import Model
from har_nodes.web.marks import as_json

log = logging.getLogger(__name__)

_SPACING = 0.06  # seconds between the frames that are kept: 15 a second of a 30 Hz recording
_BREAK = 1.0  # seconds without a label that end a suggestion, or unseen that end a visit
_LONGEST_ANSWER = 10.0  # seconds of sketches

Frame = SkeletonFrame | SilhouetteFrame


class Suggestion(TypedDict):
    track: int
    label: str
    start: float
    end: float


class Player:
    """One thread runs `load`; others may ask for `status` and `sketches` meanwhile.

    Times are seconds from the recording's first frame.
    """

    def __init__(self, frames: Iterator[Frame], name: Path | str) -> None:
        first = next(frames, None)
        if first is None:
            raise InputError(f"{name}: no frames")
        self._pending, self._name = frames, name
        self._origin = first.stamp
        self._frames: list[Frame] = []
        self._times: list[float] = []
        self._duration = 0.0
        self._visits: dict[int, list[list[float]]] = {}  # from when to when each track is in view
        self._crowded = False  # some frame has more than one person
        self._suggestions: list[Suggestion] = []  # only those that have ended
        self._busy, self._problem = "reading", ""
        self._stopped = False
        self._loader: threading.Thread | None = None
        self._add(first)

    @classmethod
    def open(cls, recording: Path, model: Model, options: offline.ReadOptions) -> "Player":
        """Read the first frame now, and the rest and the model's suggestions in a thread."""
        input = model.recipe.input
        if input == SKELETONS:  # depth alone gives none, and can still be labelled
            input = offline.default_input(recording, options)
        player = cls(offline.read_frames(recording, input, options), recording)
        labelled = offline.recognize(recording, model, options)
        activities = (each.activities for each in labelled if each.activities)
        player._loader = threading.Thread(target=player.load, args=[activities], daemon=True)
        player._loader.start()
        return player

    def load(self, activities: Iterable[ActivityFrame]) -> None:
        """Read the rest of the frames, and then the model's labels for them."""
        try:
            for frame in takewhile(self._wanted, self._pending):
                self._add(frame)
            self._busy = "suggesting"
            self._suggest(takewhile(self._wanted, activities))
        except (InputError, OSError) as error:
            log.warning("%s", error)
            self._problem = str(error)
        finally:
            self._busy, self._pending = "", iter(())  # letting go of the reader closes its files

    def close(self) -> None:
        """Stop loading, after the next frame."""
        self._stopped = True
        if self._loader:
            self._loader.join(5)

    def status(self) -> dict[str, object]:
        return {
            "busy": self._busy,  # read first: once it is empty, the rest is whole
            "problem": self._problem,
            "duration": self._duration,
            "crowded": self._crowded,
            "visits": [
                {"track": track, "start": start, "end": end}
                for track, visits in self._visits.copy().items()
                for start, end in visits[:]
            ],
            "suggestions": sorted(self._suggestions[:], key=lambda each: each["start"]),
        }

    def sketches(self, start: float, end: float) -> list[dict[str, object]]:
        """What to draw from `start` to `end`, beginning with the frame on show at `start`."""
        end = min(end, start + _LONGEST_ANSWER)
        first, last = max(bisect_right(self._times, start) - 1, 0), bisect_left(self._times, end)
        return [
            {"time": self._times[index], "marks": _marks(self._frames[index])}
            for index in range(first, last)
        ]

    def _wanted(self, frame: object) -> bool:
        return not self._stopped

    def _add(self, frame: Frame) -> None:
        time = (frame.stamp - self._origin) / SECOND
        if time < self._duration - _BREAK:
            raise InputError(
                f"{self._name}: time jumps back after {self._duration:.2f} s; split it there"
            )
        self._duration = max(self._duration, time)
        self._crowded |= len(frame.tracks) > 1
        for track in frame.tracks:
            visits = self._visits.setdefault(track, [[time, time]])
            if time - visits[-1][1] >= _BREAK:
                visits.append([time, time])
            visits[-1][1] = max(visits[-1][1], time)
        if not self._times or time - self._times[-1] >= _SPACING:
            self._frames.append(frame)
            self._times.append(time)

    def _suggest(self, frames: Iterable[ActivityFrame]) -> None:
        runs: dict[int, Suggestion] = {}
        for frame in frames:
            time = round((frame.stamp - self._origin) / SECOND, 3)
            for each in frame.activities:
                run = runs.get(each.track)
                if run and time - run["end"] < _BREAK:
                    run["end"] = time
                    if run["label"] == each.label:
                        continue
                if run:
                    self._offer(run)
                runs[each.track] = Suggestion(
                    track=each.track, label=each.label, start=time, end=time
                )
        for run in runs.values():
            self._offer(run)

    def _offer(self, run: Suggestion) -> None:
        if run["label"] != UNKNOWN and run["end"] > run["start"]:
            self._suggestions.append(run)


def _marks(frame: Frame) -> list[dict[str, object]]:
    if isinstance(frame, SkeletonFrame):
        return as_json(describe(Observation(frame.stamp, skeletons=frame)).marks)
    return as_json(describe(Observation(frame.stamp, silhouettes=frame)).marks)
