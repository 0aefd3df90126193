"""What the network is shown of one person. The silhouette does the work of its detector."""

from collections.abc import Iterable

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera, Silhouette
from har_nodes.vision.pose.network import NARROW, SIDE, Crop

MARGIN = 1.28  # the crop's side, over the person's longer one
TALLEST = 2.2  # metres above the floor; anyone higher stands on something
USUAL_HEIGHT = 1.5  # metres, for someone whose legs are out of view, standing or sitting
ELBOW_ROOM = 12  # of the network's pixels, on each side of someone in a narrow crop
GREY = 128

_UP = np.array([0.0, -1.0, 0.0])


def cut_below(person: Silhouette, camera: Camera) -> bool:
    return person.box[1] + person.box[3] > 0.97 * camera.height


def crop_for(person: Silhouette, floor: Array | None, camera: Camera) -> Crop:
    """An upright square round the whole body, down to the floor even if the legs are hidden.

    Given only a torso, the network folds a whole skeleton into it.
    """
    up = _UP if floor is None else floor[:3]
    middle = person.points.mean(axis=0)
    above = (person.points @ up).max() - middle @ up
    if floor is not None and person.height < TALLEST:
        below = person.height - above
    else:
        below = max(USUAL_HEIGHT - above, 0) if cut_below(person, camera) else 0
    line = middle + np.outer([0, 0.1, -below], up)
    line[:, 2] = np.maximum(line[:, 2], middle[2] / 2)  # never near or behind the lens
    center, higher, feet = camera.project(line)
    right, down = higher - center
    angle = float(np.arctan2(right, -down))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    outline = turn.T @ np.vstack([person.contour[::4], feet]).T
    low, high = outline.min(axis=1), outline.max(axis=1)
    side = MARGIN * max(*(high - low), 1)
    needed = (high[0] - low[0]) / side * SIDE + 2 * ELBOW_ROOM
    width = NARROW if needed <= NARROW and _is_one_piece(person) else SIDE
    return Crop(turn @ (low + high) / 2, side, angle, width)


def _is_one_piece(person: Silhouette) -> bool:
    """Whether the contour, which is that of the largest piece, is as wide as the whole mask."""
    return bool(np.ptp(person.contour[:, 0]) > 0.9 * person.box[2])


def without(color: Array, others: Iterable[Silhouette], crop: Crop) -> Array:
    """`color` with the `others` in reach of `crop` painted out, or the network may pick them."""
    painted = color
    for other in others:
        left, top, width, height = other.box
        gap = np.abs(crop.center - (left + width / 2, top + height / 2)) - (width / 2, height / 2)
        if gap.max() < 0.6 * crop.side:
            painted = color.copy() if painted is color else painted
            window = painted[top : top + height, left : left + width]
            cv2.copyTo(np.full_like(window, GREY), other.mask.view(np.uint8), window)
    return painted
