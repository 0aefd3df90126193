"""The robot's volume and the distances around it, as line segments (n, 2, 3)."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume

FLOOR = np.array([0.0, 0.0, 1.0, 0.0])  # the plane z = 0

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = np.array([(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1])
_ANGLES = (np.arange(72) + 0.5) * 2 * np.pi / 72
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def wireframe(volume: Volume) -> Array:
    """The edges of each box, and three rings round each sphere or padded box."""
    parts = [np.empty((0, 2, 3))]
    for pose, size, radius in zip(volume.poses, volume.sizes, volume.radii, strict=True):
        lines = [(_CORNERS * size)[_EDGES]] if size.any() else []
        for plane in combinations(np.eye(3), 2) if radius else ():
            outward = _CIRCLE @ plane
            lines.append(_loop(np.sign(outward) * size / 2 + radius * outward))
        parts.append(np.concatenate(lines) @ pose[:3, :3].T + pose[:3, 3])
    return np.concatenate(parts)


def footprint(volume: Volume, distance: float, floor: Array) -> Array:
    """The convex outline, on the floor, of everything within `distance` of the volume."""
    up = floor[:3]
    outward = _CIRCLE @ np.linalg.svd(up[None])[2][1:]
    corners = (_CORNERS * volume.sizes[:, None]) @ volume.poses[:, :3, :3].transpose(0, 2, 1)
    corners = (corners + volume.poses[:, None, :3, 3]).reshape(-1, 3)
    padding = volume.radii.repeat(len(_CORNERS)) + distance
    farthest = (outward @ corners.T + padding).argmax(axis=1)
    ring = corners[farthest] + padding[farthest, None] * outward
    return _loop(ring - np.outer(ring @ up + floor[3], up))


def outlines(volume: Volume) -> Iterator[Array]:
    """The footprint of each shape by itself, seen from above in a frame whose z is up."""
    for index in range(len(volume.radii)):
        one = slice(index, index + 1)
        yield footprint(Volume(volume.poses[one], volume.sizes[one], volume.radii[one]), 0, FLOOR)


def _loop(points: Array) -> Array:
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)
