from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Activity, ActivityFrame, Danger, SkeletonFrame
from har_nodes.core.joints import Joint
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Placement
from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import from_rpy
from har_nodes.drawing.overlay import paint
from har_nodes.drawing.sketch import GREY, RED, VIOLET, describe
from har_nodes.drawing.video import open_video
from har_nodes.drawing.volumes import footprint, wireframe
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, film

SHOT = next(film(scripts.demo(), Sensor(320, 240)))
RED_BGR = list(bytes.fromhex(RED[1:])[::-1])


def falling(label="fall"):
    return ActivityFrame(0, "", (Activity(2, label, 0.9, Danger.DANGER, 0),))


def test_a_person_is_coloured_by_danger_and_missing_joints_are_left_out():
    skeletons = SHOT.truth.skeletons
    skeletons.positions[1, Joint.ELBOW_LEFT] = np.nan
    marks = describe(Observation(0, skeletons=skeletons, activities=falling())).marks
    assert {(mark.track, mark.color) for mark in marks} == {(1, GREY), (2, RED)}
    assert [len(mark.points) for mark in marks if mark.kind == "lines"] == [19, 17]
    assert [mark.text for mark in marks if mark.text] == ["1", "2 fall"]


def test_the_overlay_lies_on_the_person_and_leaves_the_frame_alone():
    before = SHOT.frame.color.copy()
    image = paint(Observation(0, SHOT.frame, skeletons=SHOT.truth.skeletons, activities=falling()))
    joints = SHOT.frame.camera.project(SHOT.truth.joints[1]).round().astype(int)
    assert np.median(image[joints[:, 1], joints[:, 0]], axis=0) == pytest.approx(RED_BGR, abs=25)
    assert np.array_equal(SHOT.frame.color, before)


def test_a_zone_is_drawn_as_far_as_it_is_in_view_and_named_only_where_it_is():
    def violet(at, size):
        nothing = Volume.of((), None, "", 0)
        zone = Volume(from_rpy(at)[None], np.array([size]), np.zeros(1))
        placement = Placement(nothing, nothing, {"walkway": zone}, np.array([0, -1, 0, 1.0]))
        image = paint(Observation(0, placement=placement)).astype(int)
        return np.abs(image - list(bytes.fromhex(VIOLET[1:])[::-1])).sum(axis=2) < 200

    # A line along the floor that begins behind the camera, with its middle below the image.
    assert violet((0, 1, 1), (0, 0, 6))[340:, 315:325].any(axis=1).all()
    assert violet((0, 0, 3), (0.1, 0, 0)).sum() > 500  # mostly the plate that holds its name
    assert not violet((9, 0, 3), (0.1, 0, 0)).any()


def test_in_the_dark_the_overlay_shows_depth():
    image = paint(Observation(0, replace(SHOT.frame, color=0 * SHOT.frame.color)))
    assert np.median(image[SHOT.ids == 2]) > np.median(image[60:100, 200:]) + 20


@given(arrays(np.float32, (20, 3), elements=st.floats(width=32)), st.text(), st.booleans())
def test_any_joints_and_text_can_be_painted(joints, text, with_image):
    safety = SafetyFrame(0, "", State.STOP, 0.0, np.nan, text)
    rgbd = SHOT.frame if with_image else None
    image = paint(
        Observation(0, rgbd, None, SkeletonFrame.of(0, (2,), joints), falling(text), safety)
    )
    assert image[-1, 0].tolist() == RED_BGR


@given(st.floats(-3, 3), st.floats(0, 1), st.floats(0.05, 1), st.floats(0, 3))
def test_outlines_are_at_the_distance_that_the_supervisor_measures(yaw, side, radius, distance):
    pose = from_rpy((1, 2, 0), (0, 0, yaw))
    volume = Volume(pose[None], np.array([[side, 2 * side, 0.5]]), np.array([radius]))
    ring = footprint(volume, distance, np.array([0, 0, 1, 0.0]))
    assert volume.distance(ring) == pytest.approx(distance, abs=1e-6)
    assert volume.distance(wireframe(volume)).max() < 1e-6


@pytest.mark.parametrize("name", ["out.mp4", "out.avi"])
def test_a_video_keeps_real_time_through_gaps_jumps_and_new_sizes(tmp_path, name):
    seen = Observation(0, SHOT.frame, skeletons=SHOT.truth.skeletons, activities=falling())
    with open_video(tmp_path / name) as add:
        for time in (0, 0.2, 0.21, 1.0, 3600):
            add(replace(seen, stamp=round(time * SECOND)))
        add(Observation(0))
    capture = cv2.VideoCapture(str(tmp_path / name))
    assert capture.get(cv2.CAP_PROP_FRAME_COUNT) == 30 * (1 + 2) + 2
    assert cv2.absdiff(capture.read()[1], paint(seen)).mean() < 6


@pytest.mark.parametrize(("name", "cause"), [("a.gif", ".mp4 or .avi"), ("a.mp4", "no frames")])
def test_a_video_that_cannot_be_made_leaves_no_file(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), open_video(tmp_path / name):
        pass
    assert not list(tmp_path.iterdir())


def test_labels_do_not_cover_each_other():
    joints = SHOT.truth.joints[1]
    alone, together = (
        paint(
            Observation(
                0, skeletons=SkeletonFrame.of(0, ids, [joints] * len(ids)), activities=falling()
            )
        )
        for ids in ((2,), (2, 1))
    )
    column, row = np.argwhere((alone == RED_BGR).all(axis=2))[0][::-1]
    plate = np.s_[row + 3 : row + 17, column : column + 40]
    assert np.array_equal(alone[plate], together[plate])
