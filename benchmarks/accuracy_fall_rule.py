"""The silhouette fall rule on TST Fall Detection v2, whose bones stand in for a body's surface."""

import csv
from collections import Counter

import numpy as np

from benchmarks.harness import data, table
from benchmarks.tst_silhouettes import tst_silhouettes
from har_nodes.core.frames import SECOND
from har_nodes.recognition.falls import FallRule
from har_nodes.recordings.labels import read_labels


def measure() -> str:
    folder = data() / "tst_fall"
    with (folder / "falls.csv").open() as file:
        impacts = {row["recording"]: float(row["impact"]) for row in csv.DictReader(file)}
    takes = [(row, tst_silhouettes(folder / row.recording)) for row in read_labels(folder)]
    rows = []
    for odd, rate in ((False, 30), (False, 15), (False, 5), (True, 15)):
        own = [(row, frames) for row, frames in takes if int(row.subject) % 2 == odd]
        delays, kept, false = [], 0, Counter[str]()
        for row, frames in own:
            rule = FallRule()
            down = [(frame.stamp, bool(rule(frame))) for frame in frames[:: 30 // rate]]
            alarms = [(stamp - frames[0].stamp) / SECOND for stamp, fallen in down if fallen]
            if alarms and row.recording in impacts:
                delays.append(alarms[0] - impacts[row.recording])
                kept += down[-1][1]
            elif alarms:
                false[row.label] += 1
        falls = sum(row.recording in impacts for row, _ in own)
        kinds = "".join(f"; {count} {label}" for label, count in false.most_common())
        rows.append(
            [
                "odd (numbers set)" if odd else "even (held out)",
                rate,
                f"{len(delays)} of {falls}",
                kept,
                f"{np.median(delays):.2f}",
                f"{false.total()} of {len(own) - falls}{kinds.replace(';', ':', 1)}",
            ]
        )
    header = ["subjects", "Hz", "falls found", "held to the end", "median s after impact"]
    return table([*header, "false alarms"], rows)
