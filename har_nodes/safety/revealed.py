"""What comes into view when something of the empty cell is moved: the room, or perhaps a person."""

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.masks import grow, patches
from har_nodes.safety.regions import thin
from har_nodes.safety.view import View, tolerance

_FLOOR = 0.05  # metres above the floor that are still floor
_ABOVE_SHOES = 0.2  # metres above the floor from which surfaces are joined
_SMALLEST = 4  # pixels of a surface
_AROUND = 10  # pixels around a revealed surface, in which its known part is looked for
_ANCHORS = 25  # pixels of that known part, at least
_MOST_SURFACES = 16  # in one image, which bounds the time


def learn_revealed(view: View, empty: EmptyView, revealed: Array) -> Array:
    """Add the `revealed` pixels that cannot be a person to the empty cell, and give the rest.

    Those are the floor, flat surfaces that continue a known wall, and whatever the robot hid,
    since its links hide too little of anyone. The rest counts until the cell is confirmed again.
    """
    found = patches(revealed, _SMALLEST)
    if not found:
        return np.empty(0, int)
    pixels = np.concatenate(found)
    depth = view.depth.take(pixels)
    room = empty.robot.take(pixels) & (depth > empty.behind.take(pixels))
    if view.floor is not None:
        height = view.points(pixels) @ view.floor[:3] + view.floor[3]
        room |= height < _FLOOR + tolerance(depth) / 2
    empty.learn(pixels[room], depth[room])
    if len(rest := pixels[~room]) < _SMALLEST:
        return rest
    walls = _on_walls(view, empty, rest)
    empty.learn(rest[walls], view.depth.take(rest[walls]))
    return rest[~walls]


def _on_walls(view: View, empty: EmptyView, pixels: Array) -> Array:
    """Which of these pixels lie in the plane of a known surface that runs on into them."""
    depth, square = view.depth, np.ones((3, 3), np.uint8)
    smooth = (cv2.dilate(depth, square) - depth < 3 * tolerance(depth)) & (depth > 0)
    if view.floor is not None:  # everything stands on the floor, so that must join nothing
        smooth &= view.heights(view.floor_depth()) > _ABOVE_SHOES
    labels = cv2.connectedComponents(smooth.view(np.uint8), None, 4)[1]
    known = np.minimum(np.abs(depth - empty.depth), np.abs(depth - empty.behind)) < tolerance(depth)
    own, points = labels.take(pixels), view.points(pixels)
    walls = np.zeros(len(pixels), bool)
    for label in np.flatnonzero(np.bincount(own)[1:] >= _SMALLEST)[:_MOST_SURFACES] + 1:
        around = np.zeros_like(known)
        around.ravel()[pixels[own == label]] = True
        around = grow(around, _AROUND)
        anchors = thin(np.flatnonzero(around & known & (labels == label)), 200)
        if len(anchors) < _ANCHORS:
            continue
        wall = view.points(anchors)
        centre = wall.mean(axis=0)
        _, spreads, axes = np.linalg.svd(wall - centre, full_matrices=False)
        _, width, thickness = spreads / np.sqrt(len(anchors))
        # The known part must be flat, and wide enough to fix a plane.
        if thickness < tolerance(centre[2]) / 2 and width > 1.5 * thickness + 0.02:
            flat = np.abs((points - centre) @ axes[2]) < tolerance(points[:, 2])
            walls |= flat & around.take(pixels)
    return walls
