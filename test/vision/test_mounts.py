"""Cameras upside down, on their side and on the ceiling, with and without a right transform."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from har_nodes.core.shapes import Volume
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint, cabinet, robot_arm, table
from har_nodes.simulation.scene import Scene
from har_nodes.vision.silhouettes import SilhouetteTracker
from support.silhouettes import frames, overlap, pose_of, rolled, tracker, turned

HIGH, STEEP, CEILING = (
    Viewpoint(height=height, tilt=tilt) for height, tilt in ((2.2, 25), (3.5, 70), (4.5, 90))
)
HALL = Room((-3, -3, 0), (3, 3, 5))


@cache
def visit(view):
    """An empty room, then someone who walks to the middle of the view and falls."""
    x = (view.height - 0.8) / np.tan(np.radians(view.tilt))
    actor = Actor(1, (x, 1.5), -90, enters=0.5).walk((x, 0)).fall("forward").wait(0.6)
    return frames(Scene([actor], 0, view, Room((-3, -3, 0), (x + 2.5, 3, 5))))


def true_floor(view, quarters):
    return pytest.approx(rolled(quarters) @ view.floor, abs=0.03)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_all_outputs_are_in_the_cameras_own_frame_and_pixels(quarters):
    scene = Scene([Actor(1, (3.5, 0.4)).wave(2)], viewpoint=HIGH)
    shot = next(film(scene, Sensor(323, 243, 5), start=1))  # a size that is no multiple of a cell
    frame = turned(shot.frame, quarters)
    found, (level,) = SilhouetteTracker()(frame), SilhouetteTracker()(shot.frame).silhouettes
    (person,), truth = found.silhouettes, np.rot90(shot.ids == 1, quarters)
    assert found.floor == true_floor(HIGH, quarters)
    assert overlap(person, truth) > 0.8
    assert truth[person.contour[:, 1], person.contour[:, 0]].mean() > 0.9
    u, v = frame.camera.project(person.points).round().astype(int).T
    assert truth[v, u].mean() > 0.95
    back = rolled(quarters)[:3, :3]
    assert person.height == pytest.approx(level.height, abs=0.04)
    assert person.centroid @ back == pytest.approx(level.centroid, abs=0.05)
    assert person.joints @ back == pytest.approx(level.joints, abs=0.08)


@pytest.mark.parametrize(
    ("view", "quarters", "motion"),
    [
        (HIGH, 1, "fixed"),
        (HIGH, 2, "fixed"),
        (HIGH, 3, "moving"),
        (STEEP, 2, "fixed"),
        (CEILING, 0, "fixed"),
    ],
)
def test_with_no_transform_someone_who_walks_in_shows_the_floor(view, quarters, motion):
    track = tracker(camera_motion=motion)
    found = [track(turned(frame, quarters)) for frame in visit(view)]
    assert all(each.floor == true_floor(view, quarters) for each in found[9:])
    assert len({track for each in found for track in each.tracks}) == 1
    (standing,), (fallen,) = found[10].silhouettes, found[-1].silhouettes
    assert standing.height > 1.6 and fallen.height < 0.55
    assert fallen.confidence >= 0.4


def test_under_a_low_ceiling_someone_is_a_person_before_they_have_walked_far():
    actor = Actor(1, (0, 0.3), enters=0.5).wait(0.6)
    view, track = Viewpoint(height=3, tilt=90), tracker()
    found = [track(frame, None, pose_of(view)) for frame in frames(Scene([actor], 0, view, HALL))]
    assert [each.confidence for each in found[-1].silhouettes] == [0.4]


MISTAKES = {
    "none": lambda view: view,
    "wrong sign": lambda view: replace(view, tilt=-view.tilt),
    "radians": lambda view: replace(view, tilt=np.radians(view.tilt)),
}


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize(("view", "quarters"), [(HIGH, 0), (HIGH, 1), (HIGH, 2), (CEILING, 0)])
def test_the_floor_is_the_one_measured_whatever_the_transform_says(view, quarters, mistake):
    pose = pose_of(MISTAKES[mistake](view), quarters, origin_height=0.8)
    # A bare floor from straight above is a wall to a camera that is said to be level.
    needed = 10 if (view, mistake) == (CEILING, "radians") else 1
    track = tracker()
    found = [track(turned(frame, quarters), None, pose) for frame in visit(view)[:needed]]
    assert found[-1].floor == true_floor(view, quarters)


@pytest.mark.parametrize("facing", [0, 30, 50])
@pytest.mark.parametrize("posed", [False, True])
def test_a_wall_is_no_floor_even_with_furniture_and_someone_before_it(facing, posed):
    view = Viewpoint((5, 1.5), height=1.6, tilt=0, facing=facing)
    room = Room(furniture=(*cabinet((6.75, 2.5)), *table((6.6, 1.2))))
    (frame,) = frames(Scene([Actor(1, (6.3, 2)).wait(0.1)], 0, view, room))
    assert tracker()(frame, None, pose_of(view) if posed else None).floor is None


def test_the_robot_is_cut_out_of_a_turned_image():
    images = frames(Scene([], 2.5, HIGH, Room(movers=(robot_arm((3, 0), 0.8, period=3),))))
    centre = np.eye(4)
    centre[:3, 3] = HIGH.to_camera((3, 0, 0.7))
    robot = Volume((rolled(1) @ centre)[None], np.zeros((1, 3)), np.array([0.85]))
    aware, unaware, pose = tracker(), tracker(), pose_of(HIGH, 1)
    assert not any(aware(turned(frame, 1), robot, pose).tracks for frame in images)
    assert any(unaware(turned(frame, 1), None, pose).tracks for frame in images)


@pytest.mark.parametrize("knew_the_floor", [False, True])
def test_a_background_is_saved_as_the_camera_sees_it(tmp_path, knew_the_floor):
    images, pose = [turned(frame, 1) for frame in visit(HIGH)], pose_of(HIGH, 1)
    first, second = tracker(), tracker()
    first(images[0], None, pose if knew_the_floor else None)
    first.save_background(tmp_path / "room.npz")
    with np.load(tmp_path / "room.npz") as saved:
        assert saved["camera"][:2].tolist() == [240, 320]
        assert saved["depth"].shape == (160, 120)
    second.load_background(tmp_path / "room.npz")
    assert second(images[1], None, pose).tracks == ()
    assert second(images[-1], None, pose).silhouettes[0].height < 0.55
