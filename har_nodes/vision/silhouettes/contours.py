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
    camera = grid.camera
    v, u = v + top, u + left
    z = depth.take(v * depth.shape[1] + u) * 0.001
    surface = np.array([(u - camera.cx) * z / camera.fx, (v - camera.cy) * z / camera.fy, z])
    xyz = np.concatenate([surface, grid.points(body.view.depth, extremes)], 1, dtype=np.float32)

    away = float(xyz[2].sum()) / xyz.shape[1]
    centroid = away * (column - camera.cx) / camera.fx, away * (row - camera.cy) / camera.fy, away
    box = (left, top, width, height)
    points = np.ascontiguousarray(xyz.T)
    return Outline(box, mask.view(bool), contour[:, 0], np.array(centroid, np.float32), points)


def _refine(body: Body, depth: Array, limit: Array) -> tuple[int, int, Array]:
    """The left, top and mask (uint8) of the pixels in or beside the body's cells, at its depth."""
    grid, step = body.view.grid, body.view.grid.step
    left, top, right, bottom = body.box
    left, top = max(left - 1, 0), max(top - 1, 0)
    window = np.s_[top : bottom + 1, left : right + 1]
    own = (body.view.depth[window] * 1000).astype(np.uint16) * grid.mask(body.cells)[window]
    low = np.maximum(cv2.erode(own - 1, AROUND), SLACK + 1) - SLACK  # 0 - 1 wraps to the farthest
    high = np.minimum(cv2.dilate(own, AROUND) + SLACK, limit[window])
    rows, columns = own.shape
    left, top = left * step, top * step
    pixels = depth[top : top + rows * step, left : left + columns * step]
    mask = cv2.inRange(pixels, *(each.repeat(step, 1).repeat(step, 0) for each in (low, high)))
    x, y, width, height = cv2.boundingRect(mask)
    return left + x, top + y, mask[y : y + height, x : x + width] & 1


def _lattice(mask: Array, pixels: int) -> tuple[Array, Array]:
    """The rows and columns of about POINTS places, evenly spread over a mask of so many pixels."""
    spacing = max((pixels / POINTS) ** 0.5, 1.0)
    steps = np.arange(spacing / 2, max(mask.shape), spacing).astype(np.intp)
    rows, columns = (steps[: steps.searchsorted(side)] for side in mask.shape)
    v, u = mask.view(bool).take(rows, axis=0).take(columns, axis=1).nonzero()
    return rows[v[:MAX_POINTS]], columns[u[:MAX_POINTS]]
