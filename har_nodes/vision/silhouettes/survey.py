"""What stands out in a single image, with no background to compare it with.

A moving camera has nothing else to go by. A fixed one uses it to find the people who were there
when it learned the room.
"""

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.silhouettes.bodies import View
from har_nodes.vision.silhouettes.floor import floor_depth
from har_nodes.vision.silhouettes.grid import grow
from har_nodes.vision.silhouettes.segmentation import components

CLEARANCE = 0.04  # metres above the floor, and 1% of the range on top
RELIEF = 0.08  # metres in front of what is on both sides, and 2% of the range on top
STANDING, LYING = 1.1, 2.2  # metres: the widest that a person is in one row of the image
_RANGES = (0.0, 1.5, 2.2, 3.3, 5.0)  # metres, at which those widths are turned into cells


def above_floor(view: View, max_range: float) -> Array:
    """The depth (rows, columns) nearer than which a cell is clear of the floor."""
    limit = floor_depth(view.grid, view.floor, CLEARANCE)
    if view.floor is not None:
        limit /= 1 + limit * np.float32(0.01 / max(view.floor[3] - CLEARANCE, 0.01))
    return np.minimum(limit, np.float32(max_range))


def in_relief(view: View, width: float) -> Array:
    """The depth (rows, columns) nearer than which a cell belongs to something under `width` wide.

    A closing along each row fills in narrow things with what lies on both sides of them, and
    leaves walls, slopes and long furniture as they are.
    """
    depth = view.depth
    behind = depth.copy()
    for start in _RANGES:
        cells = int(width * view.grid.focal / max(start * 1.2, 1.2)) | 1
        closed = cv2.morphologyEx(depth, cv2.MORPH_CLOSE, np.ones((1, cells), np.uint8))
        cv2.copyTo(closed, (depth > start).view(np.uint8), behind)
    return behind * np.float32(0.98) - np.float32(RELIEF)


def survey(view: View, max_range: float) -> Array:
    """The depth (rows, columns) nearer than which a cell may be part of a person.

    Things that stand free on the floor count whole. Of walls and whatever touches them, only
    what is in relief counts.
    """
    limit = above_floor(view, max_range)
    parts = components(view, (view.depth > 0) & (view.depth < limit))
    large = [part for part in parts if part.too_large]
    if not large:
        return limit
    relief = in_relief(view, STANDING)
    if view.floor is not None:
        low = view.depth > floor_depth(view.grid, view.floor, 0.45)
        cv2.copyTo(in_relief(view, LYING), low.view(np.uint8), relief)
    fixed = grow(view.grid.mask(np.concatenate([part.cells for part in large])))
    for part in parts:
        if part not in large:
            fixed.ravel()[part.cells] = False
    return cv2.copyTo(np.minimum(limit, relief), fixed.view(np.uint8), limit)
