"""The supervisor's work on one depth image of 640 × 480: free space, and the hiding places."""

import time
from unittest.mock import patch

import numpy as np

from benchmarks.harness import table
from har_nodes.core.frames import DepthSample
from har_nodes.safety.surroundings import Surroundings
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.motions import SQUATTING
from har_nodes.simulation.room import Box, Room, Viewpoint
from support.trials import BASE, Trial, arm_room

SENSOR = Sensor(640, 480, rate=15, color=False)
SECONDS = 8.0
GREY = (150, 150, 150)


def _trials() -> dict[str, Trial]:
    def walker(track: int) -> Actor:
        lane = 3.3 + 0.7 * track
        return Actor(track, (lane, 2.5), enters=1).walk((lane, 0.3), (lane, 2.5)).until(SECONDS)

    hider = Actor(1, (3.9, 1.5), enters=1).walk((3.9, 0.3)).move(SQUATTING, 0.6).until(SECONDS)
    machine = arm_room(Box((3.35, 0.35, 0.7), (0.5, 1.0, 1.4), GREY))
    boxes = tuple(Box((x, (-1) ** x, 0.4), (0.6, 0.6, 0.8), GREY) for x in range(2, 8))
    aisle = Room((-2, -5, 0), (14, 5, 3), boxes)
    drive = (lambda time: Viewpoint((0.5 * time, 0), 1.0, 10),)
    return {
        "an arm at work, nobody there": Trial([], SECONDS, sensor=SENSOR),
        "one person": Trial([walker(1)], SECONDS, sensor=SENSOR),
        "three people": Trial([walker(n) for n in (1, 2, 3)], SECONDS, sensor=SENSOR),
        "someone hidden behind a machine": Trial([hider], SECONDS, machine, sensor=SENSOR),
        "a base in an aisle of boxes": Trial(
            [], SECONDS, aisle, BASE, drive, empty_at=None, moving=True, sensor=SENSOR
        ),
    }


def _milliseconds(trial: Trial) -> np.ndarray:
    spent: list[float] = []
    sample, observe = DepthSample.of, Surroundings.observe_depth

    def timed_sample(*arguments):
        began = time.thread_time()
        result = sample(*arguments)
        spent.append(time.thread_time() - began)
        return result

    def timed_observe(*arguments):
        began = time.thread_time()
        observe(*arguments)
        spent[-1] += time.thread_time() - began

    with (
        patch.object(DepthSample, "of", timed_sample),
        patch.object(Surroundings, "observe_depth", timed_observe),
    ):
        trial.run()
    return 1e3 * np.array(spent[round(2 * SENSOR.rate) :])  # after the confirmation


def measure() -> str:
    times = {name: _milliseconds(trial) for name, trial in _trials().items()}
    rows = [
        [name, f"{ms.mean():.2f}", f"{np.percentile(ms, 95):.2f}"] for name, ms in times.items()
    ]
    return table(["scene", "mean, ms", "95th percentile"], rows)
