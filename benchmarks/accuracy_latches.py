"""Latches on every real recording, by models that never saw the subject.

The starter's recipe is trained on half of the subjects and run on the other half, both ways.
The example arm stands well away, so a loss of speed is the labels' or the tracker's doing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import data, table
from har_nodes import offline, starter
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND, ActivityFrame, SkeletonFrame
from har_nodes.core.robot import Robot, Shape, read_robot
from har_nodes.core.safety_state import SafetyFrame, State
from har_nodes.recognition.evaluation.folds import split
from har_nodes.recognition.model import Model
from har_nodes.recordings.labels import read_labels
from har_nodes.safety.person import measurements
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.supervisor import Frame, Supervisor

CLEARANCE = 3.0  # metres from the arm to the nearest point that anyone reaches
AGE = SECOND // 20
BAGS = ("utd_rgbd", "utd_depth")  # of utd_mhad's subjects
MOTION = replace(read_robot(resource("config/robots/arm.yaml")).motion, fixed_frame="")
FALLS, OTHERS = "tst_fall, the falls", "**all with no fall**"


def decisions(path: Path, model: Model) -> Iterator[SafetyFrame]:
    """What a supervisor that was already at full speed decides at each frame."""
    moments: list[dict[str, Frame]] = []
    for each in offline.recognize(path, model):
        heard = {"silhouettes": each.silhouettes, "skeletons/raw": each.skeletons}
        moments.append({t: f for t, f in {**heard, "activities": each.activities}.items() if f})
    bodies = [f for each in moments for f in each.values() if not isinstance(f, ActivityFrame)]
    depths = [np.min(at[:, 2], initial=9) for frame in bodies for _, at, _ in measurements(frame)]
    first = bodies[0]
    centre = (0, 0, float(min(depths, default=0)) - CLEARANCE - 0.5)
    robot = Robot(MOTION, (Shape(first.frame_id, centre, radius=0.5),))
    supervisor = Supervisor(SafetySettings(sources=tuple(moments[0])), robot, robot.transforms())

    def step(heard: dict[str, Frame]) -> SafetyFrame:
        stamp = heard["activities"].stamp
        now = (stamp - first.stamp) / SECOND
        for topic, frame in heard.items():
            supervisor.observe(topic, frame, now, stamp + AGE)
        return supervisor.decide(now, stamp + AGE)

    nobody = SkeletonFrame.of(0, (), [], first.frame_id)
    for stamp in range(first.stamp - 3 * SECOND, first.stamp, SECOND // 10):
        empty = {topic: replace(nobody, stamp=stamp) for topic in moments[0]}
        step(empty | {"activities": ActivityFrame(stamp, first.frame_id, ())})
    return map(step, moments)


def held_out() -> Iterator[tuple[str, Path, Model]]:
    """Every recording, with its set's name and a model."""
    takes = starter.load_sources(data())
    for train, _ in split(takes, "halves"):
        model = starter.train([takes[row] for row in train], data())
        known = {takes[row].subject for row in train}
        for source in (*starter.SOURCES, *BAGS):
            rows = read_labels(data() / source)
            for name in dict.fromkeys(row.recording for row in rows if row.subject not in known):
                yield source, data() / source / name, model
    yield from (("scenes", path, model) for path in sorted(data().glob("scenes/*.mcap")))


def measure() -> str:
    falls, counts = starter.fall_times(data()), defaultdict[str, Counter[str]](Counter)
    for source, path, model in held_out():
        states = list(decisions(path, model))
        for name in [FALLS] if str(path) in falls else [source, OTHERS]:
            counts[name].update(
                takes=1,
                stamps=states[-1].stamp - states[0].stamp,
                latches=states[-1].latched,
                frames=len(states),
                full=sum(each.state == State.RUN for each in states),
            )
    rows = []
    for name in (*starter.SOURCES, *BAGS, "scenes", OTHERS, FALLS):
        n = counts[name]
        hours = n["stamps"] / SECOND / 3600
        rates = (f"{n['latches'] / hours:.2f}", f"{n['full'] / n['frames']:.1%}")
        rates = ("", "") if name == FALLS else rates
        rows.append((name, n["takes"], f"{hours * 60:.1f}", n["latches"], *rates))
    return table(("set", "recordings", "minutes", "latched", "an hour", "at full speed"), rows)
