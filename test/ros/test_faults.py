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
    cell = Cell(ros, tmp_path, "pacing", resume_delay=0.1, ramp_time=0.1, max_age=1.0)
    assert len(cell.faults) == 4 + 2 * 7
    for name, fault in cell.faults.items():
        print(name)  # shown if a wait times out
        ros.wait(cell.robots.running)
        with fault():
            ros.wait(held(cell, name))
            until = time.monotonic() + 0.2
            while time.monotonic() < until:
                ros.executor.spin_once(0.02)
                assert cell.stopped(name)
    ros.wait(cell.robots.running)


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
