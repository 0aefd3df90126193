from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.joints import Joint
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import MOVER, Sensor, film
from har_nodes.simulation.room import Capsule, Room, Viewpoint, cabinet, moved
from har_nodes.simulation.scene import Scene

PERFECT = Sensor(320, 240, rate=2, noise=0, holes=0, flying=0)


def cloud(frame):
    rows, columns = np.indices(frame.depth.shape)
    return frame.camera.unproject(columns, rows, frame.depth / 1000)


def test_a_tilted_and_moving_camera_sees_the_floor_where_it_is():
    scene = Scene([], 1.5, lambda time: Viewpoint((time, 0), 2.4, 35 + 10 * time, 20 * time))
    shots = list(film(scene, PERFECT))
    assert len(shots) == 3
    for shot in shots:
        floor = shot.truth.viewpoint.floor
        assert np.abs(cloud(shot.frame)[160:] @ floor[:3] + floor[3]).max() < 0.002


@pytest.mark.parametrize("end", [(3.0, 0.0, 1.0), (3.2, 0.8, 1.6), (4.0, 0.0, 0.9)])
def test_a_capsule_is_drawn_on_its_surface(end):
    start = np.array([3.0, 0.0, 1.0])
    room = Room(movers=(lambda time: (Capsule(tuple(start), end, 0.2),),))
    shot = next(film(Scene([], 1, room=room), PERFECT))
    axis = shot.truth.viewpoint.to_camera(np.linspace(start, end, 200))
    points = cloud(shot.frame)[shot.ids == MOVER]
    assert len(points) > 900
    distances = np.linalg.norm(points[:, None] - axis, axis=2).min(axis=1)
    assert distances == pytest.approx(0.2, abs=0.003)


def test_masks_hold_the_true_joints_and_the_nearer_person_hides_the_farther():
    people = [Actor(7, (3, 0)).wait(1), Actor(300, (4.5, 0.35)).wait(1)]
    shot = next(film(Scene(people), PERFECT))
    joints = shot.truth.skeletons.positions[0, : Joint.HIP_LEFT]
    columns, rows = shot.frame.camera.project(joints).round().astype(int).T
    assert (shot.ids[rows, columns] == 7).all()
    assert shot.frame.depth[rows, columns] / 1000 == pytest.approx(joints[:, 2] - 0.08, abs=0.08)
    alone = next(film(Scene(people[1:]), PERFECT))
    assert 0 < (shot.ids == 300).sum() < (alone.ids == 300).sum()


def test_moved_furniture_uncovers_a_person():
    room = Room(movers=(moved(cabinet, (2.5, 0), (2.5, 2), during=(0, 1)),))
    shots = list(film(Scene([Actor(1, (4, 0)).wait(1.2)], room=room), PERFECT))
    assert not (shots[0].ids == 1).any()
    assert (shots[-1].ids == 1).sum() > 1500


def test_the_sensor_has_holes_flying_pixels_noise_and_a_dark():
    scene = Scene([Actor(1, (3, 0)).wait(1)])
    true = next(film(scene, PERFECT)).frame.depth / 1000
    frame = next(film(scene, replace(Sensor(320, 240), brightness=0))).frame
    errors = np.where(frame.depth > 0, np.abs(frame.depth / 1000 - true), np.nan)
    assert 0.005 < np.isnan(errors).mean() < 0.03
    assert 20 < (errors > 0.5).sum() < 1000
    assert np.nanmedian(errors[true > 6]) > 3 * np.nanmedian(errors[true < 3]) > 0
    assert frame.color.max() < 10
