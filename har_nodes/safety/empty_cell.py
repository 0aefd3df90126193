"""What a fixed camera saw when an operator confirmed that the cell was empty.

It never changes afterwards, so nobody can fade into it by keeping still. What is revealed when a
thing is taken away is kept beside it, so the thing may also be put back.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera
from har_nodes.safety.masks import close, grow
from har_nodes.safety.view import View, pixels_of, tolerance

FAR = 100.0  # metres: beyond any reading
_AROUND = np.ones((3, 3), np.uint8)
_JUMP = 0.15  # share of the depth. A thing that goes reveals more; a knocked camera shifts less.
_MOST_SHIFTED, _MOST_FARTHER = 0.12, 0.4  # shares of the image past which the camera has moved
_RELIABLE, _HOLE = 0.7, 0.5  # shares of the images with a reading: at least, and less than
#: A pixel's score rises with each dropout, and falls by one with each look. From `_NOISY` on, which
#: three dropouts in a row reach, no reading is expected there.
_PER_DROPOUT, _NOISY, _HIGHEST_SCORE = 5, 12, 40
_EDGE = 0.93  # a neighbour at less than this share of a pixel's depth is another surface
_FARTHEST_IN_A_HOLE = 7.5  # metres; farther readings are too noisy to tell anything there


class EmptyView:
    """Images (height, width) on the pixels of a camera's depth samples, in metres."""

    def __init__(
        self,
        frame_id: str,
        camera: Camera,
        depth: Array,
        nearest: Array,
        reliable: Array,
        robot: Array,
    ) -> None:
        self.frame_id, self.camera = frame_id, camera
        self.depth = depth  # the typical reading, 0 where there was none
        self.nearest = nearest  # the nearest reading, FAR where there was none
        self.reliable = reliable  # a working camera has a reading here
        self.robot = robot  # it was the robot that was seen here
        self.behind = np.zeros_like(depth)  # the room behind things that have gone; 0 if unknown
        self._dropouts = np.zeros(depth.shape, np.int8)
        self._expected = reliable
        # A reading is the empty cell's between the first two limits, and `behind`'s between these.
        self._near, self._far = _limits(depth, nearest)
        self._room_near, self._room_far = self._far.copy(), self._far.copy()
        self._past_rim = _past_rim(depth * reliable, nearest)

    @classmethod
    def of(cls, frame_id: str, view: View, images: Sequence[Array]) -> "EmptyView":
        """From a few images in a row, which show how much each pixel flickers."""
        stack = np.sort(np.where(np.array(images) > 0, images, np.float32(FAR)), axis=0)
        readings = (stack < FAR).sum(axis=0)
        median = np.take_along_axis(stack, readings[None] // 2, axis=0)[0] * (readings > 0)
        usual = (readings >= _RELIABLE * len(images)).view(np.uint8)
        # The rim of a lasting hole flickers, whatever these few images showed.
        lasting = cv2.dilate((readings < _HOLE * len(images)).view(np.uint8), _AROUND)
        robot = replace(view, depth=stack[0]).on_robot(np.arange(median.size)).reshape(median.shape)
        return cls(frame_id, view.camera, median, stack[0], usual > lasting, grow(robot, 1))

    def compare(self, depth: Array) -> tuple[Array, Array, Array]:
        """Where an image has a new surface, is farther than is known, and lacks a reading."""
        absent = depth == 0
        revealed = (depth > self._far) & ((depth < self._room_near) | (depth > self._room_far))
        # A hole runs on through the odd pixel at which no reading is expected.
        missing = absent & close(absent & self._expected, 3)
        behind_rim = (depth > self._past_rim) & (depth < _FARTHEST_IN_A_HOLE)
        return (~absent & (depth < self._near)) | behind_rim, revealed, missing

    def is_new(self, points: Array) -> Array:
        """Which points (n, 3) in the camera's frame are not part of the empty cell."""
        pixels, inside = pixels_of(self.camera, points)
        limits = self._near, self._far, self._room_near, self._room_far
        (near, far, room_near, room_far), z = (each.take(pixels) for each in limits), points[:, 2]
        revealed = (z > far) & ((z < room_near) | (z > room_far))
        behind_rim = (z > self._past_rim.take(pixels)) & (z < _FARTHEST_IN_A_HOLE)
        return ~inside | (z < near) | revealed | behind_rim

    def learn(self, pixels: Array, depth: Array) -> None:
        """Take these readings as the room behind whatever stood there."""
        self.behind.ravel()[pixels] = depth
        self._room_near.ravel()[pixels] = depth - 2 * tolerance(depth)
        self._room_far.ravel()[pixels] = depth + 3 * tolerance(depth)
        # From now on only a close match is that thing put back, and not someone in its place.
        own = self.depth.take(pixels)
        self._far.ravel()[pixels] = own + 1.3 * tolerance(own)

    def mismatch(self, depth: Array) -> bool:
        """Whether the room is not where it was. People stand well in front of it, in one place."""
        known, now = self.depth[::4, ::4], depth[::4, ::4]
        both = (known > 0) & (now > 0)
        error = np.abs(now - known)
        differs = both & (error > 3 * tolerance(known))
        shifted = np.count_nonzero(differs & (error < _JUMP * known))
        farther = np.count_nonzero(differs & (now > known))
        return bool(shifted > _MOST_SHIFTED * both.sum() or farther > _MOST_FARTHER * both.sum())

    def note_noise(self, dropouts: Array) -> None:
        """Stop expecting readings at pixels that keep losing them for a moment."""
        scores = self._dropouts + _PER_DROPOUT * dropouts.view(np.int8) - 1
        self._dropouts = scores.clip(0, _HIGHEST_SCORE)
        self._expected = self.reliable & (self._dropouts < _NOISY)


def _limits(depth: Array, nearest: Array) -> tuple[Array, Array]:
    """The depths between which a reading is the empty cell's.

    A pixel on an edge flickers between both sides, and one in a hole takes after its rim.
    """
    known = nearest < FAR
    own = np.where(known, nearest - 1.3 * tolerance(nearest), FAR).astype(np.float32)
    beside = cv2.erode(own, _AROUND)
    near = np.where(beside < _EDGE * own, beside, own)
    in_holes = np.minimum(cv2.erode(beside, _AROUND, iterations=3), np.float32(_FARTHEST_IN_A_HOLE))
    farthest = cv2.dilate(np.where(known, depth, np.float32(FAR)), _AROUND)
    return np.where(known, near, in_holes), farthest + 2.5 * tolerance(farthest) + np.float32(0.05)


def _past_rim(steady: Array, nearest: Array) -> Array:
    """In a hole, the depth past which a reading is not its rim's, as of a head behind it."""
    rim = cv2.dilate(steady, _AROUND, iterations=6)
    return np.where((nearest == FAR) & (rim > 0), rim + 1.3 * tolerance(rim), np.float32(FAR))
