"""The timeout follows a depth camera's rate and jitter, and the protective distance follows it."""

import numpy as np
import pytest

from har_nodes.core.frames import SECOND, ActivityFrame
from har_nodes.core.safety_state import Cause, State
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.sources import Cadence, Source
from har_nodes.safety.supervisor import Supervisor
from har_nodes.simulation.camera import Sensor
from support.safety import CAMERA, EPOCH, ROBOT, depth_inputs
from support.trials import Trial


def watched_for(seconds, rate, **settings):
    """A supervisor that has had frames for so long, and its decision some time after the last."""
    settings = SafetySettings(sources=("activities", "silhouettes"), **settings)
    supervisor = Supervisor(settings, ROBOT, ROBOT.transforms())
    for index in range(round(seconds * rate)):
        now = index / rate
        stamp = EPOCH + round(now * SECOND)
        heard = depth_inputs(stamp) | {"activities": ActivityFrame(stamp, CAMERA, ())}
        for topic, frame in heard.items():
            supervisor.observe(topic, frame, now, stamp)
        if index == rate:
            assert supervisor.confirm_empty(now)[0]
        supervisor.decide(now, stamp)
    return lambda silence: supervisor.decide(now + silence, stamp + round(silence * SECOND))


def test_a_steady_camera_is_missed_sooner_and_people_may_come_nearer():
    steady, fixed = watched_for(11, 30), watched_for(11, 30, adaptive_timeout=False)
    assert steady(0.11).state == fixed(0.11).state == State.RUN
    gained = fixed(0.11).stop_distance - steady(0.11).stop_distance
    assert gained == pytest.approx(0.125 * (1.6 + 0.1 * 1.0))
    assert steady(0.13).cause == Cause.FAULT
    assert fixed(0.24).state == State.RUN


def test_the_rate_is_not_trusted_at_first():
    assert watched_for(5, 30)(0.24).state == State.RUN


@pytest.mark.parametrize("seed", range(20))
def test_the_timeout_allows_for_the_worst_gap_so_far_and_two_lost_frames(seed):
    rng = np.random.default_rng(seed)
    period, longest = 1 / rng.uniform(10, 90), rng.choice([0.25, 1.0])
    gaps = period * rng.uniform(0.5, 1.5, 2000)
    cadence = Cadence(longest)
    cadence.note(np.inf, 0)
    for index, (gap, now) in enumerate(zip(gaps, np.cumsum(gaps), strict=True)):
        cadence.note(gap, now)
        least = min(gaps[: index + 1].max() + 2 * period, longest)
        assert max(least, longest / 2) <= cadence.timeout <= longest
    assert cadence.timeout <= max(4.5 * period, longest / 2)


def test_one_late_frame_lengthens_it_for_ten_minutes():
    cadence, timeouts = Cadence(0.25), {}
    for index in range(30 * 640):
        cadence.note({0: np.inf, 600: 0.2}.get(index, 1 / 30), index / 30)
        timeouts[index // 30] = cadence.timeout
    assert [timeouts[second] for second in (19, 20, 610, 630)] == [0.125, 0.25, 0.25, 0.125]


@pytest.mark.parametrize("topic", ["skeletons/raw", "activities"])
def test_stages_that_slow_down_in_a_crowd_keep_the_whole_timeout(topic):
    source = Source(topic, SafetySettings())
    for index in range(600):
        stamp = EPOCH + index * SECOND // 30
        source.check_stamp(stamp, index / 30, stamp)
    assert source.timeout == 0.25


@pytest.mark.parametrize(("lost", "stops"), [(2, False), (3, True)])
def test_a_replay_stops_for_the_same_short_gap_as_the_live_supervisor(lost, stops):
    def lose(shot, camera):
        return None if 0 < round(shot.truth.time * 30) - 312 <= lost else shot.frame

    result = Trial([], 10.8, sensor=Sensor(160, 120, 30, color=False), alter=lose).run()
    assert (result.last.state == State.STOP) == stops, result
