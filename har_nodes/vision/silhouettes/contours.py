"""From a body on the grid to its mask, contour and surface points in the full image."""

from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera
from har_nodes.vision.silhouettes.bodies import Body
from har_nodes.vision.silhouettes.grid import AROUND

POINTS = 512
MAX_POINTS = 1024
SLACK = 70  # millimetres that a pixel may lie outside the depths of the cells around it


@dataclass(frozen=True, eq=False)
class Outline:
    """The fields of `Silhouette` that the depth image alone gives."""

    box: tuple[int, int, int, int]
    mask: Array
    contour: Array
    centroid: Array
    points: Array


def outline(body: Body, depth: Array, limit: Array) -> Outline:
    """`depth` is the full image; cells nearer than `limit` (rows, columns) metres are foreground."""
    left, top, mask = _refine(body, depth, limit)
    height, width = mask.shape
    # OpenCV follows outer borders anticlockwise. A mask can be in pieces: take the longest.
    borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(left, top))
    contour = np.ascontiguousarray(max(borders[0], key=len)[::-1, 0])
    camera = body.view.grid.camera
    surface = _surface(camera, depth[top : top + height, left : left + width], mask, left, top)
    extremes = np.concatenate([body.points.argmin(axis=1), body.points.argmax(axis=1)])
    points = np.concatenate(
        [surface, body.view.grid.points(body.view.depth, body.cells[extremes]).T]
    )
    column, row = cv2.mean(contour[:, None])[:2]
    z = float(points[:, 2].sum()) / len(points)
    centroid = [(column - camera.cx) * z / camera.fx, (row - camera.cy) * z / camera.fy, z]
    box = (left, top, width, height)
    return Outline(box, mask.view(bool), contour, np.array(centroid, np.float32), points)


def _refine(body: Body, depth: Array, limit: Array) -> tuple[int, int, Array]:
    """The left, top and mask (uint8) of the pixels in or beside the body's cells, at its depth."""
    grid = body.view.grid
    left, top, right, bottom = body.box
    left, top = max(left - 1, 0), max(top - 1, 0)
    window = np.s_[top : bottom + 1, left : right + 1]
    own = grid.mask(body.cells)[window].view(np.uint8)
    cells = (body.view.depth[window] * 1000).astype(np.uint16)
    nearest = cv2.erode(cv2.copyTo(cells, own, np.full_like(cells, 65535)), AROUND)
    farthest = cv2.dilate(cells * own, AROUND)
    low = np.maximum(nearest, SLACK + 1) - SLACK
    high = np.clip(limit[window] * 1000, 0, farthest + np.float32(SLACK)).astype(np.uint16)
    high = np.maximum(high, cells * own + own)
    height, width = (side * grid.step for side in own.shape)
    left, top = left * grid.step, top * grid.step
    low, high = (
        cv2.resize(np.repeat(bound, grid.step, axis=1), (width, height), interpolation=0)
        for bound in (low, high)
    )
    mask = cv2.inRange(depth[top : top + height, left : left + width], low, high)
    x, y, width, height = cv2.boundingRect(mask)
    return left + x, top + y, mask[y : y + height, x : x + width] & 1


def _surface(camera: Camera, depth: Array, mask: Array, left: int, top: int) -> Array:
    """About POINTS points (n, 3) float32 on an even lattice over the mask."""
    spacing = max((cv2.countNonZero(mask) / POINTS) ** 0.5, 1.0)
    rows, columns = (np.arange(spacing / 2, side, spacing).astype(np.intp) for side in mask.shape)
    v, u = np.nonzero(mask[rows][:, columns])
    v, u = rows[v[: MAX_POINTS - 6]], columns[u[: MAX_POINTS - 6]]
    points = np.empty((len(v), 3), np.float32)
    points[:, 2] = z = depth[v, u] * 0.001
    points[:, 0] = (u + (left - camera.cx)) * z / camera.fx
    points[:, 1] = (v + (top - camera.cy)) * z / camera.fy
    return points
