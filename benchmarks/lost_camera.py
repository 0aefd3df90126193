"""A steady 30 Hz camera gets a shorter timeout: does that stop the robot for nothing, and how soon
does it stop the robot when the camera is cut?

It takes about eight minutes. MINUTES in the environment sets the length of the undisturbed part.
"""

import os
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.false_stops import Watch
from benchmarks.faults import seconds_to_stop
from benchmarks.graph import spin_until
from benchmarks.harness import table

CUTS = 12
STEADY = 11.0  # seconds of frames, after which the supervisor trusts their rate


def measure() -> str:
    os.environ["CAMERA_RATE"] = "30"
    from support.camera_process import CUT
    from support.cell import Cell, prompt_graph

    minutes, chance, seconds = float(os.environ.get("MINUTES", 5)), random.Random(0), []
    with prompt_graph() as ros, TemporaryDirectory() as folder:
        cell = Cell(ros, Path(folder), "pacing")
        ros.wait(cell.robots.running)
        spin_until(ros, time.perf_counter() + STEADY)
        watch = Watch(ros, cell.robots)
        spin_until(ros, time.perf_counter() + 60 * minutes)
        stops = list(watch.stops)
        for _ in range(CUTS):
            spin_until(ros, time.perf_counter() + STEADY + chance.uniform(0, 0.1))
            ros.wait(cell.robots.running)
            seconds.append(seconds_to_stop(cell, CUT))
    rows = [
        (f"false stops in {minutes:g} minutes", "; ".join([str(len(stops)), *stops[:5]])),
        (
            f"seconds to the stop in {CUTS} cuts: median; longest",
            f"{np.median(seconds):.3f}; {max(seconds):.3f}",
        ),
    ]
    return table(("measure", "value"), rows)
