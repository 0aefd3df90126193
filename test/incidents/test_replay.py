"""`har supervise --incidents`, the replay of an incident, and `har retrain`."""

import shutil
from dataclasses import replace
from itertools import islice

import pytest
import yaml

from har_nodes.camera.topics import DEPTH, DEPTH_INFO
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND, SkeletonFrame
from har_nodes.core.transforms import from_rpy
from har_nodes.incidents.replay import supervise
from har_nodes.incidents.store import IncidentStore, room_file
from har_nodes.messages.frames import encode_skeletons
from har_nodes.recordings.bags import write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd, write_rgbd
from har_nodes.recordings.robot_bags import add_transforms
from har_nodes.recordings.skeleton_files import FILE_FRAME_ID, SKELETON_TOPIC, write_skeletons
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, bed
from har_nodes.simulation.scene import FRAME_ID, Scene
from support.safety import ball_urdf, write_robot
from support.silhouettes import remeasured

ROBOT = resource("config/robots/demo.yaml")
SENSOR = Sensor(width=160, height=120, rate=10)


def latch_time(observations):
    return next((each.time for each in observations if each.safety.latched), None)


def test_an_incident_replays_its_stop_with_its_own_files(har, tmp_path):
    write_skeletons(take := tmp_path / "take.csv", scripts.take("fall").skeletons())
    (robot := tmp_path / "arm.yaml").write_bytes(ROBOT.read_bytes())
    command = "supervise", take, "--robot-file", robot, "--incidents", tmp_path / "kept"
    har(*command)
    assert "already" in har(*command, fails=True).stderr
    robot.unlink()
    [incident] = IncidentStore(tmp_path / "kept").incidents()
    har("supervise", incident.recording, "--csv", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (incident.folder / "decisions.csv").read_text()


@pytest.mark.parametrize("urdf", ["arm.urdf", "/robot_description"])
def test_an_incident_replays_without_the_robots_urdf(tmp_path, urdf):
    pytest.importorskip("yourdfpy")
    text = ball_urdf(FILE_FRAME_ID)
    (tmp_path / "arm.urdf").write_text(text)
    with write_bag(tmp_path / "cell.mcap") as bag:
        bag.write("/robot_description", 0, bag.new("std_msgs/msg/String", data=text))
        for frame in scripts.take("fall").skeletons():
            bag.write(SKELETON_TOPIC, frame.stamp, encode_skeletons(frame, bag.new))
    robot = write_robot(tmp_path, urdf=urdf)
    incident, first = incident_in(tmp_path / "cell.mcap", robot, before=20.0)
    (tmp_path / "arm.urdf").unlink()
    again = list(supervise(incident.folder))
    assert first[-1].safety.latched and first[-1].safety.separation < 2
    assert [each.safety.reason for each in again] == [each.safety.reason for each in first]
    assert again[-1].safety.separation == first[-1].safety.separation


def incident_in(bag, robot, **settings):
    brief = {"/**/incident_recorder": {"ros__parameters": settings}}
    (file := bag.with_name("parameters.yaml")).write_text(yaml.safe_dump(brief))
    store = IncidentStore(bag.with_name("kept"))
    first = list(
        supervise(bag, store.folder, robot_file=robot, params_file=file, empty_at=0.6, pose=False)
    )
    return store.incidents()[0], first


def test_someone_who_is_there_as_the_clip_begins_is_not_taken_for_furniture(tmp_path):
    actor = Actor(1, (4.6, 2.6), -90, enters=1.0).walk((4.6, 1.1)).turn(180).lie_down().wait(1.5)
    shots = film(Scene([actor], room=Room(furniture=bed((4.6, 1.1)))), SENSOR)
    frames = [replace(each.frame, color=None) for each in shots]
    write_rgbd(tmp_path / "cell.mcap", frames[:-6] + frames[-1:])  # the gap is a fault
    incident, _ = incident_in(tmp_path / "cell.mcap", ROBOT, before=1.0)

    def seen():
        frames = [each.silhouettes for each in supervise(incident.folder) if each.silhouettes]
        return [bool(each.tracks) for each in frames[:5]]

    assert all(seen())
    (incident.folder / room_file("")).unlink()
    assert not any(seen())


@pytest.mark.parametrize("color", [False, True])
def test_an_incident_replays_with_its_colour_if_that_was_kept(tmp_path, color):
    camera = {"camera": FRAME_ID, "preset": "generic", "frame": "world", "at": [0, 0, 1.5]}
    arm = [{"frame": "world", "at": [-2, 0, 0.7], "radius": 0.3}]
    robot = write_robot(tmp_path, volume=arm, cameras=[camera | {"rpy_degrees": [0, 10, 0]}])
    frames = [each.frame for each in film(Scene([], seconds=4), SENSOR)]
    write_rgbd(tmp_path / "cell.mcap", frames[:-8] + frames[-1:])  # the gap is a fault
    incident, _ = incident_in(tmp_path / "cell.mcap", robot, before=1.0, color=color)
    again = [each.rgbd for each in supervise(incident.folder) if each.rgbd]
    assert {each.color is not None for each in again} == {color}


def test_two_cameras_and_a_moving_arm_replay_with_their_skeletons_and_transforms(tmp_path):
    cameras = [
        {"name": name, "camera": f"{name}_optical", "depth_topic": f"/{name}/depth/image_raw"}
        | {"frame": "world", "at": [0, y, 1.5], "rpy_degrees": [0, 10, 0]}
        for name, y in (("left", 0.0), ("right", -0.2))
    ]
    arm = [{"frame": "tool", "radius": 0.3}]
    robot = write_robot(tmp_path, volume=arm, cameras=cameras, fixed_frame="world")
    with write_bag(tmp_path / "cell.mcap") as bag:
        [shot] = islice(film(Scene([], seconds=1), SENSOR), 1)
        for tick in range(45):
            frame = replace(
                remeasured(shot.frame, tick), stamp=(tick + 10) * SECOND // 10, color=None
            )
            add_transforms(bag, frame.stamp, [("world", "tool", from_rpy((-2, tick / 100, 0.7)))])
            for name in ("left", "right") if tick < 35 else ("left",):  # one camera is lost
                own = replace(frame, frame_id=f"{name}_optical")
                add_rgbd(
                    bag,
                    own,
                    {DEPTH: f"/{name}/depth/image_raw", DEPTH_INFO: f"/{name}/depth/camera_info"},
                )
                nobody = encode_skeletons(
                    SkeletonFrame.of(own.stamp, (), [], own.frame_id), bag.new
                )
                bag.write(f"/har/{name}/skeletons/raw", own.stamp, nobody)
    incident, first = incident_in(tmp_path / "cell.mcap", robot, before=2.8)
    again = list(supervise(incident.folder))
    assert {each.camera for each in again if each.skeletons} == {"left", "right"}
    assert any(each.safety.speed_scale == 1 for each in again)
    assert again[-1].safety.reason == first[-1].safety.reason and "right" in incident.reason


def test_a_real_false_alarm_is_corrected_unless_that_costs_a_true_one(har, data, tmp_path):
    sofa, fall = data / "msr_daily/a16_s01_t1.csv.gz", data / "tst_fall/fall_back_s01_t1.csv.gz"
    store, model = IncidentStore(tmp_path / "kept"), tmp_path / "corrected.npz"
    for recording, mark in ((sofa, False), (fall, True)):
        list(supervise(recording, store.folder))
        [incident] = (each for each in store.incidents() if each.mark is None)
        store.mark(incident.name, mark)
    told = har("retrain", store.folder, "-o", model).stdout
    assert "corrected" in told and "kept" in told
    assert latch_time(supervise(sofa, model=model)) is None
    assert latch_time(supervise(fall, model=model)) is not None

    # The same movement, marked both ways: learning the one must miss the other.
    [false] = (each for each in store.incidents() if each.mark is False)
    shutil.copytree(false.folder, store.folder / "twin")
    store.mark("twin", True)
    refusal = har("retrain", store.folder, "-o", tmp_path / "bad.npz", fails=True)
    assert "misses twin" in refusal.stderr and not (tmp_path / "bad.npz").exists()
