"""Every command that works on files, at a usual size and at ten times that."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import data, table
from har_nodes.recordings.labels import read_labels, write_labels
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.simulation import scripts

Words = list[object]


def _har(*words: object) -> float:
    began = time.perf_counter()
    subprocess.run(["har", *map(str, words)], capture_output=True, check=True)
    return time.perf_counter() - began


def _jobs(folder: Path) -> dict[tuple[str, str], Callable[[int], Words]]:
    """For each command and what grows: its words for a job so many times the usual size."""

    def crowd(people: int, minutes: int) -> Path:
        path = folder / f"{people}_{minutes}.csv"
        if not path.exists():
            write_skeletons(path, scripts.crowd(people, 60 * minutes).skeletons())
        return path

    def clips(labels: int, takes: int) -> Path:
        """Real clips of four subjects; a label is one of UTD-MHAD's actions."""
        source, path = data() / "utd_mhad", folder / f"set_{labels}_{takes}"
        rows = [row for row in read_labels(source) if int(row.subject) <= 4]
        names = sorted({row.label for row in rows})[:labels]
        path.mkdir(exist_ok=True)
        kept = [row for row in rows if row.label in names]
        for copy in range(takes):
            if not (link := path / str(copy)).exists():
                link.symlink_to(source)
        copies = [replace(r, recording=f"{n}/{r.recording}") for r in kept for n in range(takes)]
        write_labels(path, copies)
        return path

    def originals(count: int) -> Path:
        path = folder / f"originals_{count}"
        path.mkdir()
        for take in range(count):
            sample = data() / "originals/a01_s01_e01_skeleton3D.txt"
            shutil.copyfile(sample, path / f"a01_s01_e{take}_skeleton3D.txt")
        return path

    out, model = folder / "out.csv", folder / "model.npz"
    return {
        ("recognize", "1 → 10 minutes"): lambda n: [crowd(2, n), "--csv", out],
        ("recognize", "2 → 20 people"): lambda n: [crowd(2 * n, 1), "--csv", out],
        ("run", "1 → 10 minutes"): lambda n: ["--replay", crowd(2, n), "--rate", 0],
        ("run", "2 → 20 people"): lambda n: ["--replay", crowd(2 * n, 1), "--rate", 0],
        ("convert", "1 → 10 minutes"): lambda n: [crowd(2, n), folder / "out.mcap", "--overwrite"],
        ("train", "2 → 20 labels"): lambda n: [clips(2 * n, 1), "-o", model],
        ("train", "64 → 640 clips"): lambda n: [clips(4, n), "-o", model],
        ("evaluate", "2 → 20 labels"): lambda n: [clips(2 * n, 1)],
        ("evaluate", "64 → 640 clips"): lambda n: [clips(4, n)],
        ("import", "50 → 500 files"): lambda n: [
            "msr_action3d",
            originals(50 * n),
            folder / f"{n}",
        ],
        ("simulate", "1 → 10 minutes"): lambda n: [out, "--scene", "crowd", "--seconds", 60 * n],
    }


def measure() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for (command, growth), words in _jobs(Path(folder)).items():
            usual, large = (_har(command, *words(size)) for size in (1, 10))
            figures = f"{usual:.1f}", f"{large:.1f}", f"{large / usual:.1f}×"
            rows.append((f"`har {command}`", growth, *figures))
    return table(("command", "job", "usual, s", "ten times, s", "growth"), rows)
