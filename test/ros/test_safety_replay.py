"""Recordings through the real nodes, into stand-in robots."""

import pytest

pytest.importorskip("rclpy")

from har_nodes.ros.topics.base import ACTIVITIES
from rgbd_har.msg import SafetyState
from support.robots import ALL_ADAPTERS, Robots
from support.safety import CAMERA, Feed, write_robot

NODES = ["skeleton_preprocessor", "dsd_featurizer", "activity_classifier"]


@pytest.mark.cell
def test_a_real_fall_latches_the_robots_even_after_the_recording_loops(ros, data, tmp_path):
    # The longest, since some clips end less than a second after the fall.
    recording = max(data.glob("tst_fall/fall_front*"), key=lambda path: path.stat().st_size)
    behind = {"frame": CAMERA, "at": [0, 0, -4], "radius": 0.5}
    robot = write_robot(tmp_path, volume=[behind], adapters=ALL_ADAPTERS)
    robots, states = Robots(ros.node), ros.collect(SafetyState, "safety/state")
    quick = {"resume_delay": 0.1, "ramp_time": 0.1, "timeout": 1.0}
    ros.start("safety_supervisor", robot_file=robot, replay=True, **quick)
    empty_room = Feed(ros)
    empty_room.people = {}
    ros.wait(robots.running)
    empty_room.timer.cancel()
    for node in NODES:
        ros.start(node)
    ros.start("replay", recording=recording, loop=True, lock_step=True, rate=2.0, wait_for=NODES)

    ros.wait(lambda: states[-1].latched and robots.stopped())
    assert "fell" in states[-1].reason
    labels = ros.collect(ACTIVITIES.message_type, ACTIVITIES.topic)
    ros.wait(lambda: sum(each.danger != each.DANGER for m in labels for each in m.activities) > 15)
    assert states[-1].latched
    assert robots.stopped()
