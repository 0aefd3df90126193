"""Where a camera is on a base that drives: there, the walls stay put while odometry moves it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from har_nodes.calibration.fitting import Estimate, RobustFit, planar, robust_fit
from har_nodes.calibration.footage import Footage, Still, points_of
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.transforms import invert, move

ADVICE = "drive slowly in a figure of eight, with walls or furniture within 5 m"
_CELL = 0.08  # metres
_MAX_STILLS = 120


@dataclass(frozen=True, eq=False)
class _Scan:
    """The upright surfaces of one image, seen from above, in the frame beneath the camera."""

    time: float
    base: Array  # (4, 4) in the fixed frame
    points: Array  # (n, 3), with z = 0
    normals: Array  # (n, 3)
    tree: KDTree


def rides(footage: Footage) -> bool:
    """Whether the frame that the camera is fixed to moved."""
    poses = [each.poses[f] for each in footage.stills if (f := footage.mount.frame) in each.poses]
    return bool(poses) and np.ptp(poses, axis=0).max() > 0.05


def place_on_board(footage: Footage, level: Array, floor_z: float) -> tuple[Estimate, float]:
    """The pose of the frame beneath the camera in the one that carries it, and the median miss."""
    frame, name = footage.mount.frame, footage.mount.label
    stills = [each for each in footage.stills if frame in each.poses]
    bases = np.array([each.poses[frame] for each in stills])
    if np.median(bases[:, 2, 2]) < 0.999 or np.ptp(bases[:, 2, 3]) > 0.1:
        raise InputError(
            f"camera '{name}' is on '{frame}', which does not stay level; a camera on an arm "
            "needs a hand-eye calibration with a target"
        )
    travel = np.abs(np.diff(bases, axis=0)).max(axis=(1, 2))
    stills = [each for each, step in zip(stills, travel, strict=False) if step > 0.02]
    scans = list(filter(None, (_scan(each, frame, level) for each in stills[:_MAX_STILLS])))
    # Over a second or two, odometry has not yet drifted.
    pairs = [(a, b) for gap in (1, 3) for a, b in zip(scans, scans[gap:], strict=False)]
    pairs = [(a, b) for a, b in pairs if b.time - a.time < 3]
    if len(pairs) < 10:
        raise InputError(f"camera '{name}' saw too little while the base moved; {ADVICE}")

    def cost(values: Array) -> float:
        found = [a.tree.query(_carried(values, a, b)[::4])[0] for a, b in pairs[::2]]
        return float(np.minimum(np.concatenate(found), 0.3).mean())

    # The best yaw is refined, and so is the best of those that face the other way.
    guesses = sorted((np.array([0, 0, yaw]) for yaw in np.radians(range(0, 360, 20))), key=cost)
    other = next(each for each in guesses if np.cos(each[2] - guesses[0][2]) < 0)
    fits = [_refine(pairs, each) for each in (guesses[0], other)]
    fit = min(filter(None, fits), key=lambda each: cost(each.values), default=None)
    if fit is None or np.median(fit.misses) > 0.03:
        raise InputError(f"what camera '{name}' saw does not move as '{frame}' does; {ADVICE}")
    lowered = Estimate.exact(planar(0, 0, 0, floor_z - float(np.median(bases[:, 2, 3]))))
    return lowered.then(Estimate.planar(fit)), float(np.median(fit.misses))


def _scan(still: Still, frame: str, level: Array) -> _Scan | None:
    points = move(level, points_of(still.image))
    far = np.hypot(points[:, 0], points[:, 1])
    points = points[(points[:, 2] > 0.2) & (points[:, 2] < 2.0) & (far > 0.7) & (far < 6)]
    cells = np.round(points[:, :2] / _CELL) @ (1000, 1)
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    sums = [np.bincount(cell, points[:, axis], len(counts)) for axis in (0, 1)]
    points = (np.column_stack([*sums, 0 * counts]) / counts[:, None])[counts >= 8]
    if len(points) < 20:
        return None
    around = points[KDTree(points).query(points, 9)[1]][..., :2]
    middles = around.mean(axis=1)
    around -= middles[:, None]
    spreads, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    flat = spreads[:, 0] < 0.15 * spreads[:, 1]
    if flat.sum() < 10:
        return None
    points, normals = (np.pad(each[flat], ((0, 0), (0, 1))) for each in (middles, axes[:, :, 0]))
    return _Scan(still.image.stamp / SECOND, still.poses[frame], points, normals, KDTree(points))


def _carried(values: Array, first: _Scan, second: _Scan) -> Array:
    """The second scan's points in the frame of the first, if the camera is mounted so."""
    mount = planar(*values)
    return move(invert(first.base @ mount) @ second.base @ mount, second.points)


def _off_the_surfaces(
    steps: Array, points: Array, targets: Array, normals: Array, values: Array
) -> Array:
    """Metres (n, 1) from each point, carried by the base's step, to its target's surface."""
    mount = planar(*values)
    moved = np.einsum("nij,nj->ni", steps[:, :3, :3], move(mount, points)) + steps[:, :3, 3]
    return np.sum((move(invert(mount), moved) - targets) * normals, axis=1, keepdims=True)


def _refine(pairs: list[tuple[_Scan, _Scan]], values: Array) -> RobustFit | None:
    """Iterative closest points: match each point within a shrinking reach, and fit again."""
    fit = None
    for reach in (0.5, 0.3, 0.2, 0.12, 0.1):
        rows = []
        for a, b in pairs:
            gaps, nearest = a.tree.query(_carried(values, a, b))
            near = gaps < reach
            count, targets = near.sum(), nearest[near]
            step = np.broadcast_to(invert(a.base) @ b.base, (count, 4, 4))
            time = np.full(count, a.time)
            rows.append((time, step, b.points[near], a.points[targets], a.normals[targets]))
        times, *matches = map(np.concatenate, zip(*rows, strict=True))
        if len(times) < 200:
            return None
        residuals = partial(_off_the_surfaces, *matches)
        fit = robust_fit(residuals, values, times, reach / 5, (values, (2, 2, 3)), rounds=3)
        values = fit.values
    return fit
