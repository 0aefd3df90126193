"""Latches on every real skeleton recording, by models that never saw the subject.

The starter's recipe is trained on half of each set's subjects and run on the other half, both ways.
The example arm stands well away, so a loss of speed is the labels' or the tracker's doing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import data, table
from har_nodes import starter
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND
from har_nodes.core.robot import Shape, read_robot
from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.core.takes import Take
from har_nodes.recognition.evaluation.folds import split
from har_nodes.recognition.model import Model
from har_nodes.recognition.stages import Recognizer
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Supervisor

CLEARANCE = 3.5  # metres from the arm to where the person's hips come nearest
ARM = read_robot(resource("config/robots/arm.yaml"))


def decisions(take: Take, model: Model) -> Iterator[SafetyFrame]:
    """What a supervisor that was already running decides at each frame."""
    first, recognize = take.frames[0], Recognizer(model)
    nearest = np.nanmin([frame.positions[0, 0, 2] for frame in take.frames])
    volume = (Shape(first.frame_id, (0, 0, float(nearest) - CLEARANCE - 0.5), radius=0.5),)
    robot = replace(
        ARM, motion=replace(ARM.motion, fixed_frame=""), volume=volume, keep_out=(), cameras=()
    )
    supervisor = Supervisor(SafetySettings(), robot, robot.transforms())
    empty = first.of(0, (), [], first.frame_id)
    lead = [replace(empty, stamp=first.stamp - n * SECOND // 10) for n in range(25, 0, -1)]
    for frame in [*lead, *take.frames]:
        now, clock = (frame.stamp - first.stamp) / SECOND, frame.stamp + SECOND // 20
        supervisor.observe("skeletons/raw", frame, now, clock)
        supervisor.observe("activities", recognize(frame), now, clock)
        decision = supervisor.decide(now, clock)
        if frame.tracks:
            yield decision


def held_out() -> Iterator[tuple[Take, Model]]:
    takes = starter.load_sources(data())
    for train, test in split(takes, "halves"):
        model = starter.train([takes[row] for row in train], data())
        yield from ((takes[row], model) for row in test)


def measure() -> str:
    falls, counts = starter.fall_times(data()), defaultdict[str, Counter[str]](Counter)
    for take, model in held_out():
        states = list(decisions(take, model))
        fell = take.name in falls
        for name in ["tst_fall, the falls"] if fell else [take.source, "**all with no fall**"]:
            counts[name].update(
                takes=1,
                seconds=take.duration,
                latches=states[-1].latched,
                stops=any(" fell" in each.reason for each in states),
                frames=len(states),
                full=sum(each.state == State.RUN for each in states),
            )
    rows = [
        (
            name,
            n["takes"],
            f"{n['seconds'] / 60:.1f}",
            n["stops"],
            n["latches"],
            *(
                ("", "")
                if name.endswith("falls")
                else (f"{n['latches'] / n['seconds'] * 3600:.2f}", f"{n['full'] / n['frames']:.1%}")
            ),
        )
        for name, n in sorted(counts.items(), key=lambda each: each[0].replace("*", "z"))
    ]
    header = ("recordings", "takes", "minutes", "stopped for a fall", "latched", "an hour")
    return table((*header, "at full speed"), rows)
