"""RGB-D frames from the bridge to other nodes."""

import signal
import sys

import pytest

pytest.importorskip("rclpy")

from support.cameras import DRIVERS, Live

LISTENER = """
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.topics.rgbd import listen_rgbd
from support.cameras import alignment

class Listener(HarNode):
    NAME = "listener"

    def __init__(self, **options):
        super().__init__(**options)
        listen_rgbd(self, self.show)

    def show(self, frame):
        aligned = frame.color is not None and alignment(frame.depth, frame.color) > 0.95
        print(frame.stamp, frame.camera.width, aligned, flush=True)

spin(Listener)
"""


def test_frames_arrive_whole_and_the_last_is_not_held_back_for_its_colour(ros, pytestconfig):
    ros.env["PYTHONPATH"] += f":{pytestconfig.rootpath / 'test'}"
    ros.start("kinect_bridge", camera="orbbec")
    listener = ros.run(sys.executable, "-c", LISTENER, "--ros-args", "-r", "__ns:=/har")
    camera = Live(ros, DRIVERS["orbbec"])
    ros.wait(lambda: " 212 True" in listener.output)
    camera.timer.cancel()
    camera.alter = lambda topic, message: None if "color" in topic else message
    camera.tick()
    ros.wait(lambda: f"{camera.stamps[-1]} 212 " in listener.output)


def test_in_one_process_the_bridge_skips_to_the_newest_image_after_a_stall(ros):
    run = ros.run("har", "run", "--camera", "orbbec", "--no-pose", "--no-supervisor")
    camera = Live(ros, DRIVERS["orbbec"])
    ros.wait(lambda: int(ros.status("kinect_bridge").get("frames", 0)))
    run.send_signal(signal.SIGSTOP)
    before, sent = int(ros.status("kinect_bridge")["dropped"]), len(camera.stamps)
    ros.wait(lambda: len(camera.stamps) > sent + 6)
    run.send_signal(signal.SIGCONT)
    ros.wait(lambda: int(ros.status("kinect_bridge")["dropped"]) > before)
