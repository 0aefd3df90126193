"""Frames lost and delay from a driver, through `kinect_bridge`, to a listener: three processes."""

import sys
import time
from types import SimpleNamespace

import numpy as np

from benchmarks.graph import graph
from benchmarks.harness import table
from har_nodes.core.files import resource

RATE, FRAMES = 30, 240
PROFILE = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def measure() -> str:
    rows = [
        (label, *_run(best_effort, profile))
        for label, best_effort, profile in (
            ("reliable, as the drivers ship", False, False),
            ("reliable, with the profile", False, True),
            ("best effort", True, False),
            ("best effort, with the profile", True, True),
        )
    ]
    return table(("driver", f"depth lost of {FRAMES}", "colour lost", "median delay", "95%"), rows)


def _run(best_effort: bool, profile: bool) -> tuple[int, int, str, str]:
    from sensor_msgs.msg import Image

    from har_nodes.messages.frames import decode_time

    delays: dict[str, dict[int, int]] = {"depth/image": {}, "color/image": {}}
    with graph() as ros:
        for topic, heard in delays.items():

            def take(message: Image, heard: dict[int, int] = heard) -> None:
                stamp = decode_time(message.header.stamp)
                heard[stamp] = time.time_ns() - stamp

            ros.node.create_subscription(Image, topic, take, 30)
        ros.start("kinect_bridge")
        if profile:
            ros.env = ros.env | dict.fromkeys(PROFILE, str(resource("config/fastdds.xml")))
        driver = ros.run(sys.executable, "-m", __spec__.name, int(best_effort))
        ros.wait(lambda: driver.poll() is not None)
        sent = [int(line) for line in driver.output.splitlines() if line.isdigit()]
    if len(sent) != FRAMES:
        raise SystemExit("the stand-in driver failed")
    lost = (sum(stamp not in heard for stamp in sent) for heard in delays.values())
    arrived = [
        delays["depth/image"][stamp] / 1e6 for stamp in sent if stamp in delays["depth/image"]
    ]
    texts = [f"{ms:.1f} ms" for ms in np.percentile(arrived, (50, 95))] if arrived else ["", ""]
    return (*lost, *texts)


def _drive(best_effort: bool) -> None:
    """Publish 640 x 480 depth and rgb8 colour, and print the stamps that count."""
    import rclpy

    from har_nodes.messages.frames import encode_time
    from har_nodes.ros.topics.base import new
    from support.cameras import Driver, Live, lens

    rclpy.init()
    node, vga = rclpy.create_node("driver"), lens(640, 480, 525)
    driver = Driver(depth_lens=vga, color_lens=vga, best_effort=best_effort)
    camera, messages = Live(SimpleNamespace(node=node), driver, RATE), driver.capture(new, 0)

    def capture(new: object, stamp: int) -> list:
        for _, message in messages:
            message.header.stamp = encode_time(stamp, new)
        return messages

    camera.capture = capture
    while not node.count_subscribers(driver.color_topic):
        rclpy.spin_once(node)
    first = len(camera.stamps) + RATE  # a second for the others to match, and half to drain
    while len(camera.stamps) < first + FRAMES + RATE // 2:
        rclpy.spin_once(node)
    print(*camera.stamps[first : first + FRAMES], sep="\n")


if __name__ == "__main__":
    _drive(sys.argv[1] == "1")
