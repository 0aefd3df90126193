"""One camera's measurement of one body, reduced to what merging needs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.safety.person import Person
from har_nodes.safety.sources import SILHOUETTES

_SKIN_TO_CENTRE = 0.085  # metres from the mean of the surface that a camera sees to the body's axis
_SPREAD = 0.06  # metres by which the place of a whole body is off
_SPREAD_OF_A_PART = 0.25  # and that of a glimpse
_WHOLE_AREA = 0.75  # m² of the box around a whole body
_WHOLE_JOINTS = 16  # of a skeleton that counts as whole
_SAMPLE = 64  # points that stand for a body's surface
_STEPS = np.arange(_SAMPLE)


@dataclass(slots=True, eq=False)
class Sighting:
    """Places on the floor are complex numbers, and `level` is the coordinate along up."""

    track: Person
    time: float
    place: complex
    level: float
    top: float  # metres above the floor; NaN if that is not in view
    share: float  # of a whole body that shows, from 0 to 1
    spread: float  # metres by which the place may be off
    surface: Array | None = None  # (_SAMPLE, 3) in the fixed frame, if depth shows it

    @property
    def is_a_body(self) -> bool:
        """Whether too much shows for it to be a limb of someone else."""
        return self.share > 0.5


def sightings_of(
    tracks: Sequence[Person], axes: Array, camera: Array, time: float
) -> Iterator[Sighting]:
    """`axes` (3, 3) are two along the floor and one up. `camera` (3,) is the lens's place."""
    for track in tracks:
        if SILHOUETTES not in track.parts:
            yield _of_joints(track, axes, time)
    if solid := [each for each in tracks if SILHOUETTES in each.parts]:
        yield from _of_surfaces(solid, axes, camera, time)


def _of_joints(track: Person, axes: Array, time: float) -> Sighting:
    joints = next(iter(track.parts.values())).points
    x, y, level = (axes @ joints.sum(axis=0) / len(joints)).tolist()
    share = min(len(joints) / _WHOLE_JOINTS, 1)
    return Sighting(track, time, complex(x, y), level, math.nan, share, _SPREAD / share**0.5)


def _of_surfaces(
    solid: Sequence[Person], axes: Array, camera: Array, time: float
) -> Iterator[Sighting]:
    """All of a camera's silhouettes go through NumPy together, which is faster."""
    surfaces = np.array([_sample(each.parts[SILHOUETTES].points) for each in solid])
    points = axes @ surfaces.transpose(0, 2, 1)
    origin = complex(*(axes[:2] @ camera).tolist())
    figures = (each.tolist() for each in (points.sum(2) / _SAMPLE, points.min(2), points.max(2)))
    for track, surface, (x, y, level), low, high in zip(solid, surfaces, *figures, strict=True):
        away = complex(x, y) - origin
        place = complex(x, y) + _SKIN_TO_CENTRE * away / max(abs(away), 1.0)
        top = track.parts[SILHOUETTES].top
        if not math.isnan(top):  # their legs may be hidden, so go by their head
            level = high[2] - top / 2
        width, height = math.hypot(high[0] - low[0], high[1] - low[1]), high[2] - low[2]
        share = min(min(width, 0.5) * max(height, width) / _WHOLE_AREA, 1)
        spread = _SPREAD + (_SPREAD_OF_A_PART - _SPREAD) * (1 - share) ** 2
        yield Sighting(track, time, place, level, top, share, spread, surface)


def _sample(points: Array) -> Array:
    return points.take(_STEPS * len(points) // _SAMPLE, axis=0)
