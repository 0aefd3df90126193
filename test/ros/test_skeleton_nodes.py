"""The three skeleton nodes, each in its own process, as an outside client meets them."""

import signal
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

pytest.importorskip("rclpy")
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data

from har_nodes import SECOND, Danger, Recognizer, SkeletonFrame, load_model, read_skeletons
from har_nodes.core.frames import DescriptorFrame
from har_nodes.recordings.labels import read_labels, write_labels
from har_nodes.ros.topics.base import ACTIVITIES, DESCRIPTORS, RAW_SKELETONS, new
from har_nodes.simulation import scripts
from support.frames import read_rows

NODES = ("skeleton_preprocessor", "dsd_featurizer", "activity_classifier")
WAVE = list(scripts.take("wave").skeletons(rate=15))


class Client:
    """Starts the nodes, and feeds them one frame at a time."""

    def __init__(self, ros, qos=100, **parameters):
        self.ros = ros
        self.nodes = [ros.start(name, **parameters) for name in NODES]
        self.heard = ros.collect(ACTIVITIES.message_type, "activities")
        self.publisher = ros.publisher(RAW_SKELETONS.message_type, "skeletons/raw", qos)
        self.sync()

    def sync(self):
        """Send empty frames until the chain answers."""
        self.heard.clear()
        stamps = iter(range(1, 10**9))
        self.ros.wait(lambda: self.heard or self.send(SkeletonFrame.of(next(stamps), (), [])))

    def send(self, frame):
        self.publisher.publish(RAW_SKELETONS.encode(frame, new))

    def label(self, frame):
        self.send(frame)
        self.ros.wait(lambda: ACTIVITIES.decode(self.heard[-1]).stamp == frame.stamp)
        return ACTIVITIES.decode(self.heard[-1])

    def set(self, **values):
        changes = [
            Parameter(name, value=str(each)).to_parameter_msg() for name, each in values.items()
        ]
        request = SetParameters.Request(parameters=changes)
        return self.ros.call(SetParameters, "activity_classifier/set_parameters", request).results[
            0
        ]


def later(frames, seconds):
    return [replace(frame, stamp=frame.stamp + seconds * SECOND) for frame in frames]


def test_a_bag_through_three_processes_gets_the_labels_of_recognize(ros, har, data, tmp_path):
    rows = [row for row in read_labels(data / "utkinect") if int(row.subject) % 2]
    write_labels(
        tmp_path, [replace(r, recording=str(data / "utkinect" / r.recording)) for r in rows]
    )
    model, bag, recording = tmp_path / "odd.npz", tmp_path / "bag", data / "utkinect/s02_e01.csv.gz"
    har("train", tmp_path, "-o", model, "--no-score", "--set=effort=0.15")
    har("convert", recording, bag)
    har("recognize", recording, "--model", model, "--csv", tmp_path / "out.csv")

    heard = ros.collect(ACTIVITIES.message_type, "activities")
    for name in NODES:
        ros.start(name, model=model)
    ros.wait(lambda: all(ros.status(name)["message"] for name in NODES))
    replay = ros.start("replay", recording=bag, lock_step=True, rate=0)
    frames = len(list(read_skeletons(recording)))
    ros.wait(lambda: replay.poll() is not None and len(heard) == frames)

    assert replay.returncode == 0, replay.output
    live = [each for message in heard for each in message.activities]
    offline = read_rows(tmp_path / "out.csv")
    assert [each.label for each in live] == [row["label"] for row in offline]
    assert [each.confidence for each in live] == pytest.approx(
        [float(row["confidence"]) for row in offline], abs=0.001
    )
    assert {"walk", "sit_down", "wave"} <= {each.label for each in live}


def test_of_two_real_people_only_the_one_who_falls_gets_a_fall(ros, data):
    names = ("walk_s01_t1", "fall_front_s01_t1")
    clips = [list(read_skeletons(data / f"tst_fall/{name}.csv.gz")) for name in names]
    client, fell = Client(ros, qos_profile_sensor_data), set()
    for index in range(max(map(len, clips))):
        people = {t: c[index] for t, c in enumerate(clips, 1) if index < len(c) and c[index].tracks}
        positions = [frame.positions[0] for frame in people.values()]
        frame = SkeletonFrame.of(100 * SECOND + index * SECOND // 30, tuple(people), positions)
        labels = client.label(frame).activities
        fell |= {(each.track, each.danger) for each in labels if each.label == "fall"}
    assert fell == {(2, Danger.DANGER)}


def test_the_nodes_outlive_bad_input_name_it_and_end_cleanly(ros):
    client, frame = Client(ros), WAVE[20]
    status = lambda node: ros.status(node)["message"]  # noqa: E731
    status(NODES[0])

    twice = SkeletonFrame.of(frame.stamp, (1, 1), [frame.positions[0]] * 2)
    for bad, cause in (
        (twice, "track"),
        (replace(frame, positions=frame.positions * 1000), "metres"),
    ):
        client.send(bad)
        ros.wait(lambda cause=cause: cause in status("skeleton_preprocessor"))
    foreign = DescriptorFrame(frame.stamp, "", (1,), "other", np.zeros((1, 3), np.float32))
    ros.publisher(DESCRIPTORS.message_type, "descriptors").publish(DESCRIPTORS.encode(foreign, new))
    ros.wait(lambda: "kind 'other'" in status("activity_classifier"))
    lost = SkeletonFrame.of(frame.stamp + SECOND, (1,), np.full((1, 20, 3), np.nan))
    assert [each.label for each in client.label(lost).activities] == ["unknown"]

    # A jump far ahead, then back as a looping bag does: both start afresh.
    for frames in (later(WAVE, 3600), WAVE):
        recognize = Recognizer(load_model())
        wanted = [recognize(each).activities[0].label for each in frames]
        assert [client.label(each).activities[0].label for each in frames] == wanted
        assert "wave" in wanted
    ros.wait(lambda: ros.status("dsd_featurizer").get("people") == "1")

    assert [node.interrupt() for node in client.nodes] == [0, 0, 0]
    assert not any("Traceback" in node.output for node in client.nodes)


def test_a_burst_is_dropped_and_counted_rather_than_queued(ros):
    client = Client(ros)
    client.label(WAVE[0])
    before = len(client.heard)
    client.nodes[0].send_signal(signal.SIGSTOP)
    for frame in islice(WAVE, 1, 40):
        client.send(frame)
    client.nodes[0].send_signal(signal.SIGCONT)
    client.label(WAVE[40])
    answered = len(client.heard) - before
    assert answered < 40
    dropped = lambda: sum(int(ros.status(name).get("dropped", 0)) for name in NODES)  # noqa: E731
    ros.wait(lambda: dropped() >= 40 - answered)


def test_the_model_is_swapped_live_and_a_bad_one_is_refused(ros, har, tmp_path):
    har("simulate", tmp_path / "set", "--subjects", 2, "--scene", "walk,wave", "--takes", 1)
    (tmp_path / "map.yaml").write_text("wave: greet")
    options = ["--no-score", "--joints", "upper", "--label-map", tmp_path / "map.yaml"]
    har("train", tmp_path / "set", *options, "--set=effort=0.15", "-o", tmp_path / "own.npz")
    (tmp_path / "bad.npz").write_text("not a model")
    client = Client(ros)
    labels = lambda frames: {client.label(f).activities[0].label for f in frames}  # noqa: E731

    refusal = client.set(model=tmp_path / "bad.npz")
    assert not refusal.successful
    assert "bad.npz" in refusal.reason
    assert "wave" in labels(WAVE)

    assert client.set(model=tmp_path / "own.npz").successful
    kind = load_model(tmp_path / "own.npz").recipe.kind
    ros.wait(lambda: all(ros.status(name).get("kind") == kind for name in NODES))
    assert "greet" in labels(later(WAVE, 100))

    request = DescribeParameters.Request(names=["model", "need_descriptors"])
    model, need = ros.call(
        DescribeParameters, "activity_classifier/describe_parameters", request
    ).descriptors
    assert "starter" in model.description
    assert (model.read_only, need.read_only) == (False, True)


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("activity_classifier", {"modle": "x"}, "did you mean 'model'?"),
        ("activity_classifier", {"model": "absent.npz"}, "absent.npz: No such file"),
        ("replay", {"recording": "a.csv", "rate": -1}, "rate must be from 0 to 1000"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_its_cause(ros, node, parameters, message):
    process = ros.start(node, **parameters)
    assert process.wait(60) == 1
    assert message in process.output
    assert "Traceback" not in process.output
