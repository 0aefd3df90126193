"""Slips in a set-up, or in a tracker, that must not leave the robot running."""

import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Danger
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import State
from support.safety import FAR, Bench, body, write_robot


@pytest.mark.parametrize("at", [[0, 0, 1000], [1500, 0, 0]])
def test_a_camera_placed_in_millimetres_is_refused(tmp_path, at):
    path = write_robot(tmp_path, cameras=[{"camera": "eye", "frame": "base", "at": at}])
    with pytest.raises(InputError, match="not millimetres"):
        read_robot(path)


def test_someone_behind_the_camera_stops_the_robot():
    state = Bench().see({1: body(-FAR)})
    assert state.state == State.STOP
    assert "behind the camera" in state.reason


@pytest.mark.parametrize("recovery", ["stands", "leaves"])
def test_a_fallen_person_under_a_new_id_still_blocks_the_reset(recovery):
    bench = Bench()
    assert bench.see({1: body(FAR)}, {1: Danger.DANGER}).latched
    for track in (2, 3):
        bench.see({}, seconds=0.7)
        bench.see({track: body(FAR)}, {track: Danger.CAUTION})
        accepted, reason = bench.reset()
        assert not accepted
        assert f"track {track} is where someone was in danger" in reason
    if recovery == "stands":
        bench.see({3: body(FAR)})
    else:
        bench.see({3: body(FAR + 1.5)}, {3: Danger.CAUTION})
    assert bench.reset()[0]
