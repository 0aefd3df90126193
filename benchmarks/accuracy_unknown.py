"""What `pooled` says, as a stream, about actions that it was never trained on."""

from benchmarks.clip_sets import takes as load
from benchmarks.harness import table
from benchmarks.recognition import models, play, raised, share


def measure() -> str:
    takes = load("utd_mhad")
    actions = sorted({take.intervals[0].label for take in takes})
    rows = []
    for first, role in ((1, "used for development"), (3, "never used for development")):
        left_out = actions[first::4]
        silent, right, wrong = [], [], []
        for model, tests in models(takes, "halves", without=left_out):
            for take in tests:
                labels, truth = raised(play(model, take)), take.intervals[0].label
                if truth in left_out:
                    silent.append(not labels)
                else:
                    right.append(truth in labels)
                    wrong.append(bool(labels - {truth}))
        rows.append([f"{', '.join(left_out)} ({role})", *map(share, (silent, right, wrong))])
    header = ["UTD-MHAD, `halves`; actions left out", "these raise no label, %"]
    return table([*header, "the others raise the right one, %", "and a wrong one, %"], rows)
