"""200 faults on real processes, with default settings: how soon every stand-in robot stands.

It takes about eight minutes. FAULTS in the environment sets another number.
"""

import os
import random
import sys
import time
from collections import Counter, defaultdict
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.graph import spin_until
from benchmarks.harness import table

PATIENCE = 30.0  # seconds to get back to full speed


def seconds_to_stop(cell: Any, fault: str) -> float:
    """Cause a fault, and time the stop. It is infinite if the robots do not then keep standing."""
    with cell.faults[fault]():
        began = time.perf_counter()
        while not cell.stopped(fault) and time.perf_counter() < began + 5:
            cell.ros.executor.spin_once(0.002)
        seconds = time.perf_counter() - began
        spin_until(cell.ros, time.perf_counter() + 0.3)
        return seconds if cell.stopped(fault) else np.inf


def measure() -> str:
    from support.cell import Cell, prompt_graph

    chance, seconds, stuck = random.Random(0), defaultdict(list), Counter[str]()
    with prompt_graph() as ros, TemporaryDirectory() as folder:
        # Only the wait to resume is shortened; that has no part in a stop.
        cell = Cell(ros, Path(folder), "pacing", resume_delay=0.3, ramp_time=0.1)
        for name in islice(cycle(cell.faults), int(os.environ.get("FAULTS", 200))):
            while not cell.robots.running():
                ros.wait(cell.robots.running)
                spin_until(ros, time.perf_counter() + chance.uniform(0.3, 0.5))
            seconds[name].append(seconds_to_stop(cell, name))
            print(time.strftime("%X"), f"{name}: {seconds[name][-1]:.3f} s", file=sys.stderr)
            try:
                ros.wait(lambda: cell.state.state and cell.robots.running(), PATIENCE)
            except TimeoutError:
                stuck[name] += 1
                print("no recovery:", cell.state.reason, file=sys.stderr)
                cell.restart()
            spin_until(ros, time.perf_counter() + chance.uniform(0.3, 0.5))
    seconds["**all**"] = [each for times in seconds.values() for each in times]
    stuck["**all**"] = stuck.total()
    rows = [
        (name, len(times), f"{np.median(times):.3f}", f"{max(times):.3f}", len(times) - stuck[name])
        for name, times in seconds.items()
    ]
    return table(("fault", "times", "median s to the stop", "longest", "recovered"), rows)
