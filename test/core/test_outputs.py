import gzip

import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.outputs import check_outputs

SKELETONS = "time,track,head_x,head_y,head_z\n0,1,0,0,2\n"
RESULTS = "recording,time,track,label,confidence,danger\nhead_x.csv,0,1,walk,0.9,safe\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("take.csv", SKELETONS.encode()),
        ("take.csv.gz", gzip.compress(SKELETONS.encode(), mtime=0)),
        ("cut.csv.gz", gzip.compress(SKELETONS.encode(), mtime=0)[:-12]),
        ("excel.txt", "Monday\nTime;Track;Head X (m);Head Y (m);Head Z (m)\n".encode("utf-16")),
        ("shift.MCAP", b"any"),
        ("shift_0.db3", b"any"),
        ("metadata.yaml", b"any"),
        ("labels.csv", b"any"),
        ("robot.yaml", b"top_speed: 1"),
    ],
)
def test_recordings_and_labels_are_replaced_only_on_request(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"{name}: holds .*--overwrite"):
        check_outputs([tmp_path / name], [], overwrite=False)
    check_outputs([tmp_path / name], [], overwrite=True)


def test_new_files_and_earlier_results_may_be_written(tmp_path):
    (tmp_path / "results.csv").write_text(RESULTS)
    (tmp_path / "film.mp4").write_bytes(bytes(range(256)))
    (tmp_path / "empty.mcap").touch()
    check_outputs([*tmp_path.iterdir(), tmp_path / "new.csv", None], [tmp_path, "", None], False)


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    (tmp_path / "robot.yaml").write_text("a: 1")
    (tmp_path / "link.yaml").symlink_to("robot.yaml")
    with pytest.raises(InputError, match="is an input"):
        check_outputs([tmp_path / "robot.yaml"], [str(tmp_path / "link.yaml")], overwrite=True)


def test_two_outputs_cannot_share_a_name(tmp_path):
    with pytest.raises(InputError, match="two outputs"):
        check_outputs([tmp_path / "a.csv", tmp_path / "x/../a.csv"], [], overwrite=True)
