"""`har report` on a month of simulated events, in a cell that is busy day and night."""

import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import table
from har_nodes.incidents.events import LABEL, STATE, STOP, EventWriter, LogEvent
from har_nodes.incidents.store import IncidentStore

START, MONTH = 1_772_323_200.0, 30 * 86400
LABELS = ("work", "walk", "stand", "unknown", "carry", "reach_up", "pick_up", "sit", "crouch")
ZONES = ("", "bench", "infeed", "outfeed")
CAUSES = {"PERSON": 20, "HIDDEN_PERSON": 2, "NOT_FREE": 2, "KEEP_OUT": 1, "FAULT": 0.2}
PEOPLE = 3
LABEL_SECONDS, STATE_SECONDS = 6.0, 10.0  # that each lasts, on average


def simulated(seconds: float) -> Iterator[LogEvent]:
    chance, labelled, now = random.Random(0), [0.0] * PEOPLE, 0.0
    while now < seconds:
        for state in ("RUN", "SLOW", "STOP", "SLOW"):
            [cause] = chance.choices(list(CAUSES), list(CAUSES.values()))
            length = chance.expovariate(1 / STATE_SECONDS)
            lost = length * {"RUN": 0, "SLOW": chance.random(), "STOP": 1}[state]
            about = state, "track 7 is 1.2 m from the robot", cause if lost else "NONE"
            yield LogEvent(START + now, STATE, *about, seconds=length, lost=lost)
            if state == "STOP":
                x, y = chance.gauss(3.2, 0.6), chance.gauss(chance.choice([-1.5, 0.2]), 0.4)
                yield LogEvent(START + now, STOP, *about, x=x, y=y, seconds=length, lost=lost)
            now += length
        for person in range(PEOPLE):
            while labelled[person] < now:
                length = chance.expovariate(1 / LABEL_SECONDS)
                label = LABELS[min(int(chance.expovariate(0.4)), len(LABELS) - 1)]
                began, zone = START + labelled[person], chance.choice(ZONES)
                yield LogEvent(began, LABEL, label, "safe", "", zone, person, seconds=length)
                labelled[person] += length


def fill(store: IncidentStore, seconds: float) -> int:
    events, count = simulated(seconds), 0
    with closing(EventWriter(store.events.path)) as writer:
        while batch := list(islice(events, 100_000)):
            writer.write(batch)
            count += len(batch)
    return count


def measure() -> str:
    with TemporaryDirectory() as folder:
        store = IncidentStore(folder)
        count, rows = fill(store, MONTH), []
        spans = {"the month": [], "one shift": ["--to", "2026-03-16 14:00", "--last", "8h"]}
        for name, span in spans.items():
            page = Path(folder, "report.html")
            command = [sys.executable, "-m", "har_nodes", "report", folder, "-o", str(page), *span]
            began, before = time.perf_counter(), _cpu()
            subprocess.run(command, check=True, capture_output=True)
            rows.append((name, f"{time.perf_counter() - began:.2f}", f"{_cpu() - before:.2f}"))
        size = store.events.path.stat().st_size / 1e6
    header = ("report on", "seconds", "of CPU")
    return f"{table(header, rows)}\n\nThe log holds {count:,} events in {size:.0f} MB."


def _cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
