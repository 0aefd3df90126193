"""Thirty minutes of people passing, through every node in real time, with default settings.

Nobody falls or comes near, so any stop is false. MINUTES in the environment sets another length.
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import CameraInfo

from benchmarks.graph import spin_until
from benchmarks.harness import table
from har_nodes.messages.frames import decode_time
from har_nodes.ros.topics.base import ACTIVITIES
from rgbd_har.msg import SafetyState

WARM_UP = 30.0  # seconds


class Watch:
    """Counts what the supervisor and the classifier send, and the robots' own stops."""

    def __init__(self, ros: Any, robots: Any) -> None:
        self.states, self.stops = Counter[int](), list[str]()
        self.delays, self.tracks = list[float](), set[int]()
        self.sent, self.labelled = list[int](), set[int]()
        self.halts, self._moving, self._state, self._robots = 0, True, SafetyState.RUN, robots
        ros.node.create_subscription(SafetyState, "safety/state", self._decision, 100)
        ros.node.create_subscription(ACTIVITIES.message_type, ACTIVITIES.topic, self._labels, 100)
        ros.node.create_subscription(CameraInfo, "/camera/depth/camera_info", self._frame, 100)
        ros.node.create_timer(0.02, self._look)

    def _decision(self, message: Any) -> None:
        if message.state == SafetyState.STOP != self._state:
            self.stops.append(message.reason)
            print(time.strftime("%X"), message.reason, file=sys.stderr)
        self._state = message.state
        self.states[message.state] += 1

    def _frame(self, message: Any) -> None:
        self.sent.append(decode_time(message.header.stamp))

    def _labels(self, message: Any) -> None:
        self.labelled.add(decode_time(message.header.stamp))
        self.delays.append((time.time_ns() - decode_time(message.header.stamp)) / 1e6)
        self.tracks.update(each.track_id for each in message.activities)

    def _look(self) -> None:
        moving = min(self._robots.speeds) > 0
        self.halts += self._moving and not moving
        self._moving = moving


def measure() -> str:
    from support.cell import Cell, prompt_graph

    minutes = float(os.environ.get("MINUTES", 30))
    with prompt_graph() as ros, TemporaryDirectory() as folder:
        cell = Cell(ros, Path(folder), "traffic")
        ros.wait(cell.robots.running)
        spin_until(ros, time.perf_counter() + WARM_UP)
        ros.wait(cell.robots.running)
        watch, began = Watch(ros, cell.robots), time.perf_counter()
        memory = []
        for tenth in range(1, 11):
            spin_until(ros, began + tenth * minutes * 6)
            memory.append([psutil.Process(p.pid).memory_info().rss for p in cell.nodes.values()])
    # Frames at either end may have been seen on only one of the two topics.
    sent, stops, halts = set(watch.sent[15:-15]), watch.stops, watch.halts
    parts = np.array_split(watch.delays, 10)
    delays = [", ".join(f"{ms:.1f}" for ms in np.percentile(parts[n], (50, 95))) for n in (0, -1)]
    rows = [
        ("minutes; tracks", f"{minutes:g}; {len(watch.tracks)}"),
        ("stops by the supervisor", "; ".join([str(len(stops)), *stops[:5]])),
        ("stops of any robot, its own watchdog included", halts),
        ("decisions at full speed", f"{watch.states[SafetyState.RUN] / watch.states.total():.2%}"),
        ("decisions a second", f"{watch.states.total() / minutes / 60:.1f}"),
        ("frames sent; labelled", f"{len(sent)}; {len(sent & watch.labelled)}"),
        ("camera to label, median and 95th percentile, ms: first tenth; last", "; ".join(delays)),
        *(
            (f"`{name}`, MB: after the first tenth; at the end", f"{a:.1f}; {b:.1f}")
            for name, a, b in zip(cell.nodes, *np.array(memory)[[0, -1]] / 2**20, strict=True)
        ),
    ]
    return table(("measure", "value"), rows)
