"""Whatever breaks, the robots stop; when it is mended, they run again. See also benchmarks/."""

import time

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("ai_edge_litert")

from har_nodes.ros.launch.plan import SUPERVISOR
from support.cell import Cell


@pytest.mark.cell
@pytest.mark.timeout(600)
def test_every_fault_stops_the_robots_until_it_ends(ros, tmp_path):
    ros.env["HAR_WATCHDOG"] = "3"
    cell = Cell(ros, tmp_path, "pacing", resume_delay=0.1, ramp_time=0.1, timeout=0.5, max_age=1.0)
    ros.node.create_timer(0.5, cell.respawn_hung_nodes)
    assert len(cell.faults) == 4 + 2 * 7
    for name, fault in cell.faults.items():
        print(name)  # shown if a wait times out
        ros.wait(lambda: running(cell))
        with fault():
            ros.wait(held(cell, name))
            until = time.monotonic() + 0.2
            while time.monotonic() < until:
                ros.executor.spin_once(0.02)
                assert cell.stopped(name)
    ros.wait(lambda: running(cell))


def running(cell):
    """Whether every robot runs, with an operator who presses play if the supervisor asks for that.

    It asks when the UR was slow to tell its state, and a peer's death can stall the stand-in.
    """
    robots = cell.robots
    if robots.plc.speed == 1 and "press play on the pendant" in cell.nodes[SUPERVISOR].output:
        robots.ur.program = "playing"
    return robots.running()


def held(cell, name):
    """A condition: stopped for lack of frames, for half a second with no break.

    A busy machine can stop the robots, and let them go again, before the fault has taken effect.
    """
    since = time.monotonic()

    def condition():
        nonlocal since
        explained = name.endswith(SUPERVISOR) or cell.state.cause == cell.state.CAUSE_FAULT
        if not cell.stopped(name):
            since = time.monotonic()
        return explained and time.monotonic() - since > 0.5

    return condition
