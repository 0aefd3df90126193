"""The coarse grid on which people are found, about 160 × 120 cells whatever the camera."""

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera

CELLS = 160 * 120
FAR = 100.0  # metres: beyond any reading
AROUND = np.ones((3, 3), np.uint8)


class Grid:
    """Every `step`-th pixel of a camera. Cells are named by their index in the flat grid."""

    def __init__(self, camera: Camera, step: int = 0) -> None:
        self.camera = camera
        self.step = step = step or max(1, round((camera.width * camera.height / CELLS) ** 0.5))
        self.shape = (camera.height // step, camera.width // step)
        self.focal = (camera.fx * camera.fy) ** 0.5 / step  # cells a metre, one metre away
        self.rows, self.columns = np.indices(self.shape, np.int16).reshape(2, -1)
        self.places = np.column_stack([self.columns, self.rows]).astype(np.int32)  # for OpenCV
        rays = camera.unproject(self.columns * step + step // 2, self.rows * step + step // 2, 1.0)
        self.rays = np.ascontiguousarray(rays.T, np.float32)  # (3, cells)

    def sample(self, depth: Array) -> Array:
        """Metres (rows, columns) float32, 0 for none, from an image in millimetres."""
        first = self.step // 2
        cells = depth[first :: self.step, first :: self.step][: self.shape[0], : self.shape[1]]
        return cells.astype(np.float32) * np.float32(0.001)

    def points(self, depth: Array, cells: Array) -> Array:
        """Where `cells` of a sampled image are (3, n), in the optical frame."""
        return self.rays.take(cells, axis=1) * depth.take(cells)

    def mask(self, cells: Array) -> Array:
        """An image (rows, columns) that is true at `cells`."""
        image = np.zeros(self.shape, bool)
        image.ravel()[cells] = True
        return image


def grow(mask: Array, cells: int = 1) -> Array:
    """A bool image with its true regions widened all round."""
    return cv2.dilate(mask.view(np.uint8), AROUND, iterations=cells).view(bool)
