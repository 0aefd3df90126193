"""Camera geometry: lenses from `CameraInfo`, and colour moved onto the depth image's pixels.

Colour is moved, never depth, so what is measured keeps its frame and its field of view whether
or not colour is there.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from har_nodes.camera.compression import check_size
from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array, Camera
from har_nodes.core.limits import MAX_CAMERAS

_NEGLIGIBLE = 0.005  # distortion below this share of the focal length is 1.5 cm at 3 m
_FAR = 4000  # millimetres assumed where there is no depth nearby


@dataclass(frozen=True)
class Lens:
    """A pinhole camera, and the distortion to undo before its images fit it."""

    camera: Camera
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def of(cls, info: Any, rectified: bool = False) -> "Lens":
        """From a `CameraInfo` of ROS 2 or ROS 1, for raw or for rectified images."""
        k, p, d = (getattr(info, name if hasattr(info, "k") else name.upper()) for name in "kpd")
        matrix = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
        fx, fy, cx, cy = map(float, matrix)
        if not (1 <= fx < 1e6 and 1 <= fy < 1e6 and abs(cx) < 1e6 and abs(cy) < 1e6):
            raise InputError(
                f"bad camera matrix: fx {fx:g}, fy {fy:g}, cx {cx:g}, cy {cy:g}; "
                "is the camera calibrated?"
            )
        # The matrix is that of the whole sensor, before any cropping and binning.
        roi, across, down = info.roi, max(1, info.binning_x), max(1, info.binning_y)
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        check_size(width, height)
        cx, cy = (cx - roi.x_offset) / across, (cy - roi.y_offset) / down
        camera = Camera(width, height, fx / across, fy / down, cx, cy)
        if rectified or not any(d):
            return cls(camera)
        fisheye = info.distortion_model == "equidistant"
        if len(d) not in ((4,) if fisheye else (4, 5, 8, 12, 14)) or not np.isfinite(d).all():
            raise InputError(f"bad distortion: {len(d)} coefficients that OpenCV cannot use")
        return cls(camera, tuple(map(float, d)), fisheye)

    def straighten(self, image: Array) -> Array:
        """The image as the pinhole camera would see it. Depths are never blended."""
        height, width = image.shape[:2]
        if (width, height) != (self.camera.width, self.camera.height):
            raise InputError(
                f"sizes differ: the image is {width} x {height}, "
                f"its camera info {self.camera.width} x {self.camera.height}"
            )
        sources = _undistortion(self) if self.distortion else None
        return image if sources is None else cv2.remap(image, sources, None, cv2.INTER_NEAREST)


def intrinsics(camera: Camera) -> Array:
    """The 3 x 3 camera matrix."""
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


@lru_cache(maxsize=2 * MAX_CAMERAS)  # depth and colour, of every camera in the process
def _undistortion(lens: Lens) -> Array | None:
    """Each straight pixel's place in the raw image; None if none is worth moving."""
    camera, matrix = lens.camera, intrinsics(lens.camera)
    size = (camera.width, camera.height)
    u, v = (cv2.fisheye if lens.fisheye else cv2).initUndistortRectifyMap(
        matrix, np.array(lens.distortion), np.eye(3), matrix, size, cv2.CV_32FC1
    )
    across, down = u - np.arange(camera.width), v - np.arange(camera.height)[:, None]
    if np.hypot(across, down).max() < _NEGLIGIBLE * camera.fx:
        return None
    return cv2.convertMaps(u, v, cv2.CV_16SC2, nninterpolation=True)[0]


class Registration:
    """Looks up the colour of each depth pixel.

    `color_from_depth` (4, 4) takes points from the depth camera's frame to the colour camera's.
    """

    def __init__(self, depth: Camera, color: Camera, color_from_depth: Array) -> None:
        self._size = (depth.width, depth.height)
        # The lookup is smooth but at edges, so it is worked out at half size and enlarged.
        self._coarse = (max(1, depth.width // 2), max(1, depth.height // 2))
        u, v = (
            (np.arange(coarse) + 0.5) * full / coarse - 0.5
            for full, coarse in zip(self._size, self._coarse, strict=True)
        )
        projection = intrinsics(color) @ color_from_depth[:3]
        rays = depth.unproject(u, v[:, None], 1.0) @ projection[:, :3].T
        self._rays = np.moveaxis(rays, 2, 0).astype(np.float32, order="C")
        self._offset = (1000 * projection[:, 3]).astype(np.float32).reshape(3, 1, 1)

    def __call__(self, depth: Array, color: Array) -> Array:
        """Colour (height, width, 3) on the pixels of `depth`; black outside the colour's view."""
        coarse = cv2.resize(depth, self._coarse, interpolation=cv2.INTER_NEAREST)
        # Dark hair and edges return no depth, but the pose model needs their colour. Such a hole
        # takes the nearest depth around it; less one, its 0 wraps round to the farthest.
        around = np.minimum(cv2.erode(coarse - np.uint16(1), np.ones((7, 7), np.uint8)), _FAR) + 1
        u, v, w = self._rays * np.where(coarse, coarse, around).astype(np.float32) + self._offset
        w = np.maximum(w, 1)
        u, v = cv2.resize(u / w, self._size), cv2.resize(v / w, self._size)
        return cv2.remap(color, u, v, cv2.INTER_LINEAR)
