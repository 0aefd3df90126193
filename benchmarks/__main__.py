"""Runs benchmarks, and writes each one's table between its marks in the docs."""

import argparse
import os
import re
import subprocess
import sys
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

from har_nodes.core.files import atomic

ROOT = Path(__file__).resolve().parents[1]
#: Peers need libraries that clash with ours, so they have an environment of their own.
PEERS = ROOT / ".venv-peers"
THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def record(name: str, text: str) -> None:
    marks = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in (ROOT / "docs").glob("*.md"):
        updated, found = marks.subn(lambda old: f"{old[1]}{text}\n{old[2]}", page.read_text())
        if found:
            with atomic(page) as draft:
                draft.write_text(updated)


def main() -> None:
    # They are read and not imported, since no one environment has what all of them need.
    sources = {path.stem: path.read_text() for path in sorted(ROOT.glob("benchmarks/[a-z]*.py"))}
    known = [name for name, source in sources.items() if "\ndef measure(" in source]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="+", help=f"names or patterns, from: {' '.join(known)}")
    patterns = parser.parse_args().names
    names = [name for name in known if any(fnmatch(name, each) for each in patterns)]
    if not names:
        parser.error(f"no such benchmark; choose from {' '.join(known)}")
    for variable in THREADS:
        os.environ.setdefault(variable, "1")

    for name in names:
        peers = "\nNEEDS_PEERS = True" in sources[name]
        python = str(PEERS / "bin/python") if peers else sys.executable
        if len(names) > 1 or (peers and Path(sys.prefix) != PEERS):
            subprocess.run([python, "-m", "benchmarks", name], cwd=ROOT, check=True)
        else:
            text = import_module(f"benchmarks.{name}").measure().strip()
            print(f"## {name}\n\n{text}\n", flush=True)
            record(name, text)


if __name__ == "__main__":
    main()
