import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import SetBool
from visualization_msgs.msg import Marker, MarkerArray

from har_nodes.camera.assembler import encode_image, encode_info
from har_nodes.camera.images import decode_color
from har_nodes.core.files import read_yaml, resource
from har_nodes.core.frames import Activity, ActivityFrame, Danger
from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS, new
from har_nodes.ros.topics.safety import SAFETY
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, film
from support.safety import CAMERA, Feed, write_robot


def test_it_draws_on_the_topics_of_the_rviz_config_and_only_while_watched(ros):
    displays = read_yaml(resource("config/rgbd_har.rviz"))["Visualization Manager"]["Displays"]
    marker_topic, overlay_topic = (display["Topic"]["Value"] for display in displays)
    shot = next(film(scripts.demo(), Sensor(320, 240, color=False)))
    stamp, frame_id = shot.frame.stamp, shot.frame.frame_id
    frames = {
        RAW_SKELETONS: shot.truth.skeletons,
        ACTIVITIES: ActivityFrame(stamp, frame_id, (Activity(2, "fall", 1.0, Danger.DANGER, 0),)),
        SAFETY: SafetyFrame(stamp, frame_id, State.SLOW, 0.5, 1.5, "track 1 is near", 1.0, 2.0),
    }
    messages = {channel.topic: channel.encode(frame, new) for channel, frame in frames.items()}
    publishers = {
        topic: ros.publisher(type(message), topic, subscribers=0)
        for topic, message in messages.items()
    }
    info = ros.publisher(CameraInfo, "depth/camera_info", subscribers=0)
    depth = ros.publisher(Image, "depth/image", subscribers=0)

    def send():
        info.publish(encode_info(shot.frame, new))
        depth.publish(encode_image(shot.frame, shot.frame.depth, new))
        for topic, message in messages.items():
            publishers[topic].publish(message)

    node = ros.start("visualizer", robot_file=resource("config/robots/demo.yaml"))
    ros.wait(lambda: ros.status("visualizer")["level"] >= 0)
    assert not any(each.get_subscription_count() for each in (depth, *publishers.values()))

    drawn = ros.collect(MarkerArray, marker_topic)
    timer = ros.node.create_timer(0.05, send)

    def texts():
        return {each.text: each for each in drawn[-1].markers if each.text} if drawn else {}

    ros.wait(lambda: texts().keys() == {"1", "2 fall", "SLOW 50%: track 1 is near"})
    assert texts()["2 fall"].color.r > 0.9 > 0.3 > texts()["2 fall"].color.g
    clear, *markers = drawn[-1].markers
    assert clear.action == Marker.DELETEALL
    assert {each.ns for each in markers} == {"skeletons", "labels", "robot", "distances", "safety"}
    assert len({(each.ns, each.id) for each in markers}) == len(markers)
    assert {each.header.frame_id for each in markers} == {frame_id}
    assert not depth.get_subscription_count()

    overlays = ros.collect(Image, overlay_topic)
    ros.wait(lambda: overlays and overlays[-1].width == 320)
    blue, _, red = decode_color(overlays[-1])[shot.ids == 2].astype(int).T
    assert (red > blue + 100).mean() > 0.1

    timer.cancel()  # nobody is left standing where they were last seen
    ros.wait(lambda: not texts())
    assert node.interrupt() == 0


def test_a_zone_is_drawn_while_it_is_switched_on(ros, tmp_path):
    shape = {"frame": CAMERA, "at": [0, 0, 6], "radius": 0.5}
    zones = [shape | {"name": "bin"}, shape | {"name": "loading", "enabled": False}]
    robot, drawn = write_robot(tmp_path, zones=zones), ros.collect(MarkerArray, "markers")
    Feed(ros)
    ros.start("safety_supervisor", robot_file=robot)
    ros.start("visualizer", robot_file=robot)

    def names():
        return {m.text for each in drawn[-1:] for m in each.markers if m.ns == "zones" and m.text}

    ros.wait(lambda: names() == {"bin"})
    assert ros.call(SetBool, "safety/zones/loading", SetBool.Request(data=True)).success
    ros.wait(lambda: names() == {"bin", "loading"})
