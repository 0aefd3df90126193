"""Where fixed cameras are, from a robot that moves in their view while /tf says where it is.

What moves in the images is laid onto the shapes of the robot's volume. A vote finds roughly where,
and a fit then finds the pose along with how far the robot's skin lies inside each shape.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np

from har_nodes.calibration.fitting import Estimate, planar, robust_fit, typical_by
from har_nodes.calibration.footage import Footage, points_of
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import invert, move

_CELL = 0.12  # metres, of the vote
_MIN_TRAVEL = 0.1  # metres: the standard deviation of the place of a shape that counts as moving
_MAX_STILLS = 120
_SKIN = (0.02, 0.03)  # metres from a shape in to the robot's skin: the mean and its deviation
_ADVICE = "move the robot through wide, slow motions in plain view, with nobody close to it"


@dataclass(frozen=True, eq=False)
class _Look:
    """One image."""

    time: float
    points: Array  # (n, 3) of all that moves, in the cameras' common frame
    poses: Array  # (shapes, 4, 4) in the fixed frame


def place_by_robot(
    cameras: Iterable[tuple[Footage, Array]], volume: Sequence[Shape]
) -> tuple[Estimate, float]:
    """The pose in the fixed frame of the level frame in which each camera's pose is given.

    With it come the median metres by which the robot's skin then misses the fitted one.
    """
    if not volume:
        raise InputError("the robot file has no `volume` or `urdf`, so the robot cannot be found")
    looks = [look for footage, pose in cameras for look in _looks(footage, pose, volume)]
    if len(looks) < 10:
        frames = ", ".join(dict.fromkeys(shape.frame for shape in volume))
        raise InputError(f"/tf does not give the robot's frames ({frames}) at the images' stamps")
    looks = [looks[i] for i in np.unique(np.linspace(0, len(looks) - 1, _MAX_STILLS).astype(int))]
    marks, owners = _marks(volume)
    poses = np.array([look.poses for look in looks])
    paths = np.einsum("lmij,mj->lmi", poses[:, owners, :3], marks)
    moving = np.linalg.norm(paths.std(axis=0), axis=1) > _MIN_TRAVEL
    if not moving.any():
        raise InputError(f"the robot hardly moved; {_ADVICE}")

    fitter = _SkinFitter(looks, volume, np.isin(np.arange(len(volume)), owners[moving]))
    guesses = [fitter.fit(guess, (0.3, 0.15), 1500) for guess in _vote(looks, paths[:, moving])]
    ranked = sorted(filter(None, guesses), key=lambda each: -each.support)
    best = ranked and fitter.fit(ranked[0].values, (0.1, 0.08, 0.08), 8000)
    if not best or best.shown < 0.3 or best.miss > 0.03:
        raise InputError(
            f"nothing that the cameras saw moves as the robot's volume does; {_ADVICE}"
        )
    for rival in ranked[1:]:
        apart = np.abs(rival.estimate.pose - ranked[0].estimate.pose).max()
        if apart > 0.3 and rival.support > 0.85 * ranked[0].support:
            raise InputError(f"the robot's motion fits more than one pose; {_ADVICE}")
    return best.estimate, best.miss


def _looks(footage: Footage, pose: Array, volume: Sequence[Shape]) -> Iterable[_Look]:
    size = footage.stills[-1].image.depth.shape
    stills = [each for each in footage.stills if each.image.depth.shape == size]
    depths = np.array([each.image.depth for each in stills])
    room = np.quantile(depths, 0.9, axis=0, method="lower") / 1000
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for image, poses in stills:
        if all(shape.frame in poses for shape in volume):
            # Readings at an edge may lie anywhere between the two surfaces.
            smooth = image.depth - cv2.erode(image.depth, cross) < 100
            nearer = room - image.depth / 1000 > 0.05 + 0.006 * room**2
            points = move(pose, points_of(image, smooth & nearer))
            placed = np.array([poses[shape.frame] @ shape.pose for shape in volume])
            yield _Look(image.stamp / SECOND, points[points[:, 2] > 0.05], placed)


def _marks(volume: Sequence[Shape]) -> tuple[Array, Array]:
    """Points (n, 4) spread through each shape, in its own frame, and the shape of each."""
    marks = [
        (*point, 1, index)
        for index, shape in enumerate(volume)
        for point in product(*((-s / 3, 0, s / 3) if s > 0.2 else (0,) for s in shape.size))
    ]
    table = np.array(marks, float)
    return table[:, :4], table[:, 4].astype(int)


def _vote(looks: list[_Look], paths: Array) -> list[Array]:
    """The likeliest few x, y, z and yaw. Anything else that moves scatters its votes."""
    from scipy.ndimage import uniform_filter

    rng, seen, expected = np.random.default_rng(0), [], []
    middle = paths.mean(axis=(0, 1))
    for look, marks in zip(looks, paths - middle, strict=True):
        cells = np.unique(np.round(look.points / _CELL), axis=0)
        seen.append(np.repeat(rng.permutation(cells)[:300], 4, axis=0))
        expected.append(rng.choice(marks, len(seen[-1])) / _CELL)
    points, marks = np.concatenate(seen), np.concatenate(expected)
    if not len(points):
        return []
    reach = np.array([*[np.hypot(*marks.T[:2]).max()] * 2, np.abs(marks[:, 2]).max()]) + 1
    low = points.min(axis=0) - reach
    size = tuple((points.max(axis=0) + reach - low).astype(int) + 1)
    peaks = []
    for yaw in np.radians(np.arange(0, 360, 15)):
        cells = (points - move(planar(0, 0, -yaw), marks) - low + 0.5).astype(int)
        flat = np.ravel_multi_index(tuple(cells.T), size, mode="clip")
        votes = uniform_filter(np.bincount(flat, minlength=np.prod(size)).reshape(size) * 1.0, 3)
        there = (np.array(np.unravel_index(votes.argmax(), size)) + low) * _CELL
        peaks.append((votes.max(), np.append(middle - move(planar(0, 0, yaw), there), yaw)))
    chosen: list[Array] = []
    for _, guess in sorted(peaks, key=lambda each: -each[0]):
        if all(np.cos(guess[3] - other[3]) < 0.75 for other in chosen):
            chosen.append(guess)
    return chosen[:4]


@dataclass(frozen=True, eq=False)
class _Match:
    values: Array  # x, y, z and yaw, then each moving shape's skin
    estimate: Estimate
    support: int  # readings on the skin
    shown: float  # the share of the images that have any
    miss: float


def _pose_of(values: Array) -> Array:
    x, y, z, yaw = values[:4]
    return planar(x, y, yaw, z)


class _SkinFitter:
    """The moving readings of all images, and the shapes that they may lie on."""

    def __init__(self, looks: list[_Look], volume: Sequence[Shape], moving: Array) -> None:
        self._points = np.concatenate([look.points for look in looks])
        self._look = np.repeat(np.arange(len(looks)), [len(look.points) for look in looks])
        self._times = np.array([look.time for look in looks])
        self._into = np.array([list(map(invert, look.poses[moving])) for look in looks])
        self._halves = np.array([shape.size for shape in volume])[moving] / 2
        self._radii = np.array([shape.radius for shape in volume])[moving]

    def fit(self, start: Array, reaches: Sequence[float], most: int) -> _Match | None:
        """For each of `reaches` in turn, fit at most so many readings that are so near the skin."""
        shapes = len(self._radii)
        mean = np.append(start[:4], [_SKIN[0]] * shapes)
        deviation = np.append((10, 10, 10, 3), [_SKIN[1]] * shapes)
        values = start if len(start) > 4 else mean
        pool = np.arange(0, len(self._points), max(len(self._points) // (5 * most), 1))
        for reach in reaches:
            gaps = self._gaps_to_all(values, pool)
            near = np.flatnonzero(np.abs(gaps.min(axis=0)) < reach)
            if len(near) < 100:
                return None
            near = near[:: len(near) // most + 1]
            chosen, owners = pool[near], gaps.argmin(axis=0)[near]
            fit = robust_fit(
                partial(self._gaps, chosen=chosen, shapes=owners),
                values,
                self._times[self._look[chosen]],
                typical_by(owners, np.abs(gaps.min(axis=0)[near])),
                (mean, deviation),
                rounds=5,
            )
            values = fit.values
        gaps = self._gaps_to_all(values, pool)
        on = pool[np.abs(gaps.min(axis=0)) < 0.03]
        shown = len(np.unique(self._look[on])) / len(self._times)
        estimate = Estimate(_pose_of(values), fit.covariance[:4, :4])
        return _Match(values, estimate, len(on), shown, float(np.median(fit.misses)))

    def _gaps_to_all(self, values: Array, chosen: Array) -> Array:
        """As `_gaps`, to each shape in turn: (shapes, readings)."""
        shapes = range(len(self._radii))
        return np.array([self._gaps(values, chosen, np.full(len(chosen), each)) for each in shapes])

    def _gaps(self, values: Array, chosen: Array, shapes: Array) -> Array:
        """Metres from each chosen reading to the skin in its shape; negative beneath it."""
        points = move(_pose_of(values), self._points[chosen])
        into = self._into[self._look[chosen], shapes]
        local = np.einsum("nij,nj->ni", into[:, :3, :3], points) + into[:, :3, 3]
        beyond = np.abs(local) - self._halves[shapes]
        outside = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
        return np.asarray(outside - self._radii[shapes] + values[4:][shapes])
