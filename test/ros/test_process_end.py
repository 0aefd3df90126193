"""How a node's process ends: cleanly on a signal, and by itself when it hangs."""

import signal
import sys

import pytest

NODE = """
import ctypes, os, signal, sys, time
from har_nodes.ros.runtime import watchdog
from har_nodes.ros.runtime.node import HarNode, spin

libc = ctypes.PyDLL(None)  # calls through this keep the global lock, as many of rclpy's do

def loop():
    lock = ctypes.c_int()
    libc.pthread_spin_init(ctypes.byref(lock), 0)
    libc.pthread_spin_lock(ctypes.byref(lock))
    libc.pthread_spin_lock(ctypes.byref(lock))

def deadlock():
    watchdog._WALL_FACTOR = 0.01
    node.host.watchdog.feed()
    libc.pause()

def pause():
    libc.pause()

def wait():
    time.sleep(2)

def work():
    while time.process_time() < began + 1.2:
        yield sum(range(10**5))

def flood():
    while next(node.steps, None):
        node.handle_frame("frames", id, None)
    node.host.finish()

class Trial(HarNode):
    NAME = "trial"

    def __init__(self, **options):
        global node, began
        super().__init__(**options)
        node, began, self.steps = self, time.process_time(), work()
        self.at("start")
        self.create_timer(0.005, lambda: self.at("run"))

    def at(self, moment):
        print(moment, flush=True)
        if sys.argv[1:2] == [moment]:
            globals()[sys.argv[2]]()
        if sys.argv[1:] == ["busy"] and not next(self.steps, None):
            self.host.finish()

    def close(self):
        self.at("close")

    def destroy_node(self):
        self.at("destroy")
        super().destroy_node()

spin(Trial)
"""


@pytest.fixture
def start(ros, tmp_path):
    (tmp_path / "trial.py").write_text(NODE)

    def run(*arguments, limit="", through=()):
        ros.env["HAR_WATCHDOG"] = str(limit)
        return ros.run(*through, sys.executable, tmp_path / "trial.py", *arguments)

    return run


@pytest.mark.parametrize(
    ("moment", "hang", "limit"),
    [("start", "loop", 0.7), ("run", "loop", 0.7), ("close", "loop", 0.7), ("run", "deadlock", 15)],
)
def test_a_node_that_hangs_in_c_code_ends_itself_and_says_where(ros, start, moment, hang, limit):
    node = start(moment, hang, limit=limit)
    if moment == "close":
        ros.wait(lambda: "run" in node.output)
        node.terminate()
    assert node.wait(40) == (1 if hang == "deadlock" else -signal.SIGPROF)
    assert f"in {hang}" in node.output


def test_a_node_that_hangs_as_it_is_taken_down_has_closed_and_ends_soon(ros, start):
    node = start("destroy", "pause", limit=3)
    ros.wait(lambda: "run" in node.output)
    assert node.interrupt() == 1
    assert "close" in node.output and "Timeout (0:00:03)" in node.output


def test_a_node_may_work_for_longer_than_the_limit_if_its_executor_turns(start):
    assert start("busy", limit=0.8).wait(60) == 0


def test_a_node_whose_frames_leave_its_timers_no_turn_has_not_hung(start):
    assert start("run", "flood", limit=0.8).wait(60) == 0


def test_time_spent_waiting_does_not_count_as_work(ros, start):
    node = start("start", "wait", limit=1)
    ros.wait(lambda: "run" in node.output)
    assert node.interrupt() == 0


def test_a_bad_limit_is_named(start):
    node = start(limit="soon")
    assert node.wait(40) == 1
    assert "HAR_WATCHDOG must be seconds" in node.output


def test_a_closed_terminal_ends_a_node_cleanly(ros, start):
    node = start(through=["env", "--default-signal=HUP"])
    ros.wait(lambda: "run" in node.output)
    node.send_signal(signal.SIGHUP)
    assert node.wait(40) == 0
    assert "close" in node.output


def test_a_node_under_nohup_outlives_its_terminal(ros, start):
    node = start(through=["nohup"])
    ros.wait(lambda: "run" in node.output)
    node.send_signal(signal.SIGHUP)
    rounds = node.output.count("run")
    ros.wait(lambda: node.output.count("run") > rounds + 100)
