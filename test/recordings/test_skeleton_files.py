import gzip
import re
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SkeletonFrame
from har_nodes.core.limits import MAX_PEOPLE
from har_nodes.recordings.skeleton_files import read_skeletons, write_skeletons
from har_nodes.simulation import scripts
from support.frames import assert_same_frames

FRAMES = [*islice(scripts.crowd(2).skeletons(dropout=0.1), 5), SkeletonFrame.of(2 * 10**18, (), [])]


@pytest.fixture
def clean(tmp_path):
    write_skeletons(tmp_path / "clean.csv", FRAMES)
    return (tmp_path / "clean.csv").read_text()


def read(tmp_path, text):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    return list(read_skeletons(tmp_path / "saved.csv"))


def each_row(change):
    return lambda text: "\n".join(",".join(change(line.split(","))) for line in text.splitlines())


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.mcap", "a.db3", "folder"])
def test_every_format_keeps_every_bit(tmp_path, name):
    write_skeletons(tmp_path / name, FRAMES)
    assert_same_frames(read_skeletons(tmp_path / name), FRAMES)


@given(
    st.lists(st.integers(-(10**12), 2 * 10**18), min_size=1, max_size=5, unique=True),
    st.lists(st.integers(0, 2**32 - 1), max_size=3, unique=True),
)
def test_any_stamps_and_tracks_survive_a_file(tmp_path_factory, stamps, tracks):
    positions = np.random.default_rng(0).normal(size=(len(tracks), 20, 3))
    frames = [SkeletonFrame.of(stamp, tuple(tracks), positions) for stamp in stamps]
    path = tmp_path_factory.mktemp("file") / "a.csv"
    write_skeletons(path, frames)
    assert_same_frames(read_skeletons(path), frames)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Cell 4, time and track data\n\n" + text,
        lambda text: text.replace("\n", "\n\n,,,\n"),
        lambda text: text.upper(),
        lambda text: re.sub(",+\n", "\n", text),
        each_row(lambda cells: cells[::-1]),
        each_row(lambda cells: ["note", *cells]),
        each_row(lambda cells: [cell or "NA" if cells[1] else cell for cell in cells]),
        each_row(lambda cells: [f'"{cell.replace(".", ",")}"' for cell in cells]),
    ],
)
def test_a_file_from_a_spreadsheet_reads_like_the_clean_one(tmp_path, clean, save):
    assert_same_frames(read(tmp_path, save(clean)), FRAMES)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,1,0,0,2\n0.1,1,0,zero,2", "line 3: head_y is 'zero', which is not a number"),
        ("0,one,0,0,2", "line 2: track is 'one'"),
        (",1,0,0,2", "line 2: time is ''"),
        ("0,1,0,1,0,2,2,5", "line 2: 8 cells, but the header has 5"),
        ("0,1,100,200,2500", "millimetres"),
        ("1700000000000,1,0,0,2", "too large to be seconds"),
        ("\n".join(f"{33 * i},1,0,0,2" for i in range(20)), "milliseconds"),
        ("", "no frames"),
        ("\n".join(f"0,{i},0,0,2" for i in range(MAX_PEOPLE + 1)), f"more than {MAX_PEOPLE}"),
        ("0," * 40_000, "longer than"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_rows_name_the_line_and_the_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=rf"saved\.csv.*{message}"):
        read(tmp_path, f"time,track,head_x,head_y,head_z\n{rows}\n")


def test_a_misspelt_column_is_not_taken_as_a_missing_joint(tmp_path, clean):
    with pytest.raises(InputError, match="no column head_y"):
        read(tmp_path, clean.replace("head_y", "haed_y"))


def test_a_cut_off_archive_is_an_error(tmp_path, clean):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(clean.encode())[:-200])
    with pytest.raises(InputError, match="cut off"):
        list(read_skeletons(tmp_path / "cut.csv.gz"))


@given(st.data())
def test_damage_gives_frames_or_a_clear_error(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("file") / "a.csv"
    write_skeletons(path, FRAMES[:2])
    content = bytearray(path.read_bytes())
    for _ in range(data.draw(st.integers(1, 6))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(
            st.sampled_from(b'",;\n\0\xffe-9')
        )
    path.write_bytes(content)
    try:
        assert all(frame.positions.shape[1:] == (20, 3) for frame in read_skeletons(path))
    except InputError as error:
        assert str(path) in str(error)


def test_a_path_may_begin_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_skeletons("~/a.csv", [SkeletonFrame.of(7, (), [])])
    assert [frame.stamp for frame in read_skeletons("~/a.csv")] == [7]
    assert (tmp_path / "a.csv").exists()
