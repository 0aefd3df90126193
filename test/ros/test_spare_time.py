"""How much time the poses get, on clocks that the test moves."""

from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

from har_nodes.ros.runtime import spare_time


@pytest.mark.parametrize(
    ("other", "held_up", "each"),
    [(0.002, 0, 0.014), (0.012, 0, 0.004), (0.002, 0.01, 0.006), (0.018, 0, 1e-6)],
)
def test_jobs_get_what_other_work_and_other_processes_leave(monkeypatch, other, held_up, each):
    frame, job = 0, 0.001
    clocks = SimpleNamespace(
        monotonic=lambda: frame * 0.02, thread_time=lambda: frame * (other + job)
    )
    monkeypatch.setattr(spare_time, "time", clocks)
    monkeypatch.setattr(spare_time, "_held_up", lambda: frame * held_up)
    spare = spare_time.SpareTime()
    while (frame := frame + 1) < 50:
        spare.spend(job)
    assert spare.each == pytest.approx(each)
