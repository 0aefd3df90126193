"""People and things, to a camera on a mobile base."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy_moving import Score
from benchmarks.hall_scenes import HALL, PLACES, THINGS, box, drive, posed, shots
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint, moved
from har_nodes.simulation.scene import Scene
from support.silhouettes import tracker

END_WALL = replace(HALL, high=(5, 5, 3))
CORRIDOR = Room((-2, -0.75, 0), (14, 0.95, 3))
ADULT = Physique()


def filmed(scene, rate=2.5):
    return film(scene, Sensor(160, 120, rate, color=False))


def follow(scene, rate=5):
    track = tracker(camera_motion="moving")
    return [
        track(each.frame, pose=each.truth.viewpoint.optical_pose) for each in filmed(scene, rate)
    ]


@pytest.mark.parametrize(
    ("posture", "at", "facing", "body", "room", "height"),
    [
        ("standing", (4.8, 0), 180, ADULT, HALL, 0.3),
        ("squatting", (4.8, 0), 90, ADULT, HALL, 1.0),
        ("supine", (4.8, 0), 90, ADULT, HALL, 1.0),
        ("prone", (4.8, 0), 0, ADULT, HALL, 1.0),
        ("prone", (4.8, -0.8), 90, ADULT, HALL, 0.3),
        ("prone", (4.8, -0.8), 90, ADULT, HALL, 1.3),
        ("sitting", (4.8, 0), 180, Physique(height=0.8), HALL, 1.0),
        ("standing", (4.85, 0), 180, ADULT, END_WALL, 1.0),
        ("prone", (4.75, -0.8), 90, ADULT, END_WALL, 1.0),
        ("sitting", (4.0, 0), 180, ADULT, END_WALL, 1.0),
        ("standing", (4.8, 0.8), -90, ADULT, CORRIDOR, 1.0),
        ("prone", (4.8, -0.6), 90, Physique(height=1.6), CORRIDOR, 1.0),
    ],
)
def test_someone_who_keeps_still_is_reported_from_four_metres(
    posture, at, facing, body, room, height
):
    scene = drive([posed(posture, at, facing, body)], room, height, 10 * (height == 1))
    score = Score.of(filmed(replace(scene, seconds=4.5)))
    assert score.due >= 3
    assert (score.missed, score.false) == (0, 0)


def test_five_people_shoulder_to_shoulder_are_no_wall():
    row = [Actor(n + 3, (4.8, 0.45 * n)).until(6) for n in range(-2, 3)]
    score = Score.of(filmed(replace(drive(row, HALL), seconds=4)))
    assert score.due > 25
    assert score.missed == 0


@pytest.mark.parametrize("at", [(0.8, 0), (0.45, 0.3)])
def test_someone_right_before_the_lens_is_reported(at):
    scene = Scene([Actor(1, at, body=ADULT).wait(0.6)], 0, Viewpoint(height=1), HALL)
    assert all(each.tracks for each in follow(scene))


def test_a_box_stays_a_thing_when_the_base_has_driven_up_to_it():
    def creeping(time):
        return Viewpoint((min(0.5 * time, 1.0), 0), height=0.4)

    room = replace(HALL, furniture=(box((1.65, 0.3), (0.4, 0.4, 0.6)),))
    assert not any(each.tracks for each in follow(Scene([], 3, creeping, room)))


@pytest.mark.parametrize("place", PLACES)
def test_random_people_are_reported(place):
    score = Score.of(shots(place, seed=501))
    assert score.due
    assert score.missed == 0


@pytest.mark.parametrize(("things", "seed"), list(zip(THINGS, (502, 501, 501), strict=True)))
def test_an_aisle_of_things_gives_no_track(things, seed):
    assert Score.of(shots(things, seed)).false == 0


def test_a_box_is_reported_while_it_moves():
    crate = moved(lambda at: (box(at, (0.6, 0.6, 1.2)),), (4, 1), (4, -1), (1, 3))
    found = follow(drive([], replace(HALL, high=(7, 5, 3), movers=(crate,))))
    assert not any(each.tracks for each in found[:5] + found[19:])
    assert all(each.tracks for each in found[8:15])


def test_an_id_survives_a_quick_turn_of_the_base():
    def turning(time):
        return Viewpoint(height=1, facing=float(np.interp(time, (0.6, 0.8), (12, -12))))

    pair = [Actor(1, (4, -0.8)).until(1.6), Actor(2, (4, 0.8)).until(1.6)]
    found = follow(Scene(pair, 1.6, turning, HALL))
    from_the_left = {
        tuple(person.track for person in sorted(each.silhouettes, key=lambda p: p.box[0]))
        for each in found
    }
    assert [len(ids) for ids in from_the_left] == [2]


def in_the_lab(data, name):
    track = tracker(camera_motion="moving")
    frames = read_rgbd(data / f"scenes/{name}.mcap", BagTopics(color_topic="none"))
    return [track(frame, pose=np.eye(4)) for frame in frames]


def test_six_people_and_no_furniture_in_a_real_lab(data):
    """The network was trained on the last five frames, and on none of the people."""
    found = in_the_lab(data, "lab_queue")
    assert not any(each.tracks for each in found[:3] + found[7:26])  # between, a head is in view
    frames = Counter(track for each in found for track in each.tracks)
    assert sum(count > 20 for count in frames.values()) == 6


def test_someone_seated_behind_a_real_desk_is_reported(data):
    for each in in_the_lab(data, "lab_walker"):
        boxes = [person.box for person in each.silhouettes]
        assert any(x < 365 < x + width and y < 165 < y + height for x, y, width, height in boxes)
