from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from har_nodes.core.errors import InputError
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND
from har_nodes.core.robot import read_robot
from har_nodes.core.transforms import MissingTransform, Transforms, from_rpy, move

TRIPLES = st.tuples(*[st.floats(-3, 3)] * 3)


def link(parent, child, at=(0, 0, 0), angles=(0, 0, 0), second=0, sign=1):
    turn = sign * Rotation.from_euler("xyz", angles).as_quat()
    return Fields(
        header=Fields(frame_id=parent, stamp=Fields(sec=0, nanosec=round(second * SECOND))),
        child_frame_id=child,
        transform=Fields(
            translation=Fields(**dict(zip("xyz", at, strict=True))),
            rotation=Fields(**dict(zip("xyzw", turn, strict=True))),
        ),
    )


@given(TRIPLES, TRIPLES, TRIPLES, TRIPLES, TRIPLES)
def test_a_lookup_across_the_tree_agrees_with_scipy(at, angles, other_at, other_angles, point):
    transforms = Transforms()
    transforms.add(link("map", "/world", second=99))  # out of date, but not on the way
    transforms.add(link("world", "a", at, angles), static=True)
    transforms.fix("world", "b", from_rpy(other_at, other_angles))
    in_world = Rotation.from_euler("xyz", angles).apply(point) + at
    wanted = Rotation.from_euler("xyz", other_angles).inv().apply(in_world - other_at)
    assert move(transforms.lookup("b", "a", 0), np.array(point)) == pytest.approx(wanted, abs=1e-9)
    assert transforms.root("a") == "map"


def test_a_moving_frame_is_interpolated_expires_and_survives_a_loop():
    transforms = Transforms()
    transforms.add(link("odom", "base", second=10))
    transforms.add(link("odom", "base", (1, 0, 0), (0, 0, 0.2), second=10.2, sign=-1))
    middle = transforms.lookup("odom", "base", round(10.1 * SECOND))
    assert middle == pytest.approx(from_rpy((0.5, 0, 0), (0, 0, 0.1)))
    with pytest.raises(MissingTransform, match="out of date"):
        transforms.lookup("odom", "base", round(10.5 * SECOND))
    transforms.add(link("odom", "base", (7, 0, 0), second=1))
    assert transforms.lookup("odom", "base", SECOND)[0, 3] == 7


def test_a_bad_pose_or_a_loop_of_frames_gives_no_transform():
    transforms = Transforms()
    transforms.add(link("a", "b"))
    with pytest.raises(InputError, match="not a valid pose"):
        transforms.add(link("a", "b", (np.nan, 0, 0)))
    with pytest.raises(MissingTransform, match="no transform"):
        transforms.lookup("a", "b", 0)
    transforms.add(link("a", "b"))
    transforms.add(link("b", "a"))
    with pytest.raises(MissingTransform, match="loop"):
        transforms.lookup("a", "b", 0)


def test_distances_from_a_fixed_camera(tmp_path):
    (tmp_path / "robot.yaml").write_text("""
        volume:
          - {frame: world, at: [3, 0, 1], radius: 0.5}
          - {frame: world, at: [3, 4, 1], size: [1, 2, 1], rpy_degrees: [0, 0, 90]}
        cameras: [{camera: optical, frame: world, at: [0, 0, 1]}]
    """)
    robot = read_robot(tmp_path / "robot.yaml")
    volume = robot.place(robot.transforms(), "optical", 0)
    points = np.array([(0, 0, 1), (0, 0, 3.2), (-4, 0, 1), (-4, -0.8, 1.6)])
    assert volume.distance(points) == pytest.approx([1.5, 0, 1, 0.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("top_sped: 1", "did you mean 'top_speed'"),
        ("volumes: []", "did you mean 'volume'"),
        ("top_speed: .nan", "top_speed must be from"),
        ("stopping_time: -1", "stopping_time must be from"),
        ("volume: {frame: a}", "volume must be a list"),
        ("volume: [{radius: 1}]", "volume 1: frame is missing"),
        ("volume: [{frame: a}]", "give a radius"),
        ("volume: [{frame: a, size: [800, 600, 600]}]", "size must be 3 numbers"),
        ("keep_out: [{frame: a, radius: 1, at: [1, 2]}]", "keep_out 1: at must be 3 numbers"),
        ("cameras: [{frame: a}]", "camera is missing"),
        ("adapters: [plc]", "adapters must be"),
    ],
)
def test_a_mistake_in_a_robot_file_is_named(tmp_path, text, cause):
    (tmp_path / "robot.yaml").write_text(text)
    with pytest.raises(InputError, match=f"robot.yaml: .*{cause}"):
        read_robot(tmp_path / "robot.yaml")


@pytest.mark.parametrize("name", ["arm", "mobile_base", "demo"])
def test_the_examples_are_complete(name):
    assert not read_robot(resource(f"config/robots/{name}.yaml")).unset
