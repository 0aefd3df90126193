from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.frames import Camera, RgbdFrame
from har_nodes.core.joints import SKIN_JOINTS
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.recordings.skeleton_files import read_skeletons
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Box, Room
from har_nodes.simulation.scene import Scene
from har_nodes.vision import skin
from har_nodes.vision.skin_joints import EXTREMITY, GUESS, SKIN, SkinJoints

FACE, JEANS = (120, 150, 205), (120, 70, 40)


def find(frame, mask, finder=None):
    rows, columns = np.nonzero(mask)
    left, top = columns.min(), rows.min()
    crop = mask[top : rows.max() + 1, left : columns.max() + 1]
    return (finder or SkinJoints())(frame, 1, (left, top, *crop.shape[::-1]), crop)


def errors(joints, skeletons):
    return np.linalg.norm(joints - skeletons.positions[0, list(SKIN_JOINTS)], axis=1)


@cache
def waving(width=320):
    scene = Scene([Actor(1, at=(3.2, 0), facing=180).wave(3)])
    return next(film(scene, Sensor(width, width * 3 // 4, rate=5), start=1.5))


def test_the_stored_table_is_what_the_training_pixels_give(data):
    table = skin.fit_table(*skin.read_pixels(data / "skin_pixels.csv.gz"))
    assert np.abs(table.astype(int) - np.load(skin.TABLE)).max() <= 1


@pytest.mark.parametrize("brightness", [1, 0.3])
def test_the_general_model_knows_skin_at_any_brightness(brightness):
    colors = (np.array([FACE, JEANS, (60, 160, 60)]) * brightness).astype(np.uint8)
    face, *others = skin.general_model()[skin.color_bins(colors)]
    assert face > skin.SURE
    assert max(others) < skin.LIKELY


def test_a_face_in_blue_light_teaches_the_colour_of_the_hands():
    tinted = (180, 150, 130)
    colors = np.array([tinted] * 30 + [JEANS] * 600, np.uint8)
    assert skin.general_model()[skin.color_bins(colors)][0] < skin.LIKELY
    probability = skin.PersonalSkin()(colors, on_face=np.arange(630) < 20)
    assert probability[20:30].min() > skin.SURE
    assert probability[30:].max() < skin.LIKELY


def test_likely_skin_counts_only_beside_sure_skin():
    probability = np.array([[0.9, 0.3, 0.0, 0.3, 0.3]])
    assert skin.skin_mask(probability).tolist() == [[True, True, False, False, False]]


@pytest.mark.parametrize("width", [160, 640])
def test_all_five_joints_are_found_at_any_resolution(width):
    shot = waving(width)
    joints, confidence = find(shot.frame, shot.ids == 1)
    assert errors(joints, shot.truth.skeletons).max() < 0.15
    np.testing.assert_allclose(confidence, [SKIN, SKIN, SKIN, EXTREMITY, EXTREMITY])


@pytest.mark.parametrize("dark", [lambda color: None, np.zeros_like], ids=["no colour", "black"])
def test_the_dark_still_gives_joints_and_the_confidence_says_how(dark):
    shot = waving()
    joints, confidence = find(replace(shot.frame, color=dark(shot.frame.color)), shot.ids == 1)
    assert errors(joints, shot.truth.skeletons).max() < 0.15
    np.testing.assert_allclose(confidence, [EXTREMITY, GUESS, EXTREMITY, EXTREMITY, EXTREMITY])


@pytest.mark.parametrize("direction", ["left", "right"])
def test_the_head_stays_the_head_through_a_fall(direction):
    scene = Scene([Actor(1, at=(4, 0), facing=180).wait(0.3).fall(direction).wait(0.3)])
    finder = SkinJoints()
    for shot in film(scene, Sensor(320, 240, rate=5, color=False)):
        joints, _ = find(shot.frame, shot.ids == 1, finder)
    assert shot.truth.viewpoint.floor @ (*joints[0], 1) < 0.4
    assert errors(joints, shot.truth.skeletons)[0] < 0.2


def test_hidden_feet_are_marked_as_guesses():
    shot = waving()
    mask = shot.ids == 1
    mask[int(np.median(np.nonzero(mask)[0])) :] = False
    np.testing.assert_allclose(find(shot.frame, mask)[1][3:], GUESS)


@pytest.mark.parametrize(
    ("actor", "furniture"),
    [
        ({"facing": 90}, ()),
        ({"facing": 90, "body": Physique(shirt=Physique.skin)}, ()),
        (
            {"body": Physique(trousers=Physique.skin)},
            (Box((2.6, 0.35, 0.7), (0.1, 0.5, 1.4), JEANS),),
        ),
        ({"at": (3.2, 1.85)}, ()),
    ],
    ids=["side on", "bare chest", "behind a screen", "at the edge"],
)
def test_a_hidden_hand_is_never_as_sure_as_a_seen_one(actor, furniture):
    scene = Scene([Actor(1, **{"at": (3.2, 0)} | actor).wait(0.1)], room=Room(furniture=furniture))
    shot = next(film(scene, Sensor(320, 240)))
    assert np.count_nonzero(find(shot.frame, shot.ids == 1)[1][1:3] >= 0.75) <= 1


@given(st.integers(1, 60), st.integers(1, 60), st.floats(0, 1), st.integers(0, 999))
def test_any_mask_gives_finite_joints_or_says_that_it_has_no_depth(height, width, filled, seed):
    rng = np.random.default_rng(seed)
    depth = rng.integers(0, 9000, (height, width)).astype(np.uint16)
    color = rng.integers(0, 256, (height, width, 3)).astype(np.uint8)
    frame = RgbdFrame(0, "", Camera(width, height, 50, 50, 0, 0), depth, color)
    mask = rng.random(depth.shape) < filled
    joints, confidence = SkinJoints()(frame, 1, (0, 0, width, height), mask)
    assert (np.isfinite(joints).all(axis=1) == (confidence > 0)).all()
    assert confidence.any() == depth[mask].any()


def test_a_real_wave_is_followed(data):
    truth = list(read_skeletons(data / "utd_mhad/a03_s02_t1.csv.gz"))[::2]
    finder = SkinJoints()
    found = [
        errors(find(frame, frame.depth > 0, finder)[0], skeletons)
        for frame, skeletons in zip(
            read_rgbd(data / "utd_rgbd/a03_s02_t1.mcap"), truth, strict=False
        )
    ]
    assert (np.median(found, axis=0) < [0.06, 0.12, 0.15, 0.15, 0.15]).all()
