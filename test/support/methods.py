"""Small simulated takes, and a `dsd` recipe that trains on them in a blink."""

from dataclasses import replace
from functools import cache

from har_nodes.core.frames import SECOND
from har_nodes.core.takes import Take
from har_nodes.recognition.model import Recipe
from har_nodes.recordings.labels import LabelRow, write_labels
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.simulation import scripts

LABELS = ("pick_up", "wave")
QUICK = {"joints": "3", "components": 8, "clip_frames": 8, "max_windows": 100}
QUICK_OPTIONS = ["--method=dsd", *(f"--set={name}={value}" for name, value in QUICK.items())]


def quick_recipe(**settings):
    return Recipe.of("dsd", **QUICK | settings)


@cache
def take(label, subject):
    """A take with one interval; the standing before and after it is `unknown`."""
    scene = scripts.take(label, subject)
    frames = list(scene.skeletons(rate=15))
    intervals = tuple(each for _, each in scene.labels() if each.label == label)
    duration = (frames[-1].stamp - frames[0].stamp) / SECOND
    name = f"{label}_{subject}.csv"
    return Take(name, "cell", str(subject), frames[0].stamp, frames, intervals, duration)


def takes(subjects=(1, 2, 3, 4), labels=LABELS):
    return [take(label, subject) for subject in subjects for label in labels]


def renamed(take, label):
    return replace(take, intervals=tuple(replace(each, label=label) for each in take.intervals))


def write_data_set(folder, takes):
    folder.mkdir()
    rows = []
    for each in takes:
        write_skeletons(folder / each.name, each.frames)
        rows += [LabelRow(each.name, each.subject, x.label, x.start, x.end) for x in each.intervals]
    write_labels(folder, rows)
    return folder
