"""`RgbdFrame`s between our nodes: handed over within a process, and three topics outside it."""

from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CameraInfo, Image

from har_nodes.camera.assembler import Assembler, encode_image, encode_info
from har_nodes.camera.images import decode_depth
from har_nodes.camera.topics import COLOR, DEPTH, DEPTH_INFO
from har_nodes.core.frames import RgbdFrame
from har_nodes.core.transforms import Transforms
from har_nodes.ros.runtime.camera_input import CameraInput
from har_nodes.ros.runtime.node import HarNode, Output
from har_nodes.ros.topics.base import Channel, new

TOPICS = {DEPTH: "depth/image", DEPTH_INFO: "depth/camera_info", COLOR: "color/image"}

_FRAMES: Channel[Any] = Channel(
    TOPICS[DEPTH], Image, lambda frame, new: encode_image(frame, frame.depth, new), decode_depth
)


class RgbdOutput(Output):
    """Call it with a frame. An image that nobody listens to is not encoded."""

    def __init__(self, node: HarNode, prefix: str = "") -> None:
        super().__init__(node, _FRAMES, prefix + _FRAMES.topic)
        self._info = node.create_publisher(CameraInfo, prefix + TOPICS[DEPTH_INFO], 10)
        self._color = node.create_publisher(Image, prefix + TOPICS[COLOR], 10)

    @property
    def heard_here(self) -> bool:
        """Whether a node in this process listens, and so takes its time from the sender's."""
        return bool(self._local)

    def __call__(self, frame: RgbdFrame) -> None:
        # Depth goes last, so that whoever gets it has the rest already.
        if self._info.get_subscription_count():
            self._info.publish(encode_info(frame, new))
        if frame.color is not None and self._color.get_subscription_count():
            self._color.publish(encode_image(frame, frame.color, new))
        super().__call__(frame)


def rgbd_assembler(node: HarNode, color: bool, prefix: str = "") -> Assembler:
    """What joins the topics of an `RgbdOutput` into frames again."""
    roles = [role for role in TOPICS if color or role != COLOR]
    topics = {role: node.resolve_topic_name(prefix + TOPICS[role]) for role in roles}
    return Assembler(topics, Transforms())


def listen_rgbd(
    node: HarNode,
    callback: Callable[[RgbdFrame], object],
    optional: bool = False,
    color: bool = True,
    newest: bool = True,
    wanted: Callable[[], bool] | None = None,
) -> None:
    """As `node.listen`, for RGB-D frames.

    Between processes, colour is fetched only with `color`; and without `newest` no frame is
    skipped, which suits a callback that only stores them.
    """

    def subscribe(handle: Callable[[Any], object]) -> None:
        CameraInput(node, rgbd_assembler(node, color), handle, newest, wanted=wanted)

    node.listen_with(_FRAMES.topic, callback, subscribe, optional)
