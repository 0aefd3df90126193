"""A whole cell through real nodes, in real time: CPU, memory, delay and false stops.

The nodes are in the three processes of `har run`. The cameras are this process, whose time is
not counted, though it takes from the same cores. The first row runs for MINUTES (30), and the
others for half a minute at most.
"""

import os
import sys
import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from std_srvs.srv import Trigger

from benchmarks.busy_cell import EMPTY, LOOP, RATE, Film
from benchmarks.graph import Driver, camera_graph, cpu_seconds, spin_until
from benchmarks.harness import table
from har_nodes.incidents.settings import RECORDER
from har_nodes.pipeline.camera import POSE, SUPERVISOR, CameraChain
from har_nodes.pipeline.cell import TOPICS, heard_of
from har_nodes.ros.launch.plan import Pipeline, live
from har_nodes.ros.nodes import safety_supervisor
from har_nodes.ros.runtime.fastdds import avoid_shared_memory
from har_nodes.ros.runtime.node import spin
from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS, new
from har_nodes.ros.topics.depth_sample import DEPTH_SAMPLE
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from rgbd_har.msg import SafetyState
from support.silhouettes import remeasured

WARM_UP = 6  # seconds after the people have come
TIMES = "SPEED_CELL_TIMES"  # names the file in which the supervisor leaves its times

#: Sends the frame of a camera's empty or busy film that has this index, with this stamp.
Send = Callable[[str, bool, int, int], None]


class TimedSupervisor(safety_supervisor.SafetySupervisor):
    """Notes when it has decided on the last of an image's results. A decision names no image."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._parts, self._decided = Counter[int](), array("q")

    def handle_frame(self, topic: str, callback: Callable[[Any], object], frame: Any) -> None:
        super().handle_frame(topic, callback, frame)
        if stamp := getattr(frame, "stamp", None):
            self._parts[stamp] += 1
            if self._parts[stamp] == len(TOPICS):
                del self._parts[stamp]
                self._decided.extend((stamp, time.time_ns()))

    def close(self) -> None:
        Path(os.environ[TIMES]).write_bytes(self._decided)
        super().close()


@dataclass
class Figures:
    cpu: dict[str, float]  # shares of a core, by process
    megabytes: float
    decided: float  # the share of the images that led to a decision
    delays: Sequence[float]  # the median and the 95th percentile, in milliseconds
    stops: list[str]

    def cells(self) -> list[object]:
        delays = ", ".join(f"{each:.0f}" for each in self.delays)
        return [f"{self.megabytes:.0f}", f"{self.decided:.1%}", delays, len(self.stops)]


class Cell:
    """The supervisor of a film's cameras, any other `processes`, and an operator."""

    def __init__(self, ros: Any, folder: Path, film: Film) -> None:
        self.ros, self._cameras, self._times = ros, list(film.views), folder / "times"
        self.pipeline = Pipeline(robot_file=str(film.write_robot_file(folder)))
        self.processes: dict[str, Any] = {}
        self._stops, self._state = list[str](), SafetyState.STOP
        ros.node.create_subscription(SafetyState, "safety/state", self._hear, 100)
        ros.env[TIMES] = str(self._times)
        self.start(SUPERVISOR, sys.executable, "-m", __spec__.name)

    def start(self, node: str, *command: str) -> None:
        (spec,) = (each for each in live(self.pipeline) if each.executable == node)
        arguments = *self.pipeline.ros_arguments(), *spec.ros_arguments()
        self.processes[node] = self.ros.run(*command, *arguments)

    def measure(self, send: Send, seconds: float) -> Figures:
        confirm = self.ros.node.create_client(Trigger, "safety/confirm_empty")
        for _ in range(30):
            answer = confirm.call_async(Trigger.Request()) if confirm.service_is_ready() else None
            self._play(send, False, 0, EMPTY)
            if answer and answer.done() and answer.result().success:
                break
        else:
            raise TimeoutError("\n".join(each.output for each in self.processes.values()))
        self._play(send, True, 0, WARM_UP)

        self._stops.clear()
        self._state = SafetyState.RUN  # so that a robot which never ran counts as stopped
        pids = {name: each.pid for name, each in self.processes.items()} | {"source": os.getpid()}
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        stamps = self._play(send, True, WARM_UP, seconds)
        cpu = {name: (cpu_seconds(pid) - before[name]) / seconds for name, pid in pids.items()}
        stops = list(self._stops)
        memory = sum(psutil.Process(p.pid).memory_full_info().pss for p in self.processes.values())
        spin_until(self.ros, time.perf_counter() + 0.3)
        self.processes[SUPERVISOR].interrupt()
        times = np.fromfile(self._times, np.int64).reshape(-1, 2)
        delays = np.diff(times[times[:, 0] >= stamps[0]]).ravel() / 1e6
        percentiles = np.percentile(delays if len(delays) else [np.nan], (50, 95))
        return Figures(cpu, memory / 1e6, len(delays) / len(stamps), percentiles, stops)

    def _play(self, send: Send, busy: bool, start: float, seconds: float) -> list[int]:
        """Each camera has a rate of its own, so that their images come in every order in time."""
        count, began, stamps = len(self._cameras), time.perf_counter(), []
        shots = sorted(
            (due, name)
            for index, name in enumerate(self._cameras)
            for due in np.arange(index / count / RATE, seconds, (1 + 0.001 * index) / RATE)
        )
        for due, name in shots:
            self.ros.executor.spin_once(timeout_sec=0)  # even when late, or a stop would be missed
            spin_until(self.ros, began + due)
            stamps.append(time.time_ns())
            send(name, busy, int((start + due) * RATE + 1e-6), stamps[-1])
        for process in self.processes.values():
            assert process.poll() is None, process.output
        return stamps

    def _hear(self, message: Any) -> None:
        if message.state == SafetyState.STOP != self._state:
            self._stops.append(message.reason)
            print(time.strftime("%X"), message.reason, file=sys.stderr)
        self._state = message.state


@contextmanager
def _cell(film: Film) -> Iterator[Cell]:
    with TemporaryDirectory() as folder, camera_graph() as ros:
        yield Cell(ros, Path(folder), film)


def whole_cell(film: Film, minutes: float) -> list[object]:
    with _cell(film) as cell:
        ros, robot = cell.ros, cell.pipeline.robot_file
        cell.start(RECORDER, RECORDER)
        cell.processes["cameras"] = ros.run("har", "run", "--no-supervisor", "--robot-file", robot)
        drivers, waiting = {name: Driver(ros, f"/{name}") for name in film.views}, []

        def send(name: str, busy: bool, index: int, stamp: int) -> None:
            frames = (film.busy if busy else film.empty)[name]
            # With fresh noise, or nodes that drop frames would find the film's loop frozen.
            drivers[name].send(replace(remeasured(frames[index % len(frames)], stamp), stamp=stamp))
            if index % RATE == 0 and index > WARM_UP * RATE:
                status = ros.status(f"{name}/{POSE}")
                waiting.append([int(status.get(key, 0)) for key in ("waiting", "people")])

        ros.status(POSE)  # begins to listen
        figures = cell.measure(send, 60 * minutes)
    shares = [figures.cpu[name] for name in ("cameras", SUPERVISOR, RECORDER)]
    cpu = f"{sum(shares):.0%} ({', '.join(f'{100 * each:.0f}' for each in shares)})"
    waited, seen = np.sum(waiting, axis=0)
    return [f"{minutes:g}", cpu, *figures.cells(), f"{waited / seen:.0%}"]


def _results(film: Film, seconds: float) -> dict[tuple[str, bool], list[Mapping[str, Any]]]:
    """What each camera's host would send the supervisor for each image, without and with people."""
    results: dict[tuple[str, bool], list[Mapping[str, Any]]] = {}
    with TemporaryDirectory() as folder:
        wirings = film.wirings(Path(folder), budget=0.01)
    chains = {name: CameraChain(wiring) for name, wiring in wirings.items()}
    for each in film.play(EMPTY + seconds):
        busy = each.time >= EMPTY
        results.setdefault((each.camera, busy), []).append(heard_of(chains[each.camera](each)))
    return results


def remote_cameras(film: Film, seconds: float) -> list[list[object]]:
    """The supervisor alone, sent results that were worked out before."""
    results, rows = _results(film, WARM_UP + seconds), []
    channels = {each.topic: each for each in (SILHOUETTES, RAW_SKELETONS, DEPTH_SAMPLE, ACTIVITIES)}
    for cameras in range(2, len(film.views) + 1, 2):
        with _cell(film.of_the_first(cameras)) as cell:
            publishers = {
                f"{name}/{topic}": cell.ros.node.create_publisher(
                    channel.message_type, f"{name}/{topic}", 10
                )
                for name in film.views
                for topic, channel in channels.items()
            }

            def send(name: str, busy: bool, index: int, stamp: int, to: Any = publishers) -> None:
                for topic, frame in results[name, busy][index].items():
                    encode = channels[topic.partition("/")[2]].encode
                    to[topic].publish(encode(replace(frame, stamp=stamp), new))

            figures = cell.measure(send, seconds)
        cpu = figures.cpu[SUPERVISOR]
        rows.append([cameras, f"{cpu:.0%}", f"{cpu / cameras:.1%}", *figures.cells()])
    return rows


def measure() -> str:
    minutes = float(os.environ.get("MINUTES", 30))
    brief = min(minutes, 0.5)
    film = Film(cameras=8)
    rows = [
        ["4; 6", *whole_cell(film.of_the_first(4), minutes)],
        ["8; 6", *whole_cell(film, brief)],
    ]
    remote = remote_cameras(film, min(60 * brief, LOOP))
    del film  # it takes 2.5 GB
    rows.append(["4; 20", *whole_cell(Film(people=20), brief)])
    shared = ["MB (PSS)", "images decided on", "delay, ms: median, 95%", "stops"]
    cpu = "CPU, of one core (cameras' nodes, supervisor, recorder)"
    whole = table(["cameras; people", "minutes", cpu, *shared, "poses that waited"], rows)
    header = ["cameras on other hosts", "supervisor's CPU", "a camera", *shared]
    return f"{whole}\n\n{table(header, remote)}"


if __name__ == "__main__":
    avoid_shared_memory()
    spin(TimedSupervisor)
