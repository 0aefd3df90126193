"""Ray casting: each shape is intersected only with the rays inside its box in the image."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from har_nodes.core.frames import Array, Camera
from har_nodes.simulation.body import Color
from har_nodes.simulation.room import Box, Capsule, Room, Shapes, Viewpoint

_LIGHT = np.array([-0.58, 0.36, 0.73])  # toward the lamp, in the room
_NEAREST = 0.05  # metres
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_FLOOR, _WALL = (172, 176, 174), (250, 246, 242)
_TILE = 0.5  # metres

Window = tuple[slice, slice]


@dataclass
class Canvas:
    """The nearest surface on each pixel's ray, so far."""

    camera: Camera
    view: Viewpoint
    depth: Array  # (height, width) float32 metres
    color: Array  # (height, width, 3) uint8
    owner: Array  # (height, width) int32

    @classmethod
    def of(cls, room: Room, camera: Camera, view: Viewpoint) -> "Canvas":
        """The room and its furniture."""
        size = (camera.height, camera.width)
        blank = np.zeros(size, np.float32), np.zeros((*size, 3), np.uint8), np.zeros(size, np.int32)
        canvas = cls(camera, view, *blank)
        canvas._walls(room)
        canvas.shapes(room.furniture, 0)
        return canvas

    def copy(self) -> "Canvas":
        return Canvas(
            self.camera, self.view, self.depth.copy(), self.color.copy(), self.owner.copy()
        )

    def shapes(self, shapes: Shapes, owner: int) -> None:
        """Draw shapes that are given in the room's coordinates."""
        for shape in shapes:
            if isinstance(shape, Capsule):
                start, end = self.view.to_camera(np.array([shape.start, shape.end]))
                self.capsule(start, end, shape.radius, shape.color, owner)
            else:
                self._box(shape, owner)

    def capsule(self, start: Array, end: Array, radius: float, color: Color, owner: int) -> None:
        """Draw a capsule whose ends are given in the optical frame."""
        window = self._window(np.concatenate([start + radius * _CORNERS, end + radius * _CORNERS]))
        if window is None:
            return
        x, y = self._rays(window)
        length = math.dist(start, end)
        axis = (end - start) / length if length > 1e-6 else np.array([1.0, 0, 0])
        ray_ray, ray_axis, ray_start = x * x + (y * y + 1), _dot(x, y, axis), _dot(x, y, start)
        start_axis, beyond = float(start @ axis), float(start @ start) - radius**2
        # Where the ray meets the endless cylinder names the one sphere on the axis that it can hit.
        a, b = ray_ray - ray_axis**2 + 1e-9, ray_start - start_axis * ray_axis
        cylinder = (b - np.sqrt(np.maximum(b * b - a * (beyond - start_axis**2), 0))) / a
        along = np.clip(cylinder * ray_axis - start_axis, 0, length)
        b = ray_start + along * ray_axis
        inside = b * b - ray_ray * (beyond + along * (2 * start_axis + along))
        depth = (b - np.sqrt(np.maximum(inside, 0))) / ray_ray
        light = self.view.axes @ _LIGHT
        lit = depth * _dot(x, y, light) - float(start @ light) - along * float(axis @ light)
        self._paint(window, inside > 0, depth, lit / radius, color, owner)

    def _box(self, box: Box, owner: int) -> None:
        cos, sin = math.cos(math.radians(box.facing)), math.sin(math.radians(box.facing))
        axes, half = np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)]), np.divide(box.size, 2)
        window = self._window(self.view.to_camera(box.center + _CORNERS * half @ axes))
        if window is not None:
            entries, exits, lit = self._slabs(window, axes, np.array(box.center), half)
            depth = entries.max(axis=0)
            lit = np.where(entries == depth, lit, -1).max(axis=0)
            self._paint(window, depth < exits.min(axis=0), depth, lit, box.color, owner)

    def _walls(self, room: Room) -> None:
        window = (slice(0, self.camera.height), slice(0, self.camera.width))
        half = np.subtract(room.high, room.low) / 2
        _, exits, lit = self._slabs(window, np.eye(3), room.low + half, half)
        self.depth = exits.min(axis=0)
        x, y = self._rays(window)
        east, north, up = (
            self.depth * _dot(x, y, axis) + float(start)
            for axis, start in zip(self.view.axes.T, self.view.origin, strict=True)
        )
        floor = up < room.low[2] + 1e-3
        shade = _shade(np.where(exits == self.depth, lit, -1).max(axis=0))
        odd_tile = (np.floor(east / _TILE) + np.floor(north / _TILE)) % 2 == 1
        shade[floor & odd_tile] *= 0.95
        paint = np.array([_WALL, _FLOOR], np.float32).take(floor, axis=0)
        self.color = (paint * shade[..., None]).astype(np.uint8)

    def _slabs(
        self, window: Window, axes: Array, center: Array, half: Array
    ) -> tuple[Array, Array, Array]:
        """For each of a box's three pairs of faces: the depths at which rays enter and leave the
        space between them, and how the face in view is lit. Each is (3, rows, columns).
        """
        x, y = self._rays(window)
        step = np.stack([_dot(x, y, self.view.axes @ axis) for axis in axes])
        step[step == 0] = 1e-9
        offset, half, light = np.array(
            [axes @ (center - self.view.origin), half, axes @ _LIGHT], np.float32
        )[..., None, None]
        middle, reach = offset / step, half / np.abs(step)
        return middle - reach, middle + reach, -np.sign(step) * light

    def _paint(
        self, window: Window, hit: Array, depth: Array, lit: Array, color: Color, owner: int
    ) -> None:
        hit = hit & (depth < self.depth[window]) & (depth > _NEAREST)
        np.copyto(self.depth[window], depth, where=hit)
        np.copyto(self.owner[window], owner, where=hit)
        self.color[window][hit] = _shade(lit[hit])[:, None] * np.array(color, np.float32)

    def _window(self, corners: Array) -> Window | None:
        """The pixels that a shape within `corners` (n, 3) can cover."""
        size = (self.camera.width, self.camera.height)
        if corners[:, 2].max() < _NEAREST:
            return None
        if corners[:, 2].min() < _NEAREST:
            return slice(0, size[1]), slice(0, size[0])
        pixels = self.camera.project(corners)
        left, top = (max(math.ceil(edge), 0) for edge in pixels.min(axis=0))
        right, bottom = (
            min(int(edge) + 1, limit) for edge, limit in zip(pixels.max(axis=0), size, strict=True)
        )
        return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None

    def _rays(self, window: Window) -> tuple[Array, Array]:
        """The rays (x, y, 1) through a window, as a row of x and a column of y."""
        rows, columns = (np.arange(span.start, span.stop, dtype=np.float32) for span in window)
        camera = self.camera
        return (columns - camera.cx) / camera.fx, (rows[:, None] - camera.cy) / camera.fy


def _dot(x: Array, y: Array, vector: Array) -> Array:
    right, down, forward = vector.tolist()  # plain floats keep the result float32
    return x * right + (y * down + forward)


def _shade(lit: Array) -> Array:
    """Brightness from the cosine between a surface and the lamp."""
    return 0.72 + 0.28 * np.clip(lit, -1, 1)
