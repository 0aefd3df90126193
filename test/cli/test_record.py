import errno
import signal
import subprocess
from dataclasses import replace
from itertools import count

import pytest

from har_nodes import InputError, SkeletonFrame, read_skeletons, write_skeletons
from har_nodes.recordings.collector import Collector
from har_nodes.recordings.datasets import load_takes
from har_nodes.recordings.labels import read_labels
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.simulation import scripts

WAVE = list(scripts.take("wave").skeletons())
TICK = 10**8  # nanoseconds between frames
QUICK = ["--seconds", "0.5", "--countdown", "0"]


@pytest.fixture
def camera(ros, tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "wave.csv"
    write_skeletons(path, WAVE[:10])
    return ros.start("replay", recording=path, loop=True, restamp=True)


def files(folder):
    return sorted(file.name for file in folder.iterdir())


def test_takes_are_kept_redone_and_skipped(camera, har, tmp_path):
    answers = ["", "r", "", "s", "", ""]  # a: start, redo, keep. b: skip. c: start, keep.
    options = ["--subject", "S1", "--labels", "A,b, c/d", "--takes", 1, *QUICK]
    result = har("record", tmp_path, *options, input="\n".join(answers) + "\n")
    assert "tracked in 100%" in result.stdout
    assert files(tmp_path) == ["a_s1_t2.csv.gz", "c_d_s1_t1.csv.gz", "labels.csv"]
    takes = load_takes([tmp_path])
    assert [(take.subject, take.intervals[0].label) for take in takes] == [
        ("s1", "a"),
        ("s1", "c/d"),
    ]


@pytest.mark.parametrize("end", ["interrupt", "kill"])
def test_no_finished_take_is_lost(ros, camera, tmp_path, end):
    options = ["--subject", 1, "--labels", "a", "--takes", 99, "--no-ask", *QUICK]
    process = ros.run("har", "record", tmp_path, *options)
    ros.wait(lambda: "take 3 of" in process.output)
    getattr(process, end)()
    process.wait()
    assert len(load_takes([tmp_path])) >= 2
    assert "Traceback" not in process.output


@pytest.mark.parametrize("end", ["interrupt", "kill"])
def test_the_take_under_way_is_not_lost(ros, camera, tmp_path, end):
    options = ["--subject", 1, "--labels", "a", "--seconds", 600, "--countdown", 0, "--no-ask"]
    process, take = ros.run("har", "record", tmp_path, *options), tmp_path / "a_1_t1.csv.gz"
    ros.wait(lambda: take.exists() and take.stat().st_size > 5000)
    getattr(process, end)()
    process.wait()
    assert len(list(read_skeletons(take))) >= 5
    if end == "interrupt":
        assert process.returncode == 0 and "cut short" in process.output
        assert [row.recording for row in read_labels(tmp_path)] == [take.name]


def test_images_are_stored_with_the_skeletons(ros, camera, tmp_path):
    from support.cameras import DRIVERS, Live

    ros.start("kinect_bridge", camera="orbbec")
    driver = Live(ros, DRIVERS["orbbec"])
    ros.wait(lambda: ros.status("kinect_bridge").get("registration") == "from /tf_static")
    camera.send_signal(signal.SIGSTOP)  # the skeletons connect later than the images
    options = ["--subject", 1, "--labels", "a", "--seconds", 600, "--countdown", 0, "--no-ask"]
    process = ros.run("har", "record", tmp_path, "--images", *options)
    ros.wait(lambda: ros.node.count_subscribers("/har/depth/image"))
    driver.stamps.clear()
    ros.wait(lambda: len(driver.stamps) > 45)
    assert "Go:" not in process.output
    camera.send_signal(signal.SIGCONT)
    ros.wait(lambda: any(each.stat().st_size > 2**20 for each in tmp_path.rglob("*.mcap")))
    process.interrupt()
    assert "1 take added" in process.output, process.output
    [row] = read_labels(tmp_path)
    images = list(read_rgbd(tmp_path / row.recording))
    assert all(frame.depth.any() for frame in images)
    assert any(frame.color is not None for frame in images)
    assert {frame.tracks for frame in read_skeletons(tmp_path / row.recording)} == {(1,)}


def test_a_take_loses_no_frame_when_the_recorder_stalls(ros, tmp_path):
    from har_nodes.ros.topics.base import RAW_SKELETONS, new

    publisher = ros.node.create_publisher(RAW_SKELETONS.message_type, RAW_SKELETONS.topic, 100)
    stamps, take = count(TICK, TICK), tmp_path / "a_1_t1.csv.gz"

    def send():
        publisher.publish(RAW_SKELETONS.encode(replace(WAVE[0], stamp=next(stamps)), new))

    options = ["--subject", 1, "--labels", "a", "--seconds", 600, "--countdown", 0, "--no-ask"]
    process = ros.run("har", "record", tmp_path, *options)
    ros.node.create_timer(0.1, send)
    ros.wait(take.exists)
    process.send_signal(signal.SIGSTOP)
    for _ in range(20):
        send()
    process.send_signal(signal.SIGCONT)
    size = take.stat().st_size
    ros.wait(lambda: take.stat().st_size > size + 2000)
    process.interrupt()
    kept = [frame.stamp for frame in read_skeletons(take)]
    assert len(kept) > 20 and kept == list(range(kept[0], kept[-1] + 1, TICK))


def test_a_take_with_images_needs_images(tmp_path):
    with pytest.raises(InputError, match="no images"):
        Collector(tmp_path, "1", images=True).add("wave", WAVE[:10])
    assert files(tmp_path) == []


def test_ctrl_c_at_a_prompt_ends_cleanly(ros, camera, tmp_path):
    command = ["har", "record", tmp_path, "--subject", "1", "--labels", "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.read(7) == b"a, take"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_a_full_disk_costs_only_the_take_under_way(tmp_path):
    def until_full():
        yield from WAVE[:10]
        raise OSError(errno.ENOSPC, "No space left on device")

    collector = Collector(tmp_path, "1", images=False)
    first = collector.add("wave", WAVE)
    with pytest.raises(OSError, match="No space"):
        collector.add("wave", until_full())
    assert files(tmp_path) == ["labels.csv", first.row.recording]
    assert read_labels(tmp_path) == [first.row]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "no frames"),
        ([SkeletonFrame.of(each.stamp, (), []) for each in WAVE], "nobody"),
        (WAVE[:5] + [SkeletonFrame.of(each.stamp, (), []) for each in WAVE[5:]], "tracked in only"),
        (list(scripts.crowd(2, 2).skeletons()), "one person at a time"),
        (WAVE * 2, "time jumps back"),
    ],
)
def test_a_take_that_is_no_use_is_refused(tmp_path, frames, message):
    with pytest.raises(InputError, match=message):
        Collector(tmp_path, "1", images=False).add("wave", frames)
    assert files(tmp_path) == []
