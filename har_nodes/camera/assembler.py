"""A driver's images and camera info to `RgbdFrame`s and back, for the bridge and for bags alike."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from har_nodes.camera.images import decode_color, decode_depth
from har_nodes.camera.pairing import Pairing
from har_nodes.camera.registration import Lens, Registration, intrinsics
from har_nodes.camera.topics import (
    CAMERA_INFO,
    COLOR,
    COLOR_INFO,
    DEPTH,
    DEPTH_INFO,
    IMAGE,
    is_rectified,
)
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, Camera, RgbdFrame
from har_nodes.core.limits import MAX_CAMERAS
from har_nodes.core.transforms import MissingTransform, Transforms
from har_nodes.messages.frames import New, decode_time, encode_header

MAX_OFFSET = 0.07  # seconds between depth and its colour: one frame at 15 Hz


class Assembler:
    """Takes a camera's messages as they come, and gives paired and registered frames.

    `topics` names the topic of each role: DEPTH, DEPTH_INFO and, if there is colour, COLOR and
    COLOR_INFO. Bad depth costs its frame; bad colour leaves the frame with depth alone. Either
    way `problems` says why, by role, until a good message follows.
    """

    def __init__(
        self,
        topics: dict[str, str],
        transforms: Transforms,
        extrinsics: Array | None = None,
        patience: float = 0.05,
        max_offset: float = MAX_OFFSET,
        depth_unit: float = 0.0,
    ) -> None:
        self.topics = topics
        self.problems: dict[str, str] = {}
        self.faults: dict[tuple[str, str], str] = {}  # the first problem of each role and name
        self.refused = self.skipped = 0  # depth images that were bad, and that were overtaken
        self.registration = ""  # how colour last came onto the depth's pixels
        self.pairing = Pairing(max_offset, patience, COLOR in topics)
        self._transforms, self._extrinsics = transforms, extrinsics
        self._depth_unit = depth_unit
        self._infos: dict[str, Any] = {}
        self._paired: int | None = None  # the last stamp at which colour was in step

    def add(self, role: str, message: Any, received: int) -> None:
        """Take a message. Depth with no stamp of its own gets the time at which it was received."""
        if role == DEPTH:
            self.pairing.add_depth(decode_time(message.header.stamp) or received, message)
        elif role == COLOR:
            self.pairing.add_color(decode_time(message.header.stamp), message)
        else:
            self._infos[role] = message

    def frames(self, flush: bool = False, newest: bool = False) -> Iterator[RgbdFrame]:
        """The frames that are ready, or only the `newest`; `flush` ends the wait for colour."""
        if DEPTH_INFO not in self._infos and not flush:
            return
        pairs = list(self.pairing.pairs(flush))
        if newest and pairs:
            self.skipped += len(pairs) - 1
            del pairs[:-1]
        for stamp, depth_message, color_message in pairs:
            try:
                depth = decode_depth(depth_message, self._depth_unit)
                lens = self._lens(DEPTH_INFO, DEPTH)
                depth = lens.straighten(depth)
                self.problems.pop(DEPTH, None)
            except InputError as error:
                self._note(DEPTH, str(error))
                self.refused += 1
                continue
            frame_id = self._frame_id(depth_message, DEPTH_INFO)
            frame = RgbdFrame(stamp, frame_id, lens.camera, depth)
            try:
                color = self._color(frame, color_message)
            except InputError as error:
                self._note(COLOR, f"{error}; using depth alone")
                color = None
            yield RgbdFrame(stamp, frame_id, lens.camera, depth, color)

    def _note(self, role: str, problem: str) -> None:
        self.problems[role] = f"{self.topics[role]}: {problem}"
        self.faults.setdefault((role, problem.partition(":")[0]), self.problems[role])

    def _lens(self, info: str, image: str) -> Lens:
        if info not in self._infos:
            raise InputError(f"no camera info: nothing has come on {self.topics.get(info)}")
        return Lens.of(self._infos[info], is_rectified(self.topics[image]))

    def _frame_id(self, image: Any, info: str) -> str:
        named = (each.header.frame_id for each in (image, self._infos.get(info)) if each)
        return next(filter(None, named), "").lstrip("/")

    def _color(self, frame: RgbdFrame, message: Any) -> Array | None:
        if message is None:
            self._check_stamps(frame.stamp)
            return None
        self._paired = frame.stamp
        color = self._register(frame, decode_color(message), self._frame_id(message, COLOR_INFO))
        self.problems.pop(COLOR, None)
        return color

    def _check_stamps(self, stamp: int) -> None:
        """One lost colour image is no fault; a second with none that fits is."""
        offset = self.pairing.offset(stamp)
        if self._paired is None or offset is None or stamp < self._paired:
            self._paired = stamp
        elif stamp - self._paired >= SECOND:
            side = "ahead of" if offset > 0 else "behind"
            raise InputError(f"stamps never match: colour is {abs(offset):.3f} s {side} depth")

    def _register(self, frame: RgbdFrame, color: Array, frame_id: str) -> Array:
        same_place = frame_id == frame.frame_id
        if COLOR_INFO not in self._infos and same_place:
            if color.shape[:2] != frame.depth.shape:
                raise InputError(
                    f"sizes differ: colour is {color.shape[1]} x {color.shape[0]}, depth "
                    f"{frame.camera.width} x {frame.camera.height}, and colour has no camera info"
                )
            self.registration = "by the driver"
            return self._lens(DEPTH_INFO, DEPTH).straighten(color)
        lens = self._lens(COLOR_INFO, COLOR)
        color = lens.straighten(color)
        same_lens = lens.camera == frame.camera
        pose, self.registration = np.eye(4), "by the driver"
        try:
            if not same_place:
                pose = self._transforms.lookup(frame_id, frame.frame_id, frame.stamp)
                self.registration = "from /tf_static"
        except MissingTransform as error:
            if self._extrinsics is not None:
                pose, self.registration = self._extrinsics, "from the preset"
            elif not same_lens:  # two real lenses never calibrate to the very same numbers
                self.registration = ""
                raise InputError(f"not registered: {error} on /tf_static") from None
        if same_lens and np.allclose(pose, np.eye(4)):
            return color
        return _registration(frame.camera, lens.camera, tuple(pose.flat))(frame.depth, color)


@lru_cache(maxsize=MAX_CAMERAS)
def _registration(depth: Camera, color: Camera, pose: tuple[float, ...]) -> Registration:
    return Registration(depth, color, np.reshape(pose, (4, 4)))


def encode_image(frame: Any, pixels: Array, new: New) -> Any:
    """Depth (height, width) uint16 or colour (height, width, 3) uint8, under a frame's header."""
    data = np.ascontiguousarray(pixels, "<u2" if pixels.ndim == 2 else np.uint8)
    return new(
        IMAGE,
        header=encode_header(frame, new),
        height=data.shape[0],
        width=data.shape[1],
        encoding="16UC1" if pixels.ndim == 2 else "bgr8",
        is_bigendian=0,
        step=data[0].nbytes,
        data=data.reshape(-1).view(np.uint8),
    )


def encode_info(frame: RgbdFrame, new: New) -> Any:
    matrix = intrinsics(frame.camera)
    whole = dict.fromkeys(("x_offset", "y_offset", "height", "width"), 0)
    return new(
        CAMERA_INFO,
        header=encode_header(frame, new),
        height=frame.camera.height,
        width=frame.camera.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=(matrix @ np.eye(3, 4)).ravel(),
        binning_x=0,
        binning_y=0,
        roi=new("sensor_msgs/msg/RegionOfInterest", **whole, do_rectify=False),
    )
