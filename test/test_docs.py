"""The docs' examples run as they are written, and their links lead somewhere."""

import os
import re
import runpy
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

from support.frames import read_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.cell
def test_the_tutorial(ros, tmp_path):
    script = "\n".join(["trap 'kill $(jobs -p) || true' EXIT", *blocks("docs/tutorial.md", "bash")])
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 take added" in result.stdout
    assert len(re.findall(r"track 1 +wave +\S+ +caution", result.stdout)) >= 2


def test_the_commissioning_guide(tmp_path):
    script = "\n".join(
        ['har() { "$PYTHON" -m har_nodes "$@"; }', *blocks("docs/commissioning.md", "bash")]
    )
    environment = {**os.environ, "PYTHON": sys.executable}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    states = " ".join(
        state for state, _ in groupby(row["state"] for row in read_rows(tmp_path / "decisions.csv"))
    )
    assert re.search(r"RUN.* STOP.* (SLOW|RUN)$", states), result.stdout
    assert len({row["person"] for row in read_rows(tmp_path / "people.csv")}) == 1


def test_the_python_examples(har, tmp_path):
    har("simulate", tmp_path / "demo.csv")
    stream, single, decisions = (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        for code in blocks("docs/python.md", "python")
    )
    assert re.search(r"^2 fall \S+ DANGER$", stream, re.MULTILINE)
    assert "track=7, label='unknown'" in single
    assert re.search(r" s STOP track 2 fell", decisions)


def test_the_example_of_a_regression_test(tmp_path):
    names = {}
    exec(*blocks("docs/replay.md", "python"), names)
    names["test_a_fall_stops_the_robot_by_4_s"](tmp_path)
    names["test_someone_who_walks_by_far_off_never_stops_it"](tmp_path)


def test_the_parameter_reference_is_current():
    pytest.importorskip("rclpy")
    page = runpy.run_path(str(ROOT / "docs/parameters.py"))["page"]()
    assert (ROOT / "docs/parameters.md").read_text() == page, "run: python docs/parameters.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", text):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
    assert not re.findall(r"<!-- (\w+) -->\s*<!-- /", text)
