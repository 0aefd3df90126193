"""The rules for `fall` and `down`, and how they join the model's labels."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.accuracy_down import alarms, held, left, rolled
from benchmarks.floor_scenes import (
    SCRIPTS,
    THINGS,
    VIEW,
    acted,
    behind_a_bench,
    delivered,
    tracked,
)
from benchmarks.tst_silhouettes import silhouette, tst_silhouettes
from har_nodes.core.frames import (
    SECOND,
    Activity,
    ActivityFrame,
    Danger,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.recognition.fall_override import FallOverride
from har_nodes.recordings.skeleton_files import read_skeletons
from har_nodes.simulation.motions import FALLS, PICK_UP, SQUATTING
from har_nodes.simulation.room import Viewpoint

FLOOR = np.array([0, -1, 0, 1.0])
LEVELS = {"fall": Danger.DANGER, "unknown": Danger.CAUTION}
FALL = {0: 1.7, 1: 1.7, 1.8: 0.3, 4: 0.3}


def pole(heights, rate=10, length=1.7, base=0.0, top=100):
    """Frames of a pole that tips over so that its end is at `heights`, given by time."""
    frames = []
    for step in range(round(max(heights) * rate) + 1):
        height = np.interp(step / rate, list(heights), list(heights.values()))
        reach = max(length**2 - (height - base) ** 2, 0) ** 0.5
        points = np.linspace((0, 1 - base, 3), (reach, 1 - height, 3), 20)
        person = silhouette(1, points, FLOOR, top)
        frames.append(SilhouetteFrame(step * SECOND // rate, "camera", (person,), FLOOR))
    return frames


def fallen(frames):
    return [label == "fall" for label in alarms(frames)]


def renamed(frames, step):
    """`frames`, with a new track id from `step` on."""
    return frames[:step] + [
        replace(each, tracks=(99,) * len(each.tracks))
        if isinstance(each, SkeletonFrame)
        else replace(each, silhouettes=(replace(each.silhouettes[0], track=99),))
        for each in frames[step:]
    ]


def assert_ends_as(frames, expected):
    said = alarms(frames)
    if expected == "down":  # the end of a slump can be as quick as a fall
        assert said[-1] in ("down", "fall")
    else:
        assert said[-1] == expected and set(said) <= {None, expected}


def corrected(frames, model, lag=0, levels=LEVELS):
    """Each frame's activities, where `model` gives the label for a time in seconds."""
    rules, result = FallOverride(levels.get), []
    for index in range(len(frames) + lag):
        if index < len(frames):
            rules.observe(frames[index])
        if index >= lag:
            frame = frames[index - lag]
            label = model((frame.stamp - frames[0].stamp) / SECOND)
            level = Danger.DANGER if label.startswith("fall") else Danger.SAFE
            said = tuple(Activity(track, label, 0.9, level, 0) for track in frame.tracks)
            result += rules.complete(ActivityFrame(frame.stamp, "camera", said)).activities
    return result


@given(st.integers(5, 60))
def test_a_fall_lasts_until_the_person_is_up_at_any_rate(rate):
    said = fallen(pole({**FALL, 8: 0.3, 9: 0.9, 10: 0.9, 11: 1.7, 13: 1.7}, rate))
    assert not any(said[: rate + 1])
    assert all(said[round(2.4 * rate) : 11 * rate]) and not said[-1]


@pytest.mark.parametrize(
    "frames",
    [
        pole({0: 1.7, 1: 1.7, 5: 0.3, 7: 0.3}),
        pole({0: 0.3, 3: 0.3}),
        pole({0: 1.7, 1: 1.7, 1.5: 0.75, 4: 0.75}, base=0.5),
        pole({0: 1.7, 1: 1.7, 1.1: 0.3, 1.2: 1.7, 3: 1.7}),
        pole({0: 1.7, 1: 1.7, 1.2: 0.4, 3: 0.4}, length=0),
        pole(FALL, top=0),
        [replace(frame, floor=None) for frame in pole(FALL)],
    ],
    ids=["slowly", "already there", "onto a bed", "a glitch", "only a leg", "cut off", "no floor"],
)
def test_no_fall(frames):
    assert not any(fallen(frames))


def test_a_floor_that_is_found_anew_drops_nobody():
    frames, table = pole({0: 1.7, 3: 1.7}), FLOOR - (0, 0, 0, 0.9)
    person = silhouette(1, frames[0].silhouettes[0].points, table)
    frames[10:] = [replace(each, silhouettes=(person,), floor=table) for each in frames[10:]]
    assert not any(fallen(frames))


def test_a_fall_from_a_chair():
    assert fallen(pole({0: 1.1, 1: 1.1, 1.5: 0.35, 3: 0.35}))[-1]


@pytest.mark.parametrize("step", [15, 30])
def test_a_fall_outlives_a_change_of_track(step):
    assert fallen(renamed(pole(FALL), step))[-1]


def test_a_looping_bag_starts_upright():
    assert alarms(pole(FALL) * 2) == alarms(pole(FALL)) * 2


def test_down_begins_after_three_seconds_and_ends_once_they_are_up():
    said = alarms(pole({0: 0.3, 5: 0.3, 6: 0.9, 8: 0.9, 9: 1.7, 11: 1.7}))
    assert not any(said[:30]) and set(said[32:90]) == {"down"} and said[-1] is None


def test_someone_who_lies_and_is_then_lost_is_down():
    gone = [SilhouetteFrame(step * SECOND // 10, "camera", (), FLOOR) for step in range(11, 70)]
    said = alarms(pole({0: 0.3, 1: 0.3}) + gone)
    assert not any(said[:29]) and said[35] == "down" and said[-1] is None


@pytest.mark.parametrize("name", SCRIPTS)
def test_skeletons_of_any_size_with_and_without_a_floor(name):
    steep = Viewpoint(at=(2, 0), height=2.9, tilt=60)
    for facing, height, view in ((180, None, Viewpoint()), (90, 0.9, VIEW), (-90, 1.3, steep)):
        frames = list(acted(name, 1, facing, height, view).skeletons(10))
        assert_ends_as(frames, SCRIPTS[name][1])
        assert_ends_as([replace(each, floor=view.floor) for each in frames], SCRIPTS[name][1])


@pytest.mark.parametrize("roll", [35, 90, 180, 270])
def test_a_walk_shows_which_way_is_up(roll):
    for name in ("fall left", "slump in 8 s", "tie shoes", "lie on a bed"):
        frames = list(acted(name, 2, 135, walks=True).skeletons(10))
        assert_ends_as(rolled(frames, roll), SCRIPTS[name][1])


def test_someone_who_is_dragged_over_the_floor_stays_fallen():
    frames = list(acted("fall forward", facing=90).skeletons(10))
    away = np.float32(0.03) * VIEW.axes[:, 0]
    frames[-30:] = [
        replace(each, positions=each.positions - step * away)
        for step, each in enumerate(frames[-30:])
    ]
    assert fallen(held(frames))[-1]


@pytest.mark.parametrize("step", [23, 26, 29, 35, 50])
def test_a_skeleton_that_gets_a_new_id_as_it_falls_stays_fallen(step):
    for way in FALLS:
        assert fallen(renamed(list(acted(f"fall {way}").skeletons(10)), step))[-1], way


@pytest.mark.parametrize(
    "name",
    ["fall from a chair", "slump in 4 s", "found face down", "tie shoes", "all fours"],
)
@pytest.mark.parametrize("height", [1.2, 1.75])
def test_in_depth(name, height):
    assert_ends_as(tracked(acted(name, 1, 90, height)), SCRIPTS[name][1])


def test_someone_on_a_bed_is_not_down_in_depth():
    frames = tracked(acted("lie on a bed"))
    assert frames[-1].silhouettes[0].height < 1 and not any(alarms(frames))


@pytest.mark.parametrize("name", THINGS)
def test_a_thing_is_not_down(name):
    frames = tracked(delivered(name, 40))
    assert frames[-1].silhouettes and not any(alarms(frames))


@pytest.mark.parametrize(
    ("keys", "falls"),
    [
        (FALLS["forward"], True),
        (FALLS["backward"], True),
        (((0.5, SQUATTING),), False),
        (PICK_UP[:3], False),
    ],
    ids=["falls forward", "falls backward", "crouches", "stoops"],
)
def test_sinking_out_of_sight(keys, falls):
    frames = tracked(behind_a_bench(keys, 1.2))
    assert not frames[-1].silhouettes and any(fallen(frames)) == falls


def test_real_falls_raise_it_and_real_daily_activities_do_not(data):
    for name in ("fall_front", "fall_back", "fall_side", "sit_down", "pick_up", "walk"):
        path = data / f"tst_fall/{name}_s02_t1.csv.gz"
        for frames in (tst_silhouettes(path), held(list(read_skeletons(path)))):
            assert_ends_as(frames, "fall" if name.startswith("fall") else None)


def test_everyone_who_really_lies_down_is_found(data):
    paths = sorted(data.glob("hdm05/lie_down*"))
    assert len(paths) == 20
    for path in paths:
        assert alarms(held(list(read_skeletons(path))))[-1], path.name


@pytest.mark.parametrize(("name", "step"), [("msrc12", 40), ("hrc_cell", 60), ("uw_iom", 5)])
def test_people_at_work_are_never_down(data, name, step):
    paths = sorted(data.glob(f"{name}/*.csv.gz"))[::step]
    assert paths
    for path in paths:
        assert not any(alarms(left(list(read_skeletons(path))))), path.name


def test_someone_with_no_label_is_unknown_since_they_came():
    rules = FallOverride(LEVELS.get)
    for frame in pole({0: 1.7, 2: 1.7})[5:]:
        rules.observe(frame)
        last = rules.complete(ActivityFrame(frame.stamp, "camera", ()))
    assert last.activities == (Activity(1, "unknown", 0.0, Danger.CAUTION, SECOND // 2),)


def test_the_rule_overrides_the_model():
    labels = corrected(pole({**FALL, 5: 1.7, 7: 1.7}), lambda time: "walk")
    before, fall, after = dict.fromkeys(labels)
    assert (before.label, fall.label, after.label) == ("walk", "fall", "walk")
    assert fall.danger == Danger.DANGER and SECOND <= fall.onset < 1.5 * SECOND < after.onset


@pytest.mark.parametrize("lag", [1, 7, 100])
def test_the_result_is_the_same_however_far_the_labels_trail(lag):
    def model(time):
        return "fall" if 2.5 < time < 5 else "walk"

    for name in ("fall left", "slump in 4 s", "tie shoes"):
        frames = renamed(list(acted(name).skeletons()), 90)
        assert corrected(frames, model, lag) == corrected(frames, model)


def test_a_fall_that_only_the_model_saw_lasts_through_a_new_id():
    frames = renamed(pole({0: 1.7, 1: 1.7, 5: 0.3, 12: 0.3, 13: 1.7, 15: 1.7}), 70)
    labels = corrected(frames, lambda time: "fall_side" if 4.4 < time < 5.5 else "lie_down")
    assert {each.label for each in labels[45:125]} == {"fall_side"}
    assert labels[-1].label == "lie_down"


@pytest.mark.parametrize("name", ["tie shoes", "all fours", "kneel"])
def test_a_models_fall_is_withdrawn_within_a_second_from_someone_off_the_floor(name):
    frames = list(acted(name).skeletons(10))
    labels = corrected(frames, lambda time: "fall" if time > 2.6 else "stand")
    assert 0 < sum(each.danger == Danger.DANGER for each in labels) < 10
    assert labels[-1].label == "unknown"


def test_a_models_fall_stands_where_geometry_cannot_tell():
    frames = [replace(each, floor=None) for each in pole({0: 1.7, 3: 1.7})]
    assert {each.label for each in corrected(frames, lambda time: "fall")} == {"fall"}


def test_lying_on_the_floor_is_danger_even_where_a_fall_is_not():
    levels = LEVELS | {"fall": Danger.CAUTION}
    labels = corrected(pole({**FALL, 6: 0.3}), lambda time: "walk", levels=levels)
    assert (labels[30].danger, labels[-1].danger) == (Danger.CAUTION, Danger.DANGER)


def test_old_silhouettes_add_nobody():
    rules, late = FallOverride(LEVELS.get), ActivityFrame(9 * SECOND, "camera", ())
    for frame in pole(FALL):
        rules.observe(frame)
    assert rules.complete(late) == late
