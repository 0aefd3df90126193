"""BlazePose's landmark network, on a square crop of a colour image."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.vision.pose.weights import read_weights

SIDE = 256  # of the network's input, in pixels
NARROW = 128  # the columns that are enough for someone upright, in two thirds of the time
LANDMARKS = 33

# Tensors of the one file that `read_weights` accepts: landmarks, presence, landmarks in metres.
# Its mask and heat maps, which take half of its time, are not computed.
_OUTPUTS = (337, 342, 339)
_IN_USE = threading.Lock()  # all cameras in a process share the runtimes, for their memory


@dataclass(frozen=True, slots=True)
class Crop:
    """A square in the image. The network expects the hips in the middle and the head at the top."""

    center: Array  # (2,) column and row
    side: float
    angle: float = 0.0  # radians by which the body leans to the image's right
    width: int = SIDE  # of the network's columns in the middle that are looked at: or NARROW

    def to_image(self) -> Array:
        """The affine map (2, 3) from the network's pixels to the image's."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]]) * (self.side / SIDE)
        return np.column_stack([turn, self.center - turn.sum(axis=1) * (SIDE - 1) / 2])


@dataclass(frozen=True, slots=True, eq=False)
class Landmarks:
    presence: float  # that the crop holds a person
    pixels: Array  # (33, 2) column and row in the image
    visible: Array  # (33,) 0 to 1: neither hidden nor outside the crop
    depths: Array  # (33,) the network's guess of metres behind the middle of the hips


class LandmarkNetwork:
    """Runs on the calling thread alone."""

    def __init__(self, weights: Path | str = "") -> None:
        try:
            import ai_edge_litert.interpreter  # noqa: F401
        except ImportError:
            raise InputError(
                "skeletons from colour images need the pose runtime: install it as "
                "docs/install.md says, then run `har fetch-pose`"
            ) from None
        self._runtimes = _runtimes(read_weights(weights))

    def __call__(self, color: Array, crop: Crop) -> Landmarks:
        """The landmarks of the person in `crop` of an image (height, width, 3), blue first."""
        to_image, runtime = crop.to_image(), self._runtimes[crop.width]
        from_strip = to_image.copy()
        from_strip[:, 2] += to_image[:, 0] * (SIDE - crop.width) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        strip = cv2.warpAffine(color, from_strip, (crop.width, SIDE), flags=flags)
        strip = cv2.cvtColor(strip, cv2.COLOR_BGR2RGB)
        with _IN_USE:
            np.multiply(strip, np.float32(1 / 255), out=runtime.tensor(0)()[0])
            runtime.invoke()
            marks, presence, shape = (runtime.get_tensor(each)[0] for each in _OUTPUTS)
        marks, depths = marks.reshape(-1, 5)[:LANDMARKS], shape.reshape(-1, 3)[:LANDMARKS, 2]
        pixels = (marks[:, :2] - 0.5) @ to_image[:, :2].T + to_image[:, 2]
        visible = 0.5 + 0.5 * np.tanh(marks[:, 3] / 2)  # the logistic function
        return Landmarks(float(presence[0]), pixels, visible, depths)


@cache
def _runtimes(weights: bytes) -> dict[int, Any]:
    """The network for each width of crop."""
    from ai_edge_litert.interpreter import Interpreter

    from har_nodes.vision.pose.slimming import slim

    runtimes = {}
    for width in (NARROW, SIDE):
        runtimes[width] = Interpreter(model_content=slim(weights, _OUTPUTS, width), num_threads=1)
        with _silence():
            runtimes[width].allocate_tensors()
    return runtimes


@contextmanager
def _silence() -> Iterator[None]:
    """The runtime greets on standard error, from C++, and has no switch for it."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
