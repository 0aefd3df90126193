"""The floor: the best supported plane that faces up and has next to nothing beneath it.

A plane is (4,) float32, a unit normal and the camera's height: a point's height above the floor is
`plane @ (x, y, z, 1)`.
"""

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.silhouettes.grid import FAR, Grid

SAMPLES = 900
TRIALS = 150
REACH = 5  # rows over which the slope of the surface is measured
MIN_SHARE = 0.04  # of the image
MAX_BENEATH = 0.03  # of the readings: reflections in a shiny floor land there
MAX_ROLL = np.radians(30)
HEIGHTS = (0.1, 8.0)  # of the camera, in metres
MAX_DEPTH = 6.0  # farther readings are too noisy to fit to


def find_floor(grid: Grid, depth: Array, max_tilt: float, last: Array | None) -> Array | None:
    """The floor in a sampled image, for a camera that looks down by at most `max_tilt` degrees.

    `last`, an earlier answer, is adjusted and kept for as long as the image bears it out.
    """
    cells: Array = np.arange(0, depth.size, max(1, depth.size // SAMPLES) | 1)
    needed = max(MIN_SHARE * len(cells), 10)
    above = np.maximum(cells - REACH * grid.shape[1], 0)
    usable = (depth.take(cells) > 0) & (depth.take(cells) < MAX_DEPTH) & (cells > above)
    cells, above = cells[usable], above[usable]
    if len(cells) < needed:
        return None
    points = grid.points(depth, cells)
    slopes = grid.points(depth, above) - points
    slopes /= np.sqrt(np.square(slopes).sum(axis=0))
    if last is not None and (floor := _adjust(last, points, slopes, needed)) is not None:
        return floor
    planes = _guesses(grid, depth, cells, max_tilt)
    on, beneath = _support(planes, points, slopes)
    scores = np.where(beneath.mean(axis=1) < 2 * MAX_BENEATH, on.sum(axis=1), 0)
    for best in np.argsort(-scores)[:3]:
        floor = _adjust(planes[best], points, slopes, needed, rounds=3)
        if floor is not None and _plausible(floor[None], max_tilt)[0]:
            return floor
    return None


def level(floor: Array | None) -> Array:
    """The matrix (3, 4) from the optical frame to metres across, ahead and above the floor.

    With no floor the camera is taken to be level, and heights count from it.
    """
    plane = np.array([0, -1, 0, 0], np.float32) if floor is None else floor
    x, y, z = plane[:3].tolist()
    norm = (1 - x * x) ** 0.5
    across = [norm, -x * y / norm, -x * z / norm, 0]
    return np.array([across, [0, z / norm, -y / norm, 0], plane], np.float32)


def floor_depth(grid: Grid, floor: Array | None, height: float = 0.0) -> Array:
    """The depth (rows, columns) at which each ray comes down to `height`, or FAR."""
    if floor is None or floor[3] <= height:
        return np.full(grid.shape, FAR, np.float32)
    drop = float(floor[3]) - height
    return (drop / np.maximum(-floor[:3] @ grid.rays, drop / FAR)).reshape(grid.shape)


def _guesses(grid: Grid, depth: Array, cells: Array, max_tilt: float) -> Array:
    """Planes (n, 4) through small triangles, whose corners often share a surface."""
    random = np.random.default_rng(0)
    rows, columns = np.divmod(random.choice(cells, 4 * TRIALS), grid.shape[1])
    reach = random.integers(4, 20, (2, 4 * TRIALS))
    corners = [(rows, columns), (rows - reach[0], columns), (rows, columns + reach[1])]
    a, b, c = (
        grid.points(depth, np.ravel_multi_index(each, grid.shape, mode="clip")).T
        for each in corners
    )
    normals = np.cross(c - a, b - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    planes = np.column_stack([normals, -(normals * a).sum(axis=1)])
    return planes[_plausible(planes, max_tilt)][:TRIALS]


def _plausible(planes: Array, max_tilt: float) -> Array:
    x, y, z, height = planes.T
    upward = np.degrees(np.arctan2(np.abs(z), -y)) <= max_tilt
    return upward & (np.abs(x) < np.sin(MAX_ROLL)) & (height > HEIGHTS[0]) & (height < HEIGHTS[1])


def _support(planes: Array, points: Array, slopes: Array) -> tuple[Array, Array]:
    """Which points (planes, n) lie on each plane, and which well beneath it.

    The surface must run along the plane there, or a cut through sofa and wall would do.
    """
    heights = planes[:, :3] @ points + planes[:, 3:]
    slack = 0.015 + 0.006 * points[2]
    return (np.abs(heights) < slack) & (np.abs(planes[:, :3] @ slopes) < 0.17), heights < -3 * slack


def _adjust(
    plane: Array, points: Array, slopes: Array, needed: float, rounds: int = 1
) -> Array | None:
    """The least-squares plane through the points on `plane`, if they make a floor."""
    for _ in range(rounds):
        on, beneath = _support(plane[None], points, slopes)
        if on.sum() < needed:
            return None
        surface = points[:, on[0]]
        centre = surface.mean(axis=1)
        offsets = surface - centre[:, None]
        spreads, axes = np.linalg.eigh(offsets @ offsets.T / offsets.shape[1])
        normal = axes[:, 0] * -np.sign(axes[:, 0] @ centre)
        plane = np.append(normal, -normal @ centre).astype(np.float32)
    wide = spreads[1] > 0.15**2
    return plane if wide and beneath.mean() < MAX_BENEATH else None
