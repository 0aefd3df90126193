"""`har supervise` on two minutes of one 640 × 480 camera at 15 Hz, start-up included."""

import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.busy_cell import Film
from benchmarks.harness import table
from har_nodes.camera.presets import Preset
from har_nodes.recordings.bags import write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd

SECONDS = 120


def write(film: Film, folder: Path) -> tuple[Path, Path]:
    """A bag of raw depth and JPEG colour, and its robot file."""
    bag, topics = folder / "cell.mcap", Preset(**film.topics("c0")).topics
    with write_bag(bag) as writer:
        for each in film.play(SECONDS):
            add_rgbd(writer, each.rgbd, topics)
    return bag, film.write_robot_file(folder)


def _speed(bags: list[Path], *options: object) -> str:
    """Seconds of recording for each second of the command, and the cores that it kept busy."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = ["har", "supervise", *bags, "--empty-at", 1, *options]
    began, used = clocks()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    ended, cpu = clocks()
    assert "walk" in done.stdout or "none" in options, "nobody's activity was recognised"
    assert "run 100%" in done.stdout or "slow" in done.stdout, "the robot never ran"
    return f"{len(bags) * SECONDS / (ended - began):.1f}× ({(cpu - used) / (ended - began):.1f})"


def measure() -> str:
    rows = []
    for people in (1, 2, 6):
        with TemporaryDirectory() as folder:
            bag, robot = write(Film(cameras=1, people=people), Path(folder))
            lean = Path(folder, "lean.yaml")
            lean.write_text("/**/silhouette_tracker: {ros__parameters: {skin_joints: never}}")
            pose = "--robot-file", robot
            depth = *pose, "--color-topic", "none"
            speeds = [_speed([bag], *depth), _speed([bag], *depth, "--params-file", lean)]
            speeds += [_speed([bag], *pose), _speed([bag] * 2, *depth), _speed([bag] * 2, *pose)]
        rows.append([people, *speeds])
    header = ["people; times real time (cores)", "depth", "with `skin_joints: never`", "with pose"]
    return table([*header, "two recordings, depth", "two recordings, with pose"], rows)
