"""A body's shape as numbers that depend on neither the camera's resolution nor its range.

They come from surface points alone, so they are the same in the dark.
"""

from collections.abc import Sequence

import numpy as np

from har_nodes.core.frames import Array

POINTS = 384
SOFTNESS = 0.04  # metres behind the farthest point within which others still pull a tip
WAIST = -0.2  # tips are looked for above this, or the feet would win
CELL_GAIN = 3  # makes cells vary about as much as tips do

# Directions are to the right in the image, up, and toward the camera.
_TIPS = np.array(
    [
        *[(0, 0, 1), (0, 1, 0), (0, 0.5, 0.85), (0, 0, -1)],
        *[(1, 0, 0), (-1, 0, 0), (0.7, 0, 0.7), (-0.7, 0, 0.7), (0.8, 0.6, 0), (-0.8, 0.6, 0)],
    ],
    np.float32,
)
_CELLS = [
    np.linspace(*each, dtype=np.float32)
    for each in ((-0.5, 0.5, 5), (-0.5, 1.0, 6), (-0.1, 0.5, 4))
]
_GRID = tuple(len(centres) for centres in _CELLS)
_FLIP = np.array([-1, 1, 1], np.float32)
_TWINS = (_TIPS * _FLIP @ _TIPS.T).argmax(axis=1)

CHANNELS = _TIPS.size + 1 + int(np.prod(_GRID))


def up_of(floor: Array | None) -> Array:
    """The floor's normal (3,), or with no floor that of a level camera."""
    return np.array((0, -1, 0) if floor is None else floor[:3], np.float32)


def upright(clouds: Sequence[Array], ups: Array) -> tuple[Array, Array]:
    """Clouds (n, POINTS, 3) about their medians, levelled and facing the camera, and those medians.

    `clouds` are n sets of surface points and `ups` (n, 3) their verticals, in the camera's frame,
    as the medians (n, 3) are. An empty cloud gives NaN.
    """
    points = np.full((len(clouds), POINTS, 3), np.nan, np.float32)
    for row, cloud in enumerate(clouds):
        if len(cloud):
            points[row] = cloud[np.arange(POINTS) * len(cloud) // POINTS]
    away = points.mean(axis=1)
    toward = (away * ups).sum(axis=1, keepdims=True) * ups - away
    toward /= np.linalg.norm(toward, axis=1, keepdims=True) + 1e-6
    axes = np.stack([np.cross(ups, toward), ups, toward], axis=2)
    points = points @ axes
    middle = np.partition(points, POINTS // 2, axis=1)[:, POINTS // 2, None]
    return points - middle, (middle @ axes.transpose(0, 2, 1))[:, 0]


def shape_channels(clouds: Array) -> Array:
    """Channels (n, CHANNELS) of upright clouds (n, points, 3).

    First where the upper body reaches farthest in ten directions, then its lowest point, then
    how much of the surface lies in each cell of a soft 5 x 6 x 4 grid.
    """
    x, y, z = along = np.ascontiguousarray(clouds.transpose(2, 0, 1))
    reach = _TIPS @ along.transpose(1, 0, 2) - (y < WAIST)[:, None]
    pull = _fade((reach.max(axis=2, keepdims=True) - reach) / SOFTNESS)
    tips = pull @ clouds / pull.sum(axis=2, keepdims=True)

    across, high, deep = (_membership(*each) for each in zip((x, y, z), _CELLS, strict=True))
    columns = (across[:, :, None] * high[:, None]).reshape(len(y), _GRID[0] * _GRID[1], y.shape[1])
    shares = columns @ deep.transpose(0, 2, 1) / y.shape[1]
    cells = np.sqrt(shares + 1e-4) * CELL_GAIN
    parts = [tips, y.min(axis=1)[:, None], cells]
    return np.concatenate(
        [part.reshape(len(y), int(np.prod(part.shape[1:]))) for part in parts], axis=1
    )


def mirror(channels: Array) -> Array:
    """The channels (n, CHANNELS) of the same shapes in a mirror."""
    tips, lowest, cells = np.split(channels, [_TIPS.size, _TIPS.size + 1], axis=1)
    tips = tips.reshape(-1, *_TIPS.shape)[:, _TWINS] * _FLIP
    cells = cells.reshape(-1, *_GRID)[:, ::-1]
    return np.hstack([tips.reshape(len(tips), -1), lowest, cells.reshape(len(tips), -1)])


def _membership(values: Array, centres: Array) -> Array:
    """How much (n, cells, points) each point is in each cell. The outer cells have no end."""
    offsets = values.clip(centres[0], centres[-1])[:, None] - centres[:, None]
    return _fade(np.square(offsets * (1.3 / (centres[1] - centres[0]))))


def _fade(exponents: Array) -> Array:
    return np.exp(-np.minimum(exponents, 20))  # smaller numbers would multiply into denormals
