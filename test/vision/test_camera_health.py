"""A camera that cannot see says so, and recovers; the background is saved and relearned."""

from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Camera, RgbdFrame
from har_nodes.core.shapes import Volume
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.room import Viewpoint
from har_nodes.simulation.scene import Scene
from support.silhouettes import carry_on, frames, tracker

ROOM = scripts.crowd(1).room


@pytest.fixture(scope="module")
def images():
    return frames(Scene([Actor(1, (3.5, 0.5)).wait(3)], room=ROOM))


def covered(frame, share, value):
    depth = frame.depth.copy()
    depth[:, : int(share * depth.shape[1])] = value
    return replace(frame, depth=depth)


FAULTS = {
    "all zero": lambda frame: covered(frame, 1, 0),
    "blind": lambda frame: covered(frame, 0.6, 0),
    "right in front": lambda frame: covered(frame, 1, 450),
    "camera matrix": lambda frame: replace(frame, camera=Camera(320, 240, 0, 0, 0, 0)),
    "not 320 x 240": lambda frame: replace(frame, depth=frame.depth[:100]),
}


@pytest.mark.parametrize("motion", ["fixed", "moving"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_frame_is_named_and_the_next_good_one_is_used(images, fault, motion):
    track = tracker(camera_motion=motion)
    track(images[0])
    with pytest.raises(InputError, match=fault):
        track(FAULTS[fault](images[1]))
    assert [each.track for each in track(images[2]).silhouettes if each.confidence > 0.5] == [1]


@pytest.mark.parametrize(("share", "value"), [(0.35, 0), (0.9, 900)])
def test_a_covered_camera_never_becomes_an_empty_room(images, share, value):
    track = tracker()
    track(images[0])
    for frame in carry_on([covered(each, share, value) for each in images], images[0], 120, 2):
        with pytest.raises(InputError, match="blind"):
            track(frame)
    assert len(track(replace(images[1], stamp=frame.stamp + 1)).tracks) == 1


def test_a_camera_that_starts_blind_reports_no_empty_room(images):
    track = tracker()
    for frame in images[:5]:
        with pytest.raises(InputError, match="blind"):
            track(covered(frame, 0.92, 0))
    assert [len(track(frame).tracks) for frame in images[5:]] == [1] * 10


@pytest.mark.parametrize("buffers", [1, 2, 4, 12])
@pytest.mark.parametrize("filtered", [False, True])
def test_old_images_under_new_stamps_are_frozen_from_the_first_repeat(images, buffers, filtered):
    if filtered:
        images = [replace(f, depth=cv2.medianBlur(cv2.medianBlur(f.depth, 5), 5)) for f in images]
    track = tracker()
    for frame in images[:buffers]:
        track(frame)
    for index in range(2 * buffers):
        with pytest.raises(InputError, match="frozen"):
            track(replace(images[index % buffers], stamp=images[buffers].stamp + index))
    assert track(images[buffers + 1]).tracks == (1,)


def test_a_rendering_with_no_noise_may_repeat_itself():
    clean = frames(scripts.crowd(3, 0.4), noise=0, holes=0, flying=0)
    track = tracker()
    for index in range(6):
        assert track(replace(clean[index % 2], stamp=index * SECOND // 5)).tracks


def test_a_new_resolution_is_named_once(images):
    half = Camera(160, 120, 131.25, 131.25, 79.5, 59.5)
    small = [replace(each, camera=half, depth=each.depth[::2, ::2]) for each in images]
    track = tracker()
    track(images[0])
    with pytest.raises(InputError, match="from 320 x 240 to 160 x 120"):
        track(small[1])
    assert len(track(small[2]).tracks) == 1


@pytest.mark.parametrize("turn", [{"tilt": 12}, {"tilt": 7}, {"tilt": 35}, {"facing": 10}])
def test_a_knocked_camera_is_silent_and_then_finds_the_fallen_person_again(turn):
    def view(time):
        return Viewpoint(**turn) if time >= 3 else Viewpoint()

    track, results = tracker(), []
    for frame in frames(Scene([Actor(1, (4, 0)).wait(0.2).fall("left").until(7)], 0, view, ROOM)):
        try:
            results.append(track(frame))
        except InputError as error:
            results.append(str(error))
    assert all("knocked" in each for each in results[15:24])
    assert [len(each.tracks) for each in results[26:]] == [1] * 9
    assert results[-1].silhouettes[0].confidence > 0.5
    assert results[-1].floor == pytest.approx(view(7).floor, abs=0.03)
    assert track.knocks == 1


def test_a_saved_background_finds_someone_whom_shape_alone_would_miss(tmp_path):
    images = frames(Scene([Actor(1, (3.5, 0), enters=1).pick_up()], room=ROOM))
    track = tracker()
    heights = [(each.silhouettes or [None])[0] for each in map(track, images)]
    bent = images[min(range(5, len(images)), key=lambda index: heights[index].height)]
    track.save_background(tmp_path / "room")
    loaded = tracker()
    loaded.load_background(tmp_path / "room")
    assert loaded(bent).tracks == (1,)
    assert loaded(images[0]).tracks == ()


def test_relearning_keeps_people_unless_the_room_is_said_to_be_empty(images):
    track = tracker()
    track(images[0])
    track.relearn()
    assert track(images[1]).tracks == (1,)
    track.relearn(empty=True)
    assert track(images[2]).tracks == ()


def test_a_damaged_background_is_refused(images, tmp_path):
    track, path = tracker(), tmp_path / "room.npz"
    track(images[0])
    track.save_background(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"room\.npz: not a saved background"):
        track.load_background(path)
    assert track(images[1]).tracks == (1,)


@given(st.integers(0, 2**31), st.sampled_from(["fixed", "moving"]), st.integers(8, 200))
def test_any_images_give_well_formed_silhouettes_or_an_input_error(seed, motion, width):
    random, track = np.random.default_rng(seed), tracker(camera_motion=motion)
    camera = Camera(width, 90, *random.uniform(20, 300, 2).tolist(), width / 2, 45)
    room = np.full((90, width), random.choice([0, 3000, 65535]), np.uint16)
    for _ in range(4):
        depth = room.copy()
        for top, left, rows, columns in random.integers(0, (90, width, 90, 40), (3, 4)):
            depth[top : top + rows, left : left + columns] = random.integers(6000)
        try:
            found = track(RgbdFrame(int(random.integers(2 * SECOND)), "", camera, depth))
        except InputError:
            continue
        assert len(set(found.tracks)) == len(found.tracks)
        for person in found.silhouettes:
            assert person.mask.shape == person.box[:1:-1]
            assert np.isfinite(person.points).all()
            assert (person.points[:, 2] > 0).all()


def test_beside_a_robot_a_knocked_camera_stays_silent_until_it_is_relearned():
    robot = Volume(np.eye(4)[None], np.zeros((1, 3)), np.array([0.1]))
    scene = Scene([Actor(1, (4, 0)).until(6)], 0, lambda t: Viewpoint(tilt=10 + 25 * (t > 2)), ROOM)
    track, images = tracker(), frames(scene)
    for frame in images[:-2]:
        with suppress(InputError):
            track(frame, robot)
    with pytest.raises(InputError, match="distances to the robot are wrong"):
        track(images[-2], robot)
    track.relearn()
    assert track(images[-1], robot).stamp == images[-1].stamp
