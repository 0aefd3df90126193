"""Slips in a set-up, or in a tracker, that must not leave the robot running."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Danger
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import State
from har_nodes.core.shapes import Shape
from support.safety import CAMERA, EPOCH, FAR, ROBOT, WALL, Bench, body, depth_inputs, write_robot


@pytest.mark.parametrize("at", [[0, 0, 1000], [1500, 0, 0]])
def test_a_camera_placed_in_millimetres_is_refused(tmp_path, at):
    path = write_robot(tmp_path, cameras=[{"camera": "eye", "frame": "base", "at": at}])
    with pytest.raises(InputError, match="not millimetres"):
        read_robot(path)


def test_someone_behind_the_camera_stops_the_robot():
    state = Bench().see({1: body(-FAR)})
    assert state.state == State.STOP
    assert "behind the camera" in state.reason


@pytest.mark.parametrize("recovery", ["stands", "leaves"])
def test_a_fallen_person_under_a_new_id_still_blocks_the_reset(recovery):
    bench = Bench()
    assert bench.see({1: body(FAR)}, {1: Danger.DANGER}).latched
    for track in (2, 3):
        bench.see({}, seconds=0.7)
        bench.see({track: body(FAR)}, {track: Danger.CAUTION})
        accepted, reason = bench.reset()
        assert not accepted
        assert f"track {track} is where someone was in danger" in reason
    if recovery == "stands":
        bench.see({3: body(FAR)})
    else:
        bench.see({3: body(FAR + 1.5)}, {3: Danger.CAUTION})
    assert bench.reset()[0]


def test_a_danger_survives_a_new_track_id_and_latches():
    bench = Bench()
    bench.see({1: body(FAR)}, {1: Danger.DANGER}, seconds=0.2)
    assert bench.see({2: body(FAR)}, {2: Danger.CAUTION}).latched


def test_a_danger_latches_although_its_labels_stop_and_come_back_unknown():
    bench = Bench()
    bench.see({1: body(FAR)}, {1: Danger.DANGER}, seconds=0.2)
    for _ in range(30):
        bench.step({"skeletons/raw": bench.inputs({1: body(FAR)})["skeletons/raw"]})
    assert bench.see({1: body(FAR)}, {1: Danger.CAUTION}).latched
    assert "has not been seen to get up" in bench.reset()[1]


def test_two_cameras_with_one_frame_id_are_a_stop_and_are_refused_in_the_file(tmp_path):
    bench = Bench(sources=("/a/skeletons/raw", "/b/skeletons/raw"))
    for _ in range(50):
        heard = bench.inputs({}, camera="/a/") | bench.inputs({}, camera="/b/")
        state = bench.step({topic: heard[topic] for topic in bench.supervisor.sources})
    assert state.state == State.STOP and "is also that of /a/" in state.reason
    with pytest.raises(InputError, match="two cameras have the frame id 'eye'"):
        read_robot(write_robot(tmp_path, cameras=[{"camera": "eye", "frame": "base"}] * 2))


def test_a_radius_in_centimetres_is_refused(tmp_path):
    with pytest.raises(InputError, match="volume 1: radius is 22: no robot is that big"):
        read_robot(write_robot(tmp_path, volume=[{"frame": "base", "radius": 22}]))


def test_a_stale_robot_pose_widens_the_distance_by_what_it_can_have_moved():
    bench = Bench(replace(ROBOT, volume=(Shape(**WALL | {"frame": "base"}),)))
    zero = SimpleNamespace(x=0, y=0, z=0, w=1)
    stamp = SimpleNamespace(sec=EPOCH // SECOND, nanosec=0)
    bench.transforms.add(
        SimpleNamespace(
            header=SimpleNamespace(frame_id=CAMERA, stamp=stamp),
            child_frame_id="base",
            transform=SimpleNamespace(translation=zero, rotation=zero),
        )
    )
    assert bench.see({1: body(FAR)}, seconds=0.2).separation == pytest.approx(FAR - 0.2)
    assert "out of date" in bench.see({1: body(FAR)}, seconds=0.1).reason


def test_a_camera_with_no_floor_and_no_transform_is_a_fault():
    bench = Bench(sources=("silhouettes",), camera_motion="moving")
    for _ in range(50):
        heard = depth_inputs(bench.clock + SECOND // 20)
        state = bench.step(heard | {"silhouettes": replace(heard["silhouettes"], floor=None)})
    assert state.state == State.STOP and "falls would go unseen" in state.reason
