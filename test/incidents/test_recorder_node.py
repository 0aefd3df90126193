"""The recorder beside a real cell: every node in a process of its own."""

import psutil
import pytest
import yaml

pytest.importorskip("rclpy")

from std_msgs.msg import String
from std_srvs.srv import Trigger

from har_nodes.core.frames import Danger
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import Cause
from har_nodes.incidents.events import LABEL, RESET, STATE
from har_nodes.incidents.replay import supervise
from har_nodes.incidents.settings import RECORDER
from har_nodes.incidents.store import ROBOT_FILE, IncidentStore
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.ros.launch.plan import Pipeline, Playback, live, replayed
from har_nodes.ros.topics.base import LATCHED
from har_nodes.simulation import scripts
from rgbd_har.msg import SafetyState
from support.cell import ROBOT, start_camera
from support.safety import Feed, ball_urdf, write_robot


def logged(store, kind):
    return [(each.name, each.detail) for each in store.events.recent(1000, [kind])]


def test_it_runs_in_a_live_cell_and_never_in_a_replay(tmp_path):
    write_skeletons(tmp_path / "take.csv", scripts.take("stand").skeletons())
    plans = (
        live(Pipeline()),
        live(Pipeline(incidents=False)),
        replayed(Pipeline(), tmp_path / "take.csv", Playback()),
    )
    assert [RECORDER in [node.executable for node in plan] for plan in plans] == [
        True,
        False,
        False,
    ]


def test_an_incident_holds_the_shapes_of_a_urdf_that_came_on_a_topic(ros, tmp_path):
    pytest.importorskip("yourdfpy")
    robot = write_robot(tmp_path, urdf="/robot_description", volume=[])
    store, _ = IncidentStore(tmp_path / "kept"), Feed(ros)
    publisher = ros.node.create_publisher(String, "/robot_description", LATCHED)
    publisher.publish(String(data=ball_urdf("tool")))
    ros.start(RECORDER, robot_file=robot, folder=store.folder, after=0.3)

    def kept_shapes():
        ros.call(Trigger, "incidents/save")  # again and again, since the first may be too early
        return any(read_robot(each.folder / ROBOT_FILE).volume for each in store.incidents())

    ros.wait(kept_shapes)
    [ball] = read_robot(store.incidents()[0].folder / ROBOT_FILE).volume
    assert (ball.frame, ball.at, ball.radius) == ("tool", (0, 0, 4), 0.3)


def test_a_latch_and_its_resets_outlive_a_killed_recorder(ros, tmp_path, har):
    robot, store = write_robot(tmp_path), IncidentStore(tmp_path / "kept")
    feed, states = Feed(ros), ros.collect(SafetyState, "safety/state")
    ros.start("safety_supervisor", robot_file=robot, resume_delay=0.1, ramp_time=0.1)
    recorder = ros.start(RECORDER, robot_file=robot, folder=store.folder, after=0.3)
    ros.wait(lambda: "RUN" in dict(logged(store, STATE)) and logged(store, LABEL))
    # It may hear the supervisor well before the skeletons, and refuses until it has those.
    ros.wait(lambda: ros.call(Trigger, "incidents/save").success)
    ros.wait(store.incidents)
    assert (
        "another recorder"
        in har("supervise", robot, "--incidents", store.folder, fails=True).stderr
    )

    feed.dangers = {1: Danger.DANGER}
    [incident] = ros.wait(lambda: [each for each in store.incidents() if each.trigger == "latch"])
    assert "fell" in incident.reason
    assert not ros.call(Trigger, "safety/reset").success
    ros.wait(lambda: any("refused" in answer for _, answer in logged(store, RESET)))
    har("incidents", store.folder, "--save", "a near miss")
    ros.wait(lambda: store.incidents()[0].reason == "a near miss")

    recorder.kill()
    recorder.wait()
    assert "fall" in dict(logged(store, LABEL))
    assert "no recorder" in har("incidents", store.folder, "--save", "", fails=True).stderr
    count = len(states)
    ros.wait(lambda: len(states) > count + 5)


@pytest.mark.cell
def test_a_lost_camera_is_kept_with_all_that_replays_it_and_the_run_outlives_the_recorder(
    ros, tmp_path
):
    robot, store = write_robot(tmp_path, **ROBOT | {"adapters": {}}), IncidentStore()
    patient = {"timeout": 2.0, "max_age": 5.0, "resume_delay": 0.1, "ramp_time": 0.1}
    nodes = {"safety_supervisor": patient, RECORDER: {"after": 3.0}}
    sections = {f"/**/{node}": {"ros__parameters": values} for node, values in nodes.items()}
    (file := tmp_path / "parameters.yaml").write_text(yaml.safe_dump(sections))
    camera, states = start_camera(ros, "empty"), ros.collect(SafetyState, "safety/state")
    options = "--camera", "generic", "--no-pose", "--robot-file", robot, "--params-file", file
    run = ros.run("har", "run", *options)
    ros.wait(lambda: ros.status(RECORDER).get("rate_hz", "0.0") != "0.0", timeout=120)
    ros.wait(lambda: ros.call(Trigger, "safety/confirm_empty").success)
    ros.wait(lambda: any(each.name == "RUN" and each.seconds for each in store.events.recent()))
    camera.terminate()
    [incident] = ros.wait(store.incidents)

    [recorder] = (c for c in psutil.Process(run.pid).children() if RECORDER in str(c.cmdline()))
    recorder.terminate()
    ros.wait(lambda: f"{RECORDER} ended" in run.output)
    count = len(states)
    ros.wait(lambda: len(states) > count + 5)
    assert run.poll() is None
    files = {file.name for file in incident.folder.iterdir()}
    assert files >= {"robot.yaml", "empty_cell.npz", "room.npz", "model.npz"}, run.output
    decisions = [each.safety for each in supervise(incident.folder)]
    assert any(each.speed_scale == 1 for each in decisions)
    assert decisions[-1].cause == Cause.FAULT and "silent" in decisions[-1].reason
