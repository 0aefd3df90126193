"""A body tracker's people under the silhouettes' ids, which last when its own ids change."""

from collections import deque
from dataclasses import replace

import numpy as np

from har_nodes.core.frames import SECOND, Array, Silhouette, SilhouetteFrame, SkeletonFrame

UNMATCHED = 2**31  # added to a body's own id, so that it is never taken for a silhouette's

_MAX_AGE = SECOND // 2  # between a body and the silhouettes that it is compared with
_MAX_GAP = 0.4  # metres from the typical joint to the silhouette's surface
_LOYALTY = 0.1  # metres in favour of the last match, for people who stand close


class BodyIds:
    """Until it has observed silhouettes, frames pass through unchanged."""

    def __init__(self) -> None:
        # Body tracking comes some frames after the depth image that it rests on.
        self._recent: deque[SilhouetteFrame] = deque(maxlen=15)
        self._tracks: dict[int, int] = {}

    def observe(self, frame: SilhouetteFrame) -> None:
        self._recent.append(frame)

    def __call__(self, frame: SkeletonFrame) -> SkeletonFrame:
        if not self._recent:
            return frame
        nearest = min(self._recent, key=lambda each: abs(each.stamp - frame.stamp))
        silhouettes = nearest.silhouettes if abs(nearest.stamp - frame.stamp) <= _MAX_AGE else ()
        pairs = sorted(
            (gap - _LOYALTY * (self._tracks.get(body) == each.track), body, each.track)
            for body, joints in zip(frame.tracks, frame.positions, strict=True)
            for each in silhouettes
            if (gap := _gap(joints, each)) <= _MAX_GAP
        )
        # Someone whose silhouette is hidden for now keeps their id, unless it is another's now.
        shown = {each.track for each in silhouettes}
        kept = [
            (0.0, body, track)
            for body, track in self._tracks.items()
            if body in frame.tracks and track not in shown
        ]
        self._tracks = {}
        for _, body, track in pairs + kept:
            if body not in self._tracks and track not in self._tracks.values():
                self._tracks[body] = track
        tracks = tuple(self._tracks.get(body, UNMATCHED | body) for body in frame.tracks)
        return replace(frame, tracks=tracks)


def _gap(joints: Array, silhouette: Silhouette) -> float:
    seen = joints[np.isfinite(joints).all(axis=1)]
    if not (len(seen) and len(silhouette.points)):
        return np.inf
    distances = np.linalg.norm(seen[:, None] - silhouette.points[::4], axis=2)
    return float(np.median(distances.min(axis=1)))
