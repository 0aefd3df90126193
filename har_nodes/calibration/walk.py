"""Cameras relative to one another, from the path of someone whom they see at the same time.

The floor has already given each camera's height and tilt, so x, y and yaw are left. A camera sees
only the near side of a body, so the distance from there to its middle is fitted along with them,
and so is each camera's clock.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from har_nodes.calibration.fitting import Estimate, planar, robust_fit, typical_by
from har_nodes.core.frames import Array
from har_nodes.core.transforms import invert, move

#: For each slice, the usual metres of each of `Walk.offsets`, and their standard deviations.
BUILD = np.array([*[(0.13, -0.04, 0, 0)] * 3, (0.09, 0, 0, -0.05), (0.07, 0, 0, -0.05)])
_BUILD_DEVIATION = np.full(BUILD.shape, 0.08)  # wide, so that the walker's own build decides
MIN_WIDTH = 0.15  # metres: the standard deviation of a shared path across its main direction
_MIN_SECONDS = 2.0  # for which two cameras must see the same person
_SAME = 0.25  # metres within which two cameras' people are the same one
_LONGEST_GAP = 0.4  # seconds across which a path is interpolated
_CLOCK = 0.05  # seconds by which cameras' clocks usually differ


@dataclass(frozen=True, eq=False)
class SlicedTrack:
    """One person, in the frame on the floor beneath one camera."""

    times: Array  # (n,) seconds, rising
    centres: Array  # (n, slices, 3) of the visible surface; NaN where it is not seen

    def at(self, times: Array) -> Array:
        after = np.clip(np.searchsorted(self.times, times), 1, len(self.times) - 1)
        gap = self.times[after] - self.times[after - 1]
        share = (times - self.times[after - 1]) / gap
        share[(share < 0) | (share > 1) | (gap > _LONGEST_GAP)] = np.nan
        before = self.centres[after - 1]
        return before + share[:, None, None] * (self.centres[after] - before)

    def velocity(self, times: Array) -> Array:
        """(n, 3), level, averaged over the slices."""
        steps = (self.at(times + 0.15) - self.at(times - 0.15)) * (1, 1, 0) / 0.3
        seen = np.isfinite(steps).sum(axis=1)
        return np.asarray(np.nansum(steps, axis=1) / np.where(seen, seen, np.nan))


@dataclass(frozen=True, eq=False)
class Walk:
    """What one camera saw."""

    height: float
    tracks: list[SlicedTrack]

    def offsets(self, points: Array, velocity: Array) -> Array:
        """Four vectors (n, 4, 3), some mix of which leads from the seen surface to the middle.

        The first points away from the camera. The next two, one along it and one across, turn
        with the person's heading: a body is wider than it is deep, and faces the way it walks.
        The last grows as the camera looks down, and sees more of a head's or a shoulder's top.
        """
        rays = points - (0, 0, self.height)
        away = np.exp(1j * np.arctan2(rays[:, 1], rays[:, 0]))
        steep = 1 - np.hypot(rays[:, 0], rays[:, 1]) / np.linalg.norm(rays, axis=1)
        heading = (velocity[:, 0] + 1j * velocity[:, 1]) / away
        twice = heading**2 / (np.abs(heading) ** 2 + 0.2**2)  # unknown for someone who stands
        vectors = np.column_stack([away, away * twice.real, 1j * away * twice.imag, away * steep])
        return np.stack([vectors.real, vectors.imag, 0 * vectors.real], axis=-1)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Slices that two cameras saw at the same instants."""

    times: Array  # (n,)
    slices: Array  # (n,)
    points: Array  # (n, 2, 3), by the first camera and by the second
    offsets: Array  # (n, 2, 4, 3)
    velocity: Array  # (n, 3), by the second

    def middles(self, build: Array = BUILD) -> tuple[Array, Array]:
        both = self.points + (build[self.slices][:, None, None] @ self.offsets)[:, :, 0]
        return both[:, 0], both[:, 1]

    def close(self, second_in_first: Array) -> Array:
        first, second = self.middles()
        return np.asarray(np.hypot(*(move(second_in_first, second) - first).T[:2]) < _SAME)

    def only(self, chosen: Array) -> "_Pairs":
        return _Pairs(*(each[chosen] for each in vars(self).values()))


class _Match(NamedTuple):
    """Pairs that show the same person, and the indices of their two cameras."""

    first: int
    second: int
    lag: float  # the seconds between the cameras' clocks that the pairs were made with
    pairs: _Pairs


@dataclass(frozen=True, eq=False)
class Overlap:
    """How the second of two cameras lies to the first, by their own shared path alone."""

    pose: Array
    seconds: float
    width: float  # as `MIN_WIDTH`


@dataclass(frozen=True, eq=False)
class Placed:
    estimate: Estimate  # of its frame on the floor, in that of the reference
    clock: float  # seconds by which its stamps are ahead of the reference's
    miss: float  # the median metres by which it and the other cameras then differ on the person


def overlaps(walks: Mapping[str, Walk]) -> dict[tuple[str, str], Overlap]:
    """For each two cameras that saw the same person. Others may have been in view too."""
    found = {(a, b): _overlap(walks[a], walks[b]) for a, b in combinations(walks, 2)}
    return {names: overlap for names, overlap in found.items() if overlap}


def place(
    walks: Mapping[str, Walk], shared: Mapping[tuple[str, str], Overlap], reference: str
) -> dict[str, Placed]:
    """Every camera that a chain of wide enough overlaps joins to `reference`, itself included."""
    poses = _chain(shared, reference)
    names = list(poses)
    if len(names) == 1:
        return {reference: Placed(Estimate.exact(np.eye(4)), 0.0, 0.0)}
    # The values are x, y, yaw and clock for each camera but the reference, then the body's build.
    start = [(*p[:2, 3], np.arctan2(p[1, 0], p[0, 0]), 0) for p in list(poses.values())[1:]]
    mean = values = np.append(start, BUILD)
    deviation = np.append([(10, 10, 3, _CLOCK)] * len(start), _BUILD_DEVIATION)

    def cameras(values: Array) -> list[tuple[Array, float]]:
        """Each camera's pose and clock."""
        rows = values[: -BUILD.size].reshape(-1, 4)
        return [(np.eye(4), 0.0), *((planar(*row[:3]), row[3]) for row in rows)]

    def residuals(values: Array) -> Array:
        now, errors = cameras(values), []
        for a, b, lag, pairs in matched:
            first, second = pairs.middles(values[-BUILD.size :].reshape(BUILD.shape))
            second = second + pairs.velocity * (now[b][1] - now[a][1] - lag)
            errors.append((move(now[a][0], first) - move(now[b][0], second))[:, :2])
        return np.concatenate(errors)

    scale: float | Array = 0.03
    for round_ in range(3):
        matched, now = [], cameras(values)
        for a, b in combinations(range(len(names)), 2):
            lag, between = now[b][1] - now[a][1], invert(now[a][0]) @ now[b][0]
            for pairs in _pairs(walks[names[a]], walks[names[b]], lag):
                if (close := pairs.close(between)).sum() > 10:
                    matched.append(_Match(a, b, lag, pairs.only(close)))
        times = np.concatenate([each.pairs.times for each in matched])
        if round_:  # a head tells more than swinging arms do
            kinds = np.concatenate([each.pairs.slices for each in matched])
            scale = typical_by(kinds, np.linalg.norm(residuals(values), axis=1))
        fit = robust_fit(residuals, values, times, scale, (mean, deviation))
        values = fit.values

    seen_by = np.concatenate([np.tile((a, b), (len(pairs.times), 1)) for a, b, _, pairs in matched])
    return {
        name: Placed(
            Estimate.planar(fit, 4 * (index - 1)) if index else Estimate.exact(np.eye(4)),
            float(cameras(values)[index][1]),
            float(np.median(fit.misses[(seen_by == index).any(axis=1)])),
        )
        for index, name in enumerate(names)
    }


def _chain(shared: Mapping[tuple[str, str], Overlap], reference: str) -> dict[str, Array]:
    """First guesses, through the longest overlaps."""
    poses = {reference: np.eye(4)}
    while True:
        leading_out = [
            (overlap.seconds, a, b)
            for (a, b), overlap in shared.items()
            if (a in poses) != (b in poses) and overlap.width >= MIN_WIDTH
        ]
        if not leading_out:
            return poses
        _, a, b = max(leading_out)
        if a in poses:
            poses[b] = poses[a] @ shared[a, b].pose
        else:
            poses[a] = poses[b] @ invert(shared[a, b].pose)


def _pairs(first: Walk, second: Walk, lag: float = 0.0) -> Iterator[_Pairs]:
    """For each track of one camera with each of the other's, be they the same person or not."""
    for one, other in product(first.tracks, second.tracks):
        if one.times[0] > other.times[-1] or other.times[0] > one.times[-1]:
            continue
        times = one.times + lag
        points = np.stack([one.centres, other.at(times)], axis=2)
        velocity = np.stack([one.velocity(one.times), other.velocity(times)], axis=1)
        known = np.isfinite(points.sum(axis=(2, 3)) + velocity.sum(axis=(1, 2))[:, None])
        frames, slices = np.nonzero(known)
        if len(frames):
            points, velocity = points[frames, slices], velocity[frames]
            offsets = [
                w.offsets(points[:, i], velocity[:, i]) for i, w in enumerate((first, second))
            ]
            yield _Pairs(one.times[frames], slices, points, np.stack(offsets, 1), velocity[:, 1])


def _overlap(first: Walk, second: Walk) -> Overlap | None:
    """Each two tracks propose a pose, and the one that explains the widest path is taken."""
    candidates = sorted(_pairs(first, second), key=lambda each: -len(each.times))
    best, most = None, 0.0
    for proposer in candidates[:30]:
        pose = _align(*proposer.middles())
        for _ in range(2):
            agreeing = [p.only(close) for p in candidates if (close := p.close(pose)).mean() > 0.7]
            if not agreeing:
                break
            here, there = np.concatenate([each.middles() for each in agreeing], axis=1)
            pose = _align(here, there)
        else:
            gaps = np.diff(np.unique(np.concatenate([each.times for each in agreeing])))
            seconds = float(gaps[gaps < _LONGEST_GAP].sum())
            if seconds >= _MIN_SECONDS:
                width, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(here[:, :2].T))))
                if (score := seconds * length * (width + 0.02)) > most:
                    best, most = Overlap(pose, seconds, float(width)), score
    return best


def _align(here: Array, there: Array) -> Array:
    """The level pose that best carries the points `there` (n, 3) to those `here`."""
    a, b = (each[:, 0] + 1j * each[:, 1] for each in (here, there))
    yaw = float(np.angle(np.vdot(b - b.mean(), a - a.mean())))
    shift = a.mean() - b.mean() * np.exp(1j * yaw)
    return planar(shift.real, shift.imag, yaw)
