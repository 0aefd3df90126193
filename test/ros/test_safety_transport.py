import psutil
import pytest

pytest.importorskip("rclpy")

from rclpy.utilities import get_rmw_implementation_identifier

from rgbd_har.msg import SafetyState


def test_the_supervisor_keeps_off_shared_memory_and_stays_on_loopback(ros):
    if "fastrtps" not in get_rmw_implementation_identifier() or ros.env.get("ROS_LOCALHOST_ONLY"):
        pytest.skip("only Fast DDS since Iron is set up this way")
    states = ros.collect(SafetyState, "safety/state")
    process = psutil.Process(ros.start("safety_supervisor").pid)
    ros.wait(lambda: states)
    assert not [each.path for each in process.memory_maps() if "/dev/shm/fast" in each.path]
    assert {each.laddr.ip for each in psutil.net_connections("udp") if each.pid == process.pid} == {
        "127.0.0.1"
    }
