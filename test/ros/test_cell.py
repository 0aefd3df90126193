"""A cell of two cameras, through real nodes."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from har_nodes.camera.assembler import encode_image, encode_info
from har_nodes.core.joints import Joint
from har_nodes.core.transforms import Transforms
from har_nodes.ros.launch.plan import Pipeline, live
from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS, message_type, new
from har_nodes.ros.topics.people import PEOPLE
from har_nodes.ros.topics.point_cloud import PEOPLE_CLOUD
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint
from har_nodes.simulation.scene import Scene
from rgbd_har.msg import PersonArray, SafetyState
from support.frames import read_rows
from support.merged import ARM, MOUNTS, SOURCES, at, camera_frames
from support.safety import write_robot
from support.silhouettes import remeasured

VIEWS = {"left": Viewpoint((0, 0), 2.2, 25), "right": Viewpoint((6.8, 0), 2.2, 25, 180)}
CELL = {
    "fixed_frame": "world",
    "volume": [{"frame": "world", "at": [3.4, -3.0, 0.7], "radius": 0.3}],
    "cameras": [
        {
            "name": name,
            "camera": f"{name}_optical",
            "depth_topic": f"/{name}/depth/image_raw",
            "frame": "world",
            "at": view.origin.tolist(),
            "rpy_degrees": [0, view.tilt, view.facing],
        }
        for name, view in VIEWS.items()
    ],
}
SENSOR = Sensor(160, 120, rate=10, color=False)


class Drivers:
    """Publishes the depth of each camera that is `on`, with or without a visitor."""

    def __init__(self, node):
        self.on, self.visited = set(VIEWS), False
        self._node, self._ticks, self._cameras = node, count(), {}
        for name, view in VIEWS.items():
            scene = Scene([Actor(1, (3.4, 1.0), enters=0.05).wait(1)], 0.2, view, Room())
            self._cameras[name] = (
                [replace(shot.frame, frame_id=f"{name}_optical") for shot in film(scene, SENSOR)],
                node.create_publisher(Image, f"/{name}/depth/image_raw", 5),
                node.create_publisher(CameraInfo, f"/{name}/depth/camera_info", 5),
            )
        node.create_timer(1 / SENSOR.rate, self._tick)

    def _tick(self):
        stamp, tick = self._node.get_clock().now().nanoseconds, next(self._ticks)
        for name in self.on:
            frames, images, infos = self._cameras[name]
            frame = replace(remeasured(frames[self.visited], tick), stamp=stamp)
            infos.publish(encode_info(frame, new))
            images.publish(encode_image(frame, frame.depth, new))


@pytest.mark.cell
def test_one_file_runs_a_live_cell_of_two_cameras(ros, tmp_path):
    patient = {"timeout": 2.0, "max_age": 5.0, "human_speed": 0.5, "resume_delay": 0.1}
    parameters = tmp_path / "parameters.yaml"
    parameters.write_text(yaml.safe_dump({"/**/safety_supervisor": {"ros__parameters": patient}}))
    robot = write_robot(tmp_path, **CELL)
    run = ros.run("har", "run", "--robot-file", robot, "--params-file", parameters, "--visualizer")
    drivers, states = Drivers(ros.node), ros.collect(SafetyState, "safety/state")
    people, overlays = ros.collect(PersonArray, "people"), ros.collect(Image, "right/overlay", 1)
    ros.wait(lambda: states and states[-1].cause == SafetyState.CAUSE_NOT_CONFIRMED)
    ros.wait(lambda: ros.call(Trigger, "safety/confirm_empty").success)
    ros.wait(lambda: states[-1].state == SafetyState.RUN and overlays)

    drivers.visited = True
    ros.wait(lambda: people and [p.cameras for p in people[-1].people] == [["left", "right"]])
    place = people[-1].people[0].position
    assert people[-1].header.frame_id == "world"
    assert (place.x, place.y) == pytest.approx((3.4, 1.0), abs=0.1)

    drivers.on = {"left"}
    ros.wait(lambda: states[-1].cause == SafetyState.CAUSE_FAULT and "right" in states[-1].reason)
    assert "Traceback" not in run.output


def test_a_replay_of_two_cameras_decides_as_har_supervise_does(har, tmp_path):
    robot, bag = write_robot(tmp_path, **CELL), tmp_path / "cell.mcap"
    small = "--no-color", "--width", 160, "--rate", 5, "--seconds", 6
    har("simulate", bag, "--robot-file", robot, "--scene", "calibration", *small)
    given = "--robot-file", robot, "--empty-at", 0
    har("supervise", bag, *given, "--csv", tmp_path / "a.csv", "--people", tmp_path / "people.csv")
    har("run", "--replay", bag, *given, "--rate", 0, "--decisions", tmp_path / "b.csv")
    assert read_rows(tmp_path / "b.csv") == read_rows(tmp_path / "a.csv")

    people = read_rows(tmp_path / "people.csv")
    assert list(people[0]) == ["time", "person", "x", "y", "z", "label", "danger"]
    assert {row["person"] for row in people} == {"1"}
    assert len({row["time"] for row in people}) == len(people) > 5


def test_zones_are_switched_and_people_reach_ros4hri_and_nav2(ros, tmp_path):
    pytest.importorskip("hri_msgs")
    cameras = [
        {"camera": m.camera, "frame": "world", "at": m.at, "rpy_degrees": m.rpy_degrees}
        for m in MOUNTS.values()
    ]
    robot = write_robot(
        tmp_path,
        volume=[{"frame": "world", "at": [-9, 0, 0.7], "radius": 0.3}],
        cameras=cameras,
        zones=[{"name": "door", "frame": "world", "at": [5, 1, 1], "radius": 0.5}],
        rules=[{"name": "shut", "zone": "door"}, {"name": "hello", "then": "alert"}],
    )
    patient = {"timeout": 2.0, "max_age": 5.0, "resume_delay": 0.1}
    ros.start("safety_supervisor", robot_file=robot, sources=SOURCES, ros4hri=True, **patient)
    channels = dict(zip(SOURCES, [RAW_SKELETONS, ACTIVITIES] * 2, strict=True))
    senders = {t: ros.node.create_publisher(c.message_type, t, 10) for t, c in channels.items()}

    def send():
        stamp = ros.node.get_clock().now().nanoseconds
        for name in MOUNTS:
            for topic, frame in camera_frames(ARM.transforms(), name, stamp, {3: at(5, 1)}).items():
                senders[topic].publish(channels[topic].encode(frame, new))

    ros.node.create_timer(0.1, send)
    states, people = ros.collect(SafetyState, "safety/state"), ros.collect(PersonArray, "people")
    clouds = ros.collect(PointCloud2, "people/points", qos_profile_sensor_data)
    tracked = ros.collect(message_type("hri_msgs/msg/IdsList"), "/humans/bodies/tracked")
    tf = ros.collect(TFMessage, "/tf")
    ros.wait(lambda: states and people and clouds and tracked and tf)
    ros.wait(lambda: states[-1].cause == SafetyState.CAUSE_RULE)
    assert states[-1].alerts == ["rule 'hello': person 1 is in the cell"]
    (person,) = PEOPLE.decode(people[-1]).people
    assert (person.label, person.zones) == ("stand", ("door",))
    assert person.joints == pytest.approx(at(5, 1), abs=1e-3)

    assert [(each.name, each.datatype) for each in clouds[-1].fields] == [(n, 7) for n in "xyz"]
    points = PEOPLE_CLOUD.decode(clouds[-1]).points
    assert np.abs(points[:, :2] - (5, 1)).max() < 0.5
    assert np.count_nonzero((points[:, 2] > 0.05) & (points[:, 2] < 0.5)) > 20

    assert tracked[-1].ids == ["har1"]
    frames = Transforms()
    for each in tf[-1].transforms:
        frames.add(each, static=True)
    assert frames.lookup("world", "body_har1", 0)[:3, :3] == pytest.approx(np.eye(3), abs=0.1)
    wrist = frames.lookup("world", "l_wrist_har1", 0)[:3, 3]
    assert wrist == pytest.approx(at(5, 1)[Joint.WRIST_LEFT], abs=1e-3)

    assert ros.call(SetBool, "safety/zones/door", SetBool.Request(data=False)).success
    ros.wait(lambda: states[-1].state == SafetyState.RUN)


@pytest.mark.parametrize(
    ("cameras", "pose", "choice", "left_out"),
    [(2, True, "auto", 0), (3, True, "auto", 3), (3, False, "auto", 0), (3, True, "always", 0)],
)
def test_a_large_cell_has_skin_joints_only_for_a_purpose(tmp_path, cameras, pose, choice, left_out):
    mounts = [
        CELL["cameras"][0]
        | {"name": n, "camera": n, "depth_topic": f"/{n}/depth", "color_topic": f"/{n}/color"}
        for n in "abc"[:cameras]
    ]
    robot, parameters = write_robot(tmp_path, **CELL | {"cameras": mounts}), tmp_path / "p.yaml"
    parameters.write_text(f"/**/silhouette_tracker: {{ros__parameters: {{skin_joints: {choice}}}}}")
    nodes = live(Pipeline(robot_file=str(robot), params_file=str(parameters), pose=pose))
    assert [node.parameters.get("skin_joints") for node in nodes].count("never") == left_out
