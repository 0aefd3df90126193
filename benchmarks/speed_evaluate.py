"""Leaving one subject out, from the files to the score, beside MiniRocket and ridge."""

import time

from benchmarks import minirocket
from benchmarks.clip_sets import SETS, percent, takes
from benchmarks.harness import table
from har_nodes.recognition.evaluation import evaluate
from har_nodes.recognition.evaluation.folds import split
from har_nodes.recognition.model import Recipe

NEEDS_PEERS = True


def measure() -> str:
    some = takes("utkinect")[:4]
    minirocket.clip_accuracy(some, split(some, "halves"))  # its compilation is not counted
    rows = []
    for name in ("utkinect", "msr_action3d"):
        began = time.process_time()
        ours = evaluate(Recipe.of("pooled"), takes(name), jobs=1).scores()["accuracy"]
        between = time.process_time()
        found = takes(name)
        theirs = minirocket.clip_accuracy(found, split(found, "loso"))
        our_time, their_time = between - began, time.process_time() - between
        cells = [f"{t:.1f} s ({percent(x)}%)" for t, x in ((our_time, ours), (their_time, theirs))]
        rows.append([SETS[name], *cells, f"{their_time / our_time:.1f}×"])
    return table(["`loso`, one thread (accuracy)", "`pooled`", "MiniRocket", "speed-up"], rows)
