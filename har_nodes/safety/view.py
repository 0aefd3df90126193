"""One depth image in its place, and what it can tell about any point: in view, free, or not."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from har_nodes.core.frames import Array, Camera
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import invert, move

ROBOT_MARGIN = 0.05  # metres around the robot's volume that still count as robot, for depth noise
_RANGE, ALWAYS_IN_RANGE = 7.0, 4.5  # metres, for the best cameras and for all
_FEW = 40  # missing readings, which every edge has, and which need no explaining
TOO_NEAR = 0.55  # metres; a surface this near is in front of the lens, not in the room
_BLOCKED = 0.05  # share of the image that such a surface must cover to block the lens
_BEFORE, _WITHIN = 0.1, 0.2  # metres before and behind a surface that are taken to be solid


def tolerance(depth: Array) -> Array:
    """Metres by which a consumer depth camera's reading can be off, at these depths."""
    return 0.03 + 0.003 * depth * depth


def pixels_of(camera: Camera, points: Array) -> tuple[Array, Array]:
    """Each point's index (n,) in the flattened image, and whether it is in the image at all."""
    x, y, z = points.T
    inverse = 1 / np.maximum(z, 1e-3)
    u, v = x * inverse * camera.fx + (camera.cx + 0.5), y * inverse * camera.fy + (camera.cy + 0.5)
    inside = (z > 0.05) & (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
    return (v * inside).astype(np.intp) * camera.width + (u * inside).astype(np.intp), inside


def floor_axes(up: Array) -> Array:
    """Two directions (2, 3) along the floor, at right angles to each other."""
    return np.linalg.svd(up[None])[2][1:]


@lru_cache(16)
def _rays(camera: Camera) -> Array:
    rows, columns = np.indices((camera.height, camera.width)).reshape(2, -1)
    return camera.unproject(columns, rows, 1.0).astype(np.float32)


@dataclass(eq=False)
class View:
    """A camera's latest depth image. Methods take points (n, 3) in the robot's fixed frame."""

    time: float
    camera: Camera
    depth: Array  # (height, width) float32 metres, 0 for none
    pose: Array  # (4, 4), of the camera in the fixed frame
    floor: Array | None  # (4,), in the camera's frame
    robot: Volume  # in the camera's frame
    previous: Array | None = None  # the image before, if the camera is fixed
    empty: Array | None = None  # the depth of the empty cell, if that has been confirmed
    changed: Array | None = None  # the pixels that differ from that, once they have been found

    @cached_property
    def _filled(self) -> Array:
        """Readings drop out for single frames all the time, so the frame before fills those in."""
        if self.previous is None:
            return self.depth
        return np.where(self.depth > 0, self.depth, self.previous)

    @cached_property
    def _to_camera(self) -> Array:
        return invert(self.pose)

    def locate(self, points: Array) -> tuple[Array, Array, Array]:
        """Each point's pixel, whether it is in the image, and its depth."""
        own = self._to_camera[:3, :3] @ points.T + self._to_camera[:3, 3:]  # a row for each axis
        return *pixels_of(self.camera, own.T), own[2]

    def probe(self, points: Array) -> tuple[Array, Array, Array]:
        """Which points are in view, which are seen to be free, and which are inside furniture."""
        pixels, inside, depth = self.locate(points)
        free = inside & (self._filled.take(pixels) > depth + tolerance(depth))
        solid = np.zeros_like(free)
        if self.empty is not None:
            behind = depth - self.empty.take(pixels)
            known = behind < depth  # the empty cell has a reading there
            solid = inside & ~free & known & (behind > -_BEFORE) & (behind < _WITHIN)
        # Past the camera's range there are no readings, and that is out of view too.
        in_range = depth < _RANGE
        if self.empty is not None:
            in_range &= (depth < ALWAYS_IN_RANGE) | (self.empty.take(pixels) > 0)
        return free | (inside & in_range), free, solid

    def clears(self, points: Array) -> Array:
        """Which points this camera can vouch for, when another camera has lost sight of them.

        That includes the slivers behind the robot's links and other thin things of the empty cell,
        since nobody fits in those.
        """
        pixels, inside, depth = self.locate(points)
        return inside & (self._without_slivers.take(pixels) > depth + tolerance(depth))

    @cached_property
    def _without_slivers(self) -> Array:
        import cv2  # a pipeline of skeletons never gets here, and does without OpenCV

        if self.changed is None:
            return self._filled
        # A closing fills in near things that are up to 0.3 m wide at 4 m with what is behind them.
        side = round(0.075 * self.camera.fx) | 1
        closed = cv2.morphologyEx(self._filled, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
        return np.where(self.changed, self._filled, closed)

    def on_surface(self, pixels: Array) -> Array:
        """Which of these pixels agree with their neighbours. Those on an edge land in mid-air."""
        steps = np.array([[-1], [1], [-self.camera.width], [self.camera.width]])
        depth = self.depth.take(pixels)
        agree = np.abs(self.depth.take(pixels + steps, mode="clip") - depth) < 2 * tolerance(depth)
        return (depth > 0) & (agree.sum(axis=0) >= 2)

    def in_robot(self, points: Array) -> Array:
        """Which points are in the robot's volume, where a person cannot be told from the robot."""
        return self.robot.contains(move(self._to_camera, points), 3 * ROBOT_MARGIN)

    def still_shows(self, points: Array) -> bool:
        """Whether most of these points still lie on a measured surface."""
        pixels, inside, depth = self.locate(points)
        matches = np.abs(self._filled.take(pixels) - depth) < 2 * tolerance(depth)
        return bool(np.mean(inside & matches) > 0.7)

    def points(self, pixels: Array, depth: float | None = None) -> Array:
        """These pixels' readings (n, 3), or their rays at `depth`, in the camera's frame."""
        scale = self.depth.take(pixels)[:, None] if depth is None else np.float32(depth)
        return _rays(self.camera).take(pixels, axis=0) * scale

    def area(self, pixels: int, depth: float) -> float:
        """The square metres that so many pixels cover at this depth."""
        return pixels * depth**2 / (self.camera.fx * self.camera.fy)

    def on_robot(self, pixels: Array, thickest: float = np.inf) -> Array:
        """Which of these pixels the robot accounts for.

        Those with a reading show a point in its volume. Those without look at a shape that
        is no thicker than `thickest`, since shiny and black links return no depth.
        """
        result = np.zeros(len(pixels), bool)
        if len(self.robot.radii) and len(pixels):
            measured = self.depth.take(pixels) > 0
            result[measured] = self.robot.contains(self.points(pixels[measured]), ROBOT_MARGIN)
            if np.count_nonzero(~measured) > _FEW:
                robot = self.robot
                slim = robot.sizes.min(axis=1) + 2 * robot.radii <= thickest
                links = Volume(robot.poses[slim], robot.sizes[slim], robot.radii[slim])
                result[~measured] = links.crossed_by(self.points(pixels[~measured], 1.0))
        return result

    def floor_depth(self) -> Array:
        """The depth (height, width) at which each pixel's ray meets the floor; inf if never."""
        assert self.floor is not None
        camera, (x, y, z, height) = self.camera, self.floor.tolist()
        across = (np.arange(camera.width, dtype=np.float32) - camera.cx) * (x / camera.fx)
        down = (np.arange(camera.height, dtype=np.float32) - camera.cy) * (y / camera.fy)
        return height / np.maximum(-(across + down[:, None] + z), np.float32(1e-6))

    def heights(self, floor_depth: Array) -> Array:
        """Each reading's metres (height, width) above the floor, given `floor_depth()`."""
        assert self.floor is not None
        return self.floor[3] * (1 - self.depth / floor_depth)

    def lens_is_blocked(self) -> bool:
        """Whether something other than the robot is right in front of the lens."""
        near = np.flatnonzero((self.depth > 0) & (self.depth < TOO_NEAR))[::16]
        least = _BLOCKED * self.depth.size / 16
        return bool(len(near) > least and np.count_nonzero(~self.on_robot(near)) > least)
