"""Whether someone has kept so still that the network would only find the same skeleton again.

Colour and depth are both compared, each with the image that the network last saw. So a hand that
only one of them shows is noticed, and so is one that creeps.
"""

import cv2
import numpy as np

from har_nodes.core.frames import Array, RgbdFrame, Silhouette

CELL = 0.012  # metres between the pixels that are compared
BORDER = 0.15  # metres round the silhouette's box, so that whatever comes to cover a hand is seen
BEHIND = 600  # millimetres behind a person, past which all depths are alike
DEPTH_NOISE = 50  # millimetres
COLOR_NOISE = 20  # of 255

_NEIGHBOURS = np.ones((3, 3), np.uint8)
#: What must change as a whole. Depth needs more, since its edges fray.
_COLOR_PATCH, _DEPTH_PATCH = np.ones((2, 2), np.uint8), np.ones((3, 3), np.uint8)


class Snapshot:
    """The images round one person, at one instant."""

    def __init__(self, frame: RgbdFrame, person: Silhouette) -> None:
        assert frame.color is not None
        left, top, width, height = self._box = person.box
        z = float(person.centroid[2])
        scale = frame.camera.fx / z  # pixels a metre
        self._step, self._border = max(round(CELL * scale), 1), round(BORDER * scale)
        self._window = np.s_[
            max(top - self._border, 0) : top + height + self._border,
            max(left - self._border, 0) : left + width + self._border,
        ]
        self._camera, self._farthest = frame.camera, min(round(1000 * z) + BEHIND, 2**15)
        self._color, self._depth = self._sample(frame.color), self._sample(frame.depth)

    def still_holds(self, frame: RgbdFrame, person: Silhouette) -> bool:
        """Whether `person` is in the same place, and no part of them has moved by over 6 cm."""
        if frame.color is None or frame.camera != self._camera:
            return False
        if max(abs(a - b) for a, b in zip(person.box, self._box, strict=True)) > self._border / 2:
            return False
        color = _change(self._color, self._sample(frame.color))
        if cv2.erode(color, _COLOR_PATCH).max() > COLOR_NOISE:
            return False
        # A hole counts as far away, as 0 - 1 wraps round, but one that opens tells nothing.
        old, new = self._depth, self._sample(frame.depth)
        depth = _change(*(np.minimum(each - np.uint16(1), self._farthest) for each in (old, new)))
        return bool(cv2.erode(depth * (new > 0), _DEPTH_PATCH).max() <= DEPTH_NOISE)

    def _sample(self, image: Array) -> Array:
        window = image[self._window]
        size = [max(side // self._step, 1) for side in window.shape[1::-1]]
        return cv2.resize(window, size, interpolation=cv2.INTER_NEAREST)


def _change(old: Array, new: Array) -> Array:
    """How far each pixel lies outside the values of its old neighbours, since edges flicker."""
    above = cv2.subtract(new, cv2.dilate(old, _NEIGHBOURS))
    return cv2.max(above, cv2.subtract(cv2.erode(old, _NEIGHBOURS), new))
