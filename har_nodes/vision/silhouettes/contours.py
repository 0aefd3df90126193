"""From a body on the grid to its mask, contour and surface points in the full image."""

from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.silhouettes.bodies import Body
from har_nodes.vision.silhouettes.grid import AROUND

POINTS = 512
MAX_POINTS = 1018  # a message holds 1024, the six extremes included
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
    """`depth` is the full image; nearer than `limit` (rows, columns), also in mm, is foreground."""
    grid = body.view.grid
    left, top, mask = _refine(body, depth, limit)
    height, width = mask.shape
    # OpenCV follows outer borders anticlockwise. A mask can be in pieces: take the longest.
    borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(left, top))
    contour = cv2.flip(max(borders[0], key=len), 0)
    column, row = cv2.mean(contour)[:2]

    v, u = _lattice(mask, len(body.cells) * grid.step**2)
    extremes = body.cells[np.concatenate([body.points.argmin(axis=1), body.points.argmax(axis=1)])]
    points = np.empty((len(v) + len(extremes), 3), np.float32)
    points[len(v) :] = grid.points(body.view.depth, extremes).T
    camera, surface = grid.camera, points[: len(v)].T
    surface[2] = z = depth[top:, left:][v, u] * 0.001
    surface[0] = (u + (left - camera.cx)) * z / camera.fx
    surface[1] = (v + (top - camera.cy)) * z / camera.fy

    ray = ((column - camera.cx) / camera.fx, (row - camera.cy) / camera.fy, 1)
    centroid = np.array(ray, np.float32) * (points[:, 2].sum() / len(points))
    box = (left, top, width, height)
    return Outline(box, mask.view(bool), contour[:, 0], centroid.astype(np.float32), points)


def _refine(body: Body, depth: Array, limit: Array) -> tuple[int, int, Array]:
    """The left, top and mask (uint8) of the pixels in or beside the body's cells, at its depth."""
    grid, step = body.view.grid, body.view.grid.step
    left, top, right, bottom = body.box
    left, top = max(left - 1, 0), max(top - 1, 0)
    window = np.s_[top : bottom + 1, left : right + 1]
    own: Array = np.zeros(grid.shape, np.uint16)
    own.ravel()[body.cells] = body.view.depth.take(body.cells) * 1000
    own = own[window]
    low = np.maximum(cv2.erode(own - 1, AROUND), SLACK + 1) - SLACK  # 0 - 1 wraps to the farthest
    high = np.minimum(cv2.dilate(own, AROUND) + SLACK, limit[window])
    rows, columns = own.shape
    left, top = left * step, top * step
    pixels = depth[top : top + rows * step, left : left + columns * step].reshape(rows, step, -1)
    low, high = low.repeat(step, axis=1)[:, None], high.repeat(step, axis=1)[:, None]
    mask = ((pixels >= low) & (pixels <= high)).reshape(rows * step, -1).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    return left + x, top + y, mask[y : y + height, x : x + width].copy()


def _lattice(mask: Array, pixels: int) -> tuple[Array, Array]:
    """The rows and columns of about POINTS places, evenly spread over a mask of so many pixels."""
    spacing = max((pixels / POINTS) ** 0.5, 1.0)
    steps = np.arange(spacing / 2, max(mask.shape), spacing).astype(np.intp)
    rows, columns = (steps[: steps.searchsorted(side)] for side in mask.shape)
    v, u = np.nonzero(mask.take(rows, axis=0).take(columns, axis=1))
    return rows[v[:MAX_POINTS]], columns[u[:MAX_POINTS]]
