"""Patches that are too faint to count at once, such as a head above a machine, or dark legs.

A depth camera's noise looks much the same, but it stays where it is, or comes and goes. People
show in every image, and move.
"""

import math
from dataclasses import dataclass

_STEP = 0.35  # metres by which a patch may move between two images
_TRAVEL, _LASTS = 0.2, 0.19  # metres and seconds before it counts
_GAP = 0.25  # seconds for which it may drop out after that

Place = tuple[float, float, float]


@dataclass
class _Trace:
    """One patch, followed from image to image."""

    start: Place
    since: float
    place: Place
    seen: float = -math.inf
    images: int = 0
    counts: bool = False


class FaintPatches:
    """For each image, call `begin_image`, and then `counts` with each faint patch."""

    def __init__(self) -> None:
        self._traces: list[_Trace] = []
        self._now = -math.inf

    def begin_image(self, now: float) -> None:
        before, self._now = self._now, now
        self._traces = [
            each
            for each in self._traces
            if each.seen == before or (each.counts and now - each.seen < _GAP)
        ]

    def counts(self, place: Place, least_images: int) -> bool:
        """Take a patch of this image, and say whether it has come from somewhere else."""
        trace = min(self._traces, key=lambda each: math.dist(each.place, place), default=None)
        if trace is None or math.dist(trace.place, place) > _STEP:
            trace = _Trace(place, self._now, place)
            self._traces.append(trace)
        if trace.seen < self._now:  # a second patch beside the first is no movement
            trace.place, trace.seen, trace.images = place, self._now, trace.images + 1
            lasted = trace.images >= least_images and self._now - trace.since >= _LASTS
            trace.counts |= lasted and math.dist(trace.start, place) > _TRAVEL
        return trace.counts
