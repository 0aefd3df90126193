import math
from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Danger, Silhouette
from har_nodes.core.robot import Motion, Robot
from har_nodes.core.safety_state import State
from har_nodes.core.shapes import Shape
from har_nodes.safety.free_space import FreeSpace
from har_nodes.safety.view import View
from support.safety import CAMERA, FAR, MIDWAY, NEAR, ROBOT, WALL, Bench, body, depth_inputs

FALL = {1: Danger.DANGER}


@pytest.fixture
def running():
    bench = Bench()
    assert bench.state.state == State.STOP
    assert bench.see({1: body(FAR)}).state == State.RUN
    return bench


@pytest.mark.parametrize(
    ("z", "options", "reach", "margin"),
    [
        (MIDWAY, {}, 0.2, 0),
        (1.8, {"age": 0.2}, 0.2, 0),
        (2.0, {"dangers": {1: Danger.CAUTION}}, 0.2, 0.5),
        (2.0, {"confidence": np.full((1, 20), 0.3)}, 0.85, 0),
    ],
)
def test_the_speed_makes_the_protective_distance_equal_the_separation(z, options, reach, margin):
    state = Bench().see({1: body(z)}, **options)
    speed, reaction, stopping = state.speed_scale * 1.0, 0.25 + options.get("age", 0), 0.25
    needed = 1.6 * (reaction + stopping) + speed * reaction + speed * stopping + reach + 0.1 + 0.02
    assert state.state == State.SLOW
    assert state.separation == pytest.approx(z) == needed + margin
    assert state.stop_distance < z < state.slow_distance


def test_one_outstretched_hand_counts(running):
    joints = body(FAR)
    joints[7, 2] = NEAR
    state = running.see({1: joints}, seconds=0)
    assert (state.state, state.reason) == (State.STOP, "track 1 is 1.0 m from the robot")


def test_hands_that_drop_out_widen_the_reach_gradually():
    bench = Bench()
    bench.see({1: body(1.65)})
    assert bench.see({1: body(1.65, hands=False)}, seconds=0).speed_scale > 0.8
    assert bench.see({1: body(1.65, hands=False)}, seconds=0.5).state == State.STOP


def test_it_slows_at_once_then_waits_and_ramps(running):
    assert running.see({1: body(MIDWAY)}, seconds=0).speed_scale == pytest.approx(0.5)
    scales = [running.see({1: body(FAR)}, seconds=0).speed_scale for _ in range(35)]
    assert scales[:19] == pytest.approx([0.5] * 19)
    assert max(np.diff(scales)) == pytest.approx(0.05)
    assert scales[-1] == 1


def test_someone_swaying_at_the_boundary_causes_no_chatter(running):
    states = [running.see({1: body(1.17 + 0.1 * (-1) ** n)}, seconds=0.3).state for n in range(20)]
    assert set(states[1:]) == {State.STOP}


def test_an_undescribed_robot_stops_for_anyone_and_says_what_to_set():
    bench = Bench(Robot(Motion(top_speed=1.0)))
    assert bench.see({}).state == State.RUN
    state = bench.see({1: body(9.0)})
    assert state.state == State.STOP
    assert "set volume, stopping_time in the robot_file" in state.reason


def test_a_keep_out_zone_stops_it_at_any_distance():
    bench = Bench(replace(ROBOT, keep_out=(Shape(CAMERA, (2, 0, FAR), radius=0.5),)))
    assert bench.see({1: body(FAR)}).state == State.RUN
    assert bench.see({1: body(FAR, x=1.6)}).reason == "track 1 is in a keep-out zone"
    assert bench.state.state == State.STOP


def test_brief_danger_stops_it_without_a_latch(running):
    state = running.see({1: body(FAR)}, FALL, seconds=0)
    assert (state.state, state.reason) == (State.STOP, "track 1 fell, 3.5 m from the robot")
    running.see({1: body(FAR)}, FALL, seconds=0.9)
    assert running.see({1: body(FAR)}).state == State.RUN


def test_a_latch_needs_a_reset_which_needs_the_cause_to_be_seen_gone(running):
    assert running.see({1: body(FAR)}, FALL, seconds=1.05).latched
    assert running.reset() == (False, "refused, still seen: track 1 fell, 3.5 m from the robot")
    assert running.see({1: body(FAR)}).state == State.STOP
    for _ in range(6):
        running.step()
    assert "cannot see" in running.reset()[1]
    running.see({1: body(FAR)})
    assert running.reset()[0]
    assert running.see({1: body(FAR)}).state == State.RUN


def test_someone_who_is_lost_as_they_fall_latches_it(running):
    running.see({1: body(FAR)}, FALL, seconds=0.2)
    assert running.see({}).latched
    assert running.reset()[0]
    assert running.see({}).state == State.RUN


def test_it_can_start_latched():
    bench = Bench(start_latched=True)
    assert bench.see({}).state == State.STOP
    assert bench.reset()[0]
    assert bench.see({}).state == State.RUN


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"age": -0.2}, "in the future"),
        ({"age": 0.6}, "old stamps"),
        ({"age": 0.2}, "went back"),
        ({"frame_id": "elsewhere"}, "no transform"),
        ({"positions": np.full((1, 20, 3), np.nan)}, "no measured position"),
        ({"positions": np.full((1, 20, 3), np.inf)}, "past 50 m"),
        ({"positions": np.zeros((1, 20, 3))}, "all its joints at zero"),
        ({"positions": body(FAR)[None] * 1000}, "past 50 m"),
    ],
)
def test_input_that_cannot_be_trusted_stops_it_at_once(running, changes, reason):
    state = running.see({1: body(FAR)}, seconds=0, **changes)
    assert state.state == State.STOP
    assert reason in state.reason
    assert running.see({1: body(FAR)}, seconds=3).state == State.RUN


@pytest.mark.parametrize("topic", ["activities", "skeletons/raw"])
@pytest.mark.parametrize("repeat", [False, True])
def test_each_source_times_out_on_its_own(running, topic, repeat):
    last = running.inputs({1: body(FAR)})
    states = [running.step(last)]
    for _ in range(6):
        fresh = running.inputs({1: body(FAR)})
        del fresh[topic]
        states.append(running.step(fresh | ({topic: last[topic]} if repeat else {})))
    assert (states[4].state, states[6].state) == (State.RUN, State.STOP)
    assert topic in states[6].reason
    assert ("frozen" if repeat else "silent") in states[6].reason
    assert math.isnan(states[6].separation)


def test_a_stall_of_its_own_is_a_stop(running):
    running.steps += 6
    assert "stalled" in running.see({1: body(FAR)}, seconds=0).reason
    assert running.state.state == State.STOP


def test_a_missing_transform_stops_it_with_nobody_in_view():
    bench = Bench(replace(ROBOT, volume=(Shape(**WALL | {"frame": "base"}),)))
    assert "no transform" in bench.see({}).reason
    bench.transforms.fix("base", CAMERA, np.eye(4))
    assert bench.see({}).state == State.RUN


def test_a_label_with_no_position_stops_it():
    state = Bench().see({}, {4: Danger.SAFE})
    assert state.reason == "track 4 is in view, but has no measured position"


def test_every_camera_is_needed_and_the_most_cautious_wins():
    topics = [f"/{side}/{kind}" for side in "ab" for kind in ("activities", "skeletons/raw")]
    bench = Bench(sources=tuple(topics))
    bench.transforms.fix(CAMERA, "b", np.eye(4))
    assert bench.see({}, camera="/a/").reason == "waiting for /b/activities"
    for _ in range(50):
        far = bench.inputs({1: body(FAR)}, {1: Danger.CAUTION}, camera="/a/")
        bench.step(far | bench.inputs({1: body(MIDWAY)}, camera="/b/", frame_id="b"))
    assert bench.state.speed_scale == pytest.approx(0.5)
    assert bench.state.reason == "person 2 (track 1 of /b) is 1.4 m from the robot"


@pytest.mark.parametrize(
    ("skeleton", "surface", "scale"),
    [
        (body(1.45), body(MIDWAY), 0.5),  # the silhouette is nearer, and has the skeleton's hands
        (body(1.0) * np.nan, body(MIDWAY + 0.65), 0.5),  # no pose: it gets the whole reach
        (body(FAR), body(MIDWAY), 0.0),  # those cannot be its hands
        (body(FAR), body(FAR) * np.nan, 0.0),
    ],
)
def test_silhouettes_count_beside_skeletons(skeleton, surface, scale):
    bench = Bench(sources=("activities", "skeletons/raw", "silhouettes"), camera_motion="moving")
    joints, sure = np.full((5, 3), np.nan), np.zeros(5)
    shape = Silhouette(1, 1.0, (0, 0, 1, 1), None, None, None, surface, 1.7, joints, sure)
    for _ in range(50):
        heard = bench.inputs({1: skeleton})
        bench.step(heard | depth_inputs(heard["activities"].stamp, shape))
    assert bench.state.speed_scale == pytest.approx(scale)


@pytest.mark.parametrize("sources", [(), ("skeletons",), ("my_activities",)])
def test_sources_that_it_cannot_watch_are_refused(sources):
    with pytest.raises(InputError, match="sources"):
        Bench(sources=sources)


def test_a_frame_that_breaks_it_is_a_stop_too(running):
    heard = running.inputs({1: body(FAR)}, positions=np.ones((1, 20, 2)))
    with pytest.raises(ValueError, match="matmul"):
        running.step(heard)
    assert running.step().state == State.STOP


def test_a_skeleton_with_no_joints_may_wait_a_timeout_for_its_silhouette():
    bench = Bench(sources=("skeletons/raw", "silhouettes"), camera_motion="moving")

    def step(people):
        skeletons = bench.inputs(people)["skeletons/raw"]
        return bench.step({"skeletons/raw": skeletons, **depth_inputs(skeletons.stamp)}).state

    assert [step({}) for _ in range(50)][-1] == State.RUN
    states = [step({1: body(FAR) * np.nan}) for _ in range(7)]
    assert (states[0], states[-1]) == (State.RUN, State.STOP)


@pytest.mark.parametrize(("shift", "holds"), [(0.4, True), (0.6, False)])
def test_the_empty_cell_holds_only_for_a_lens_within_half_a_pixel(shift, holds):
    sample = depth_inputs(0)["depth/sample"]
    volume = ROBOT.place(ROBOT.transforms(), CAMERA, 0)
    view = View(0.0, sample.camera, sample.depth * np.float32(0.001), np.eye(4), None, volume)
    space = FreeSpace()
    space(CAMERA, view, [])
    space.confirm(CAMERA, view)
    space(CAMERA, replace(view, camera=replace(view.camera, cx=view.camera.cx + shift)), [])
    assert (not space.problem) == holds
