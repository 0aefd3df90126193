"""Each node's start-up time, CPU share, threads and memory, idle and busy."""

import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from benchmarks.graph import cpu_seconds, graph, spin_until
from benchmarks.harness import data, side_by_side, table
from har_nodes.core.files import resource
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.ros.launch.plan import Pipeline, live
from har_nodes.simulation import scripts

SECONDS = 8


def _cpu(ros: Any, processes: list[psutil.Process]) -> list[float]:
    def used() -> list[float]:
        return [cpu_seconds(each.pid) for each in processes]

    before = used()
    spin_until(ros, time.perf_counter() + SECONDS)
    return [(now - then) / SECONDS for now, then in zip(used(), before, strict=True)]


def _pipeline(title: str, pipeline: Pipeline, recording: Path) -> list[tuple[object, ...]]:
    with graph() as ros:
        nodes, processes, starts = live(pipeline), [], []
        for node in nodes:
            command = [node.executable, *pipeline.ros_arguments(), *node.ros_arguments()]
            processes.append(psutil.Process(ros.run(*command).pid))
            ros.wait(lambda node=node: ros.status(node.executable)["message"])
            starts.append(sum(processes[-1].cpu_times()[:2]))
        idle = _cpu(ros, processes)
        idle_memory = [each.memory_info().rss for each in processes]
        ros.start("replay", recording=recording, loop=True, restamp=not pipeline.camera)
        ros.wait(lambda: int(ros.status("activity_classifier")["frames"]) > 10)
        busy = _cpu(ros, processes)
        memory = [each.memory_info().rss for each in processes]
        threads = [each.num_threads() for each in processes]
    columns = [idle, busy, idle_memory, memory]
    names = [f"`{node.executable}`" for node in nodes]
    figures = [*zip(names, starts, threads, *columns, strict=True)]
    figures.append((f"**{title}**", sum(starts), sum(threads), *map(sum, columns)))
    return [
        (name, f"{start:.1f}", count, f"{rest:.1%}", f"{work:.1%}", low >> 20, high >> 20)
        for name, start, count, rest, work, low, high in figures
    ]


def measure() -> str:
    robot = str(resource("config/robots/demo.yaml"))
    with tempfile.TemporaryDirectory() as folder:
        people = Path(folder, "two.csv")
        write_skeletons(people, islice(scripts.crowd(2, 30).skeletons(), 900))
        rows = _pipeline("skeletons: two people, 30 Hz", Pipeline(robot_file=robot), people)
    camera = Pipeline(camera="generic", visualizer=True)
    rows += _pipeline("camera: two people, 10 Hz", camera, data() / "scenes/two_people_still.mcap")
    run_help = lambda: subprocess.run(["har", "--help"], capture_output=True, check=True)  # noqa: E731
    seconds = side_by_side({"help": run_help})["help"]
    header = ("node", "start-up, CPU s", "threads", "CPU idle", "CPU busy", "MB idle", "MB busy")
    return f"{table(header, rows)}\n\n`har --help` takes {seconds:.2f} s."
