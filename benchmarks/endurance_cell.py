"""A shift of a whole cell in simulated time: memory must stay flat, and the disk within its limit.

Four cameras, with pose, merging, free space and the recorder, run with no ROS and as fast as they
can, for HOURS (8). Six people come and work for 12 s of each minute. Every five minutes an operator
asks for an incident, and the limit on their size is soon reached.
"""

import math
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.busy_cell import LOOP, Film
from benchmarks.harness import table
from har_nodes.core.observation import Observation
from har_nodes.incidents.archive import Archive
from har_nodes.incidents.offline_recorder import feed
from har_nodes.incidents.recorder import IncidentRecorder
from har_nodes.incidents.settings import IncidentSettings
from har_nodes.incidents.store import IncidentStore
from har_nodes.offline.decisions import decide
from har_nodes.pipeline.cell import CellChain
from har_nodes.simulation.camera import Sensor

SENSOR = Sensor(320, 240, rate=5)  # so that a shift takes less than an hour
SETTINGS = IncidentSettings(incident_mb=300.0)
PERIOD, REQUEST_EVERY = 5 * LOOP, 300  # seconds
ROWS = 8


def _shift(folder: Path, seconds: float, counts: Counter[str]) -> Iterator[Observation]:
    """Each observation, once the recorder has had it. It adds to `counts` on the way."""
    film, began = Film(sensor=SENSOR), time.time()
    frames = film.play(seconds, lambda now: LOOP <= now % PERIOD < 2 * LOOP)
    cells: list[CellChain] = []
    observations = decide(
        frames,
        film.wirings(folder, budget=0.005),
        empty_at=2.0,
        people=True,
        prepare=lambda _, cell: cells.append(cell),
    )
    recorder = IncidentRecorder(
        SETTINGS, lambda now: began + now, {}, lambda: cells[0].supervisor.empty_views
    )
    changed, request = recorder.journal.changed, 2.0 * LOOP
    with closing(Archive(IncidentStore(folder), SETTINGS, limited=True)) as archive:
        for each in observations:
            feed(recorder, each)
            if each.time >= request:
                request += REQUEST_EVERY
                recorder.request(each.time)
            for clip in recorder.finished(each.time):
                archive.write_incident(clip)
                counts["incidents"] += 1
            if len(changed) > 100:
                archive.write_events(list(changed))
                archive.prune_events()
                changed.clear()
            assert each.safety and each.people
            counts["frames"] += 1
            counts["moving"] += each.safety.speed_scale > 0
            counts["people"] = max([counts["people"], *(one.id for one in each.people.people)])
            yield each


def measure() -> str:
    seconds = 3600 * float(os.environ.get("HOURS", 8))
    rows, counts, cpu = [], Counter[str](), math.nan
    with TemporaryDirectory() as folder:
        for each in _shift(Path(folder), seconds + 1, counts):
            cpu = time.process_time() if math.isnan(cpu) else cpu  # once the film is made
            if each.time < (len(rows) + 1) * seconds / ROWS:
                continue
            frames, used = counts.pop("frames"), time.process_time() - cpu
            disk = sum(file.stat().st_size for file in Path(folder).rglob("*"))
            rows.append(
                [
                    f"{each.time / 3600:.2g}",
                    counts["people"],
                    f"{counts.pop('moving', 0) / frames:.0%}",
                    f"{used / frames * 1e3:.1f}",
                    f"{psutil.Process().memory_info().rss / 1e6:.0f}",
                    f"{counts['incidents']}, {len(IncidentStore(folder).incidents())}",
                    f"{disk / 1e6:.0f}",
                ]
            )
            cpu += used
    header = ["hour", "people so far", "robot moving", "CPU a frame, ms", "memory, MB"]
    return table([*header, "incidents saved, kept", "disk, MB"], rows)
