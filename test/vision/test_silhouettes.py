"""What a room needs of the tracker, in the simulator."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.accuracy_tracking import Score, driving
from har_nodes.core.shapes import Volume
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint, cabinet, chair, moved, robot_arm
from har_nodes.simulation.scene import Scene
from support.silhouettes import carry_on, follow, frames, overlap, shots, tracker

both_cameras = pytest.mark.parametrize("motion", ["fixed", "moving"])


def test_a_silhouette_describes_its_person():
    shot = next(film(Scene([Actor(1, (3.5, 0.3)).wait(1)]), Sensor(color=False)))
    (person,) = tracker()(shot.frame).silhouettes
    assert overlap(person, shot.ids == 1) > 0.88
    assert person.confidence > 0.5
    assert person.height == pytest.approx(shot.truth.actors[0].body.height, abs=0.06)
    assert np.linalg.norm(person.centroid - shot.truth.joints[0, 0]) < 0.3
    assert 400 < len(person.points) <= 1024
    u, v = shot.frame.camera.project(person.points).round().astype(int).T
    assert np.mean(shot.ids[v, u] == 1) > 0.95
    # With y down, a positive signed area is clockwise on the screen.
    assert cv2.contourArea(person.contour, oriented=True) > 0
    steps = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])
    walked = person.contour[0] + np.cumsum(steps[person.chain_code], axis=0)
    assert np.array_equal(walked, np.roll(person.contour, -1, axis=0))


@pytest.mark.parametrize(("height", "tilt"), [(0.4, 0), (1.0, -3), (1.5, 10), (2.5, 30), (3, 55)])
def test_the_floor_is_found(height, tilt):
    view = Viewpoint(height=height, tilt=tilt)
    (found,) = follow(replace(scripts.crowd(2, 0.1), viewpoint=view))
    assert found.floor == pytest.approx(view.floor, abs=0.03)


def test_a_wall_is_no_floor():
    (found,) = follow(Scene([], 0.1, Viewpoint((5.5, 0), tilt=0)))
    assert found.floor is None


@pytest.mark.parametrize(("motion", "view"), [("fixed", Viewpoint()), ("moving", driving)])
def test_a_crowd_keeps_its_ids(motion, view):
    scene = replace(scripts.crowd(4, 10), viewpoint=view, room=Room())
    score = Score().add(shots(scene, 10), tracker(camera_motion=motion))
    assert score.crossings > 8
    assert score.swaps == 0
    assert np.mean(score.overlaps) > 0.85
    assert score.ghosts < 0.05 * score.frames


def test_the_demo_has_two_people_and_nothing_else():
    scene = scripts.demo()
    found = follow(replace(scene, room=replace(scene.room, movers=())))
    assert {each.tracks for each in found[3:]} == {(1, 2)}


@both_cameras
@pytest.mark.parametrize("way", ["forward", "backward", "left"])
def test_someone_who_falls_stays_a_person(motion, way):
    found = follow(Scene([Actor(1, (4, 0)).wait(1).fall(way).wait(1)]), 10, camera_motion=motion)
    assert {each.tracks for each in found} == {(1,)}
    (person,) = found[-1].silhouettes
    assert person.height < 0.55
    assert person.confidence > 0.5


@pytest.mark.parametrize("lying", [False, True])
def test_ten_still_minutes_absorb_nobody(lying):
    actor = Actor(1, (4, 0), enters=1).wait(1)
    images = frames(Scene([(actor.fall("left") if lying else actor).wait(3)]))
    track = tracker()
    before = [track(frame) for frame in images][-1].silhouettes[0]
    for frame in carry_on(images[-5:], images[-1], 600, rate=1):
        (person,) = track(frame).silhouettes
    assert person.track == before.track
    assert person.mask.sum() > 0.9 * before.mask.sum()


def test_someone_lying_there_from_the_start_is_reported_in_doubt():
    images = frames(Scene([Actor(1, (4, 0)).fall("left").wait(3)]))[-5:]
    track = tracker()
    for frame in carry_on(images, images[0], 60, rate=2):
        (person,) = track(frame).silhouettes
    assert person.confidence < 0.5


@pytest.mark.parametrize("to", [(6.3, 0), (3, 1.4)])
def test_someone_there_from_the_start_leaves_no_ghost(to):
    scene = Scene(
        [Actor(1, (3, 0)).wait(1).walk(to).wait(1)], room=Room(furniture=cabinet((5, -0.9)))
    )
    track = tracker()
    for shot in shots(scene):
        (person,) = track(shot.frame).silhouettes
        assert person.track == 1
        assert overlap(person, shot.ids == 1) > 0.6


def test_a_moved_chair_is_doubted_and_then_forgotten():
    images = frames(Scene([], 4, room=Room(movers=(moved(chair, (3, 1), (3, -1), (1, 3)),))))
    track = tracker()
    found = [track(frame) for frame in [*images, *carry_on(images[-4:], images[-1], 40, rate=2)]]
    assert found[20].silhouettes
    assert all(person.confidence < 0.5 for each in found for person in each.silhouettes)
    assert not found[-1].silhouettes


@pytest.mark.parametrize("out", [-1.5, 1.5])
def test_an_id_survives_two_seconds_of_hiding(out):
    actor = Actor(1, (4.5, 1.5), -90).wait(0.5).walk((4.5, 0)).wait(1.2).walk((4.5, out))
    found = follow(Scene([actor], room=Room(furniture=cabinet((3.5, 0)))))
    assert sum(not each.tracks for each in found) >= 9
    assert {each.tracks for each in found} == {(1,), ()}
    assert found[-1].tracks == (1,)


@both_cameras
def test_people_shoulder_to_shoulder_stay_two(motion):
    pair = [
        Actor(n, (3.5, side), 180).wait(0.5).walk((3.5, 0.22 * side)).turn(180).until(4)
        for n, side in ((1, 1), (2, -1))
    ]
    assert {each.tracks for each in follow(Scene(pair), camera_motion=motion)} == {(1, 2)}


def test_a_helper_does_not_swallow_someone_on_the_floor():
    fallen = Actor(1, (4, 0)).wait(0.5).fall("left").until(9)
    helper = Actor(2, (3.2, 1.6)).until(4).walk((3.5, -0.6)).turn(0).pick_up().until(9)
    found = follow(Scene([fallen, helper], 9))
    assert {each.tracks for each in found} == {(1, 2)}


@both_cameras
def test_the_robot_is_cut_out(motion):
    room = Room(movers=(robot_arm((3, 0), reach=0.8, period=3),))
    scene = Scene([Actor(1, (4.2, 1.2)).until(3)], room=room)
    pose = np.eye(4)
    pose[:3, 3] = Viewpoint().to_camera((3, 0, 0.7))
    robot = Volume(pose[None], np.zeros((1, 3)), np.array([0.85]))
    aware, unaware = tracker(camera_motion=motion), tracker(camera_motion=motion)
    images = frames(scene)
    assert {aware(frame, robot).tracks for frame in images} == {(1,)}
    assert max(len(unaware(frame).tracks) for frame in images) > 1


@both_cameras
@pytest.mark.parametrize("act", ["wait", "fall"])
@pytest.mark.parametrize("room", [Room(high=(4.6, 3.5, 3)), Room(furniture=cabinet((4.8, 0)))])
def test_someone_against_a_wall_or_a_cabinet_is_kept(motion, room, act):
    actor = Actor(1, (3.4, 0), 0).wait(0.4).walk((4.4, 0)).turn(180)
    actor.fall("left") if act == "fall" else actor.wait(1)
    track = tracker(camera_motion=motion)
    for shot in shots(Scene([actor.wait(1)], room=room)):
        people = {each.track: each for each in track(shot.frame).silhouettes}
        assert overlap(people[1], shot.ids == 1) > 0.3


def test_someone_on_the_floor_is_not_absorbed_after_being_hidden():
    def screen(time):
        return cabinet((3, 0)) if 4 < time < 9 else ()

    scene = Scene(
        [Actor(1, (4, 0)).wait(0.5).fall("backward").until(14)], room=Room(movers=(screen,))
    )
    found = follow(scene, absorb_after=1)
    (person,) = found[-1].silhouettes
    assert person.height < 0.55


def test_a_camera_on_the_ceiling_keeps_someone_who_stops():
    actor = Actor(1, (0, 1.6), -90, enters=0.5).walk((0, 0)).wait(4)
    view = Viewpoint(height=4, tilt=89)
    found = follow(Scene([actor], 0, view, Room((-3, -3, 0), (3, 3, 5))), absorb_after=1)
    (person,) = found[-1].silhouettes
    assert person.height == pytest.approx(actor.body.height, abs=0.06)


def test_a_poor_sensor_does_no_harm():
    scene = Scene([Actor(1, (3.5, 1.2), -90, enters=1).walk((3.5, -1.2))])
    track = tracker()
    found = [track(frame) for frame in frames(scene, 10, noise=0.004, holes=0.05, flying=1.0)]
    assert {each.tracks for each in found[:10]} == {()}
    assert {each.tracks for each in found[10:]} == {(1,)}


def test_a_looping_bag_gives_new_ids():
    images, track = frames(scripts.crowd(1, 1)), tracker()
    assert [track(frame).tracks for frame in images * 2] == [(1,)] * 5 + [(2,)] * 5
