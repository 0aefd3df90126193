"""Tables that are written as a command runs."""

import gzip
import resource
import signal
import subprocess
import sys

import pytest

from har_nodes.core.errors import InputError
from har_nodes.recordings.tables import open_table, replace_table, write_table

WRITER = """
import itertools, os, sys
from pathlib import Path
from har_nodes.recordings.tables import write_table

path = Path(sys.argv[1])
with write_table(path, ["n"]) as write:
    for n in itertools.count():
        write([n])
        if n >= 99 and path.stat().st_size > 99:
            os.kill(os.getpid(), int(sys.argv[2]))
"""


def numbers(path):
    with open_table(path, ["n"]) as table:
        return [int(cells[0]) for cells in table]


@pytest.mark.parametrize(
    ("name", "end"),
    [("a.csv", signal.SIGKILL), ("a.csv", signal.SIGINT), ("a.csv.gz", signal.SIGKILL)],
)
def test_rows_outlive_the_process(tmp_path, name, end):
    subprocess.run([sys.executable, "-c", WRITER, tmp_path / name, str(+end)], capture_output=True)
    kept = numbers(tmp_path / name)
    assert len(kept) >= 100 and kept == list(range(len(kept)))
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
@pytest.mark.parametrize("rows", [0, 3])
def test_a_run_that_ends_well_replaces_the_older_table(tmp_path, name, rows):
    (tmp_path / name).write_text("older")
    with write_table(tmp_path / name, ["n"]) as write:
        for n in range(rows):
            write([n])
    assert numbers(tmp_path / name) == list(range(rows))


@pytest.mark.parametrize("writing", [replace_table, write_table])
@pytest.mark.parametrize(("name", "mark"), [("a.csv", ","), ("a.tsv", "\t"), ("a.TSV.gz", "\t")])
def test_the_separator_is_the_one_that_the_name_promises(tmp_path, writing, name, mark):
    with writing(tmp_path / name, ["n", "label"]) as write:
        write([1, "wave"])
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt") as file:
        assert file.read() == f"n{mark}label\n1{mark}wave\n"
    assert numbers(tmp_path / name) == [1]


def test_a_failure_before_the_first_row_changes_nothing(tmp_path):
    (tmp_path / "old.csv").write_text("older")
    for name in ("old.csv", "new.csv"):
        with pytest.raises(InputError), write_table(tmp_path / name, ["n"]):
            raise InputError("no such recording")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.csv", "older")]


def test_a_missing_folder_is_refused_before_the_first_row(tmp_path):
    with pytest.raises(InputError, match="cannot write"), write_table(tmp_path / "no/a.csv", ["n"]):
        pytest.fail("the run began")


@pytest.mark.parametrize("name", ["a.csv", "a.mcap"])
def test_a_full_disk_gives_one_line_that_names_the_file(har, tmp_path, monkeypatch, name):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave cut-off .pyc files

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = har("simulate", name, "--seconds", 1, cwd=tmp_path, fails=True, preexec_fn=limit)
    assert result.stderr == f"har: {name}: File too large\n"
    assert not list(tmp_path.iterdir())


def test_a_table_that_fills_the_disk_keeps_its_whole_rows(tmp_path):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 + 5 * 10 + 3, before[1]))
    try:
        with pytest.raises(OSError) as error, write_table(tmp_path / "a.csv", ["n"]) as write:
            for n in range(1000, 1020):
                write([n])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert error.value.filename == str(tmp_path / "a.csv")
    assert numbers(tmp_path / "a.csv") == list(range(1000, 1010))
