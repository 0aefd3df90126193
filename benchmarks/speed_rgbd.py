"""From a camera's topics to labels and the supervisor: rate, delay and memory, with two people.

The camera is this process. It publishes real 640 × 480 colour and depth, and its time counts
against the same cores.
"""

import time
from dataclasses import replace
from itertools import count, cycle, islice
from typing import Any

import numpy as np
import psutil

from benchmarks.graph import Driver, camera_graph, spin_until
from benchmarks.harness import table
from benchmarks.speed_pose import group
from har_nodes.core.frames import SECOND, RgbdFrame
from har_nodes.messages.frames import decode_time
from har_nodes.ros.launch.plan import Pipeline, live
from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS
from support.silhouettes import remeasured

SECONDS = 8
CAMERA = "generic"


class _Camera:
    """Plays its frames forward and back, so that nobody jumps."""

    def __init__(self, ros: Any, frames: list[RgbdFrame]) -> None:
        self._ros, self._driver = ros, Driver(ros)
        self._frames = cycle(map(remeasured, frames + frames[-2:0:-1], count()))

    def play(self, rate: int, seconds: float) -> list[int]:
        stamps, due = [], time.perf_counter()
        for frame in islice(self._frames, round(rate * seconds)):
            stamps.append(time.time_ns())
            self._driver.send(replace(frame, stamp=stamps[-1]))
            spin_until(self._ros, due := due + 1 / rate)
        return stamps


def _rows(title: str, commands: list[list[str]], frames: list[RgbdFrame]) -> list[list[object]]:
    delays: dict[int, float] = {}

    def hear(message: Any) -> None:
        stamp = decode_time(message.header.stamp)
        if len(message.activities) == 2:
            delays[stamp] = (time.time_ns() - stamp) / SECOND

    rows = []
    with camera_graph() as ros:
        parents = [psutil.Process(ros.run(*command).pid) for command in commands]
        ros.node.create_subscription(ACTIVITIES.message_type, ACTIVITIES.topic, hear, 100)
        skeletons = ros.collect(RAW_SKELETONS.message_type, RAW_SKELETONS.topic)
        camera = _Camera(ros, frames)
        ros.wait(lambda: camera.play(15, 1) and len(delays) > 10)
        processes = parents + [child for each in parents for child in each.children(recursive=True)]
        for rate in (15, 30):
            skeletons.clear()
            before = sum(sum(each.cpu_times()[:2]) for each in processes)
            stamps = camera.play(rate, SECONDS)
            cpu = (sum(sum(each.cpu_times()[:2]) for each in processes) - before) / SECONDS
            spin_until(ros, time.perf_counter() + 0.3)
            answered = np.array([delays[stamp] for stamp in stamps if stamp in delays]) * 1e3
            posed = np.mean([each.confidence.any() for m in skeletons for each in m.skeletons])
            sizes = [each.memory_full_info() for each in processes]
            memory = [sum(s.pss for s in sizes) >> 20, sum(s.rss for s in sizes) >> 20]
            times = [f"{each:.0f}" for each in np.percentile(answered, (50, 95))]
            labels = f"{len(answered) / SECONDS:.1f}"
            rows.append([title, rate, labels, f"{posed:.0%}", *times, f"{cpu:.0%}", *memory])
    return rows


def measure() -> str:
    frames, pipeline = group(2), Pipeline(camera=CAMERA)
    apart = [[n.executable, *pipeline.ros_arguments(), *n.ros_arguments()] for n in live(pipeline)]
    rows = _rows("`har run`", [["har", "run", "--camera", CAMERA]], frames)
    rows += _rows("a process a node", apart, frames)
    header = ["nodes", "camera, Hz", "labels, Hz", "with a skeleton", "median delay, ms", "95th"]
    header += ["CPU, of one core", "memory (PSS), MB", "RSS summed, MB"]
    return table(header, rows)
