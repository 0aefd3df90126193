import shutil
import subprocess

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("ai_edge_litert")

from support import hosts


@pytest.mark.cell
def test_a_cut_cable_stops_the_robots_and_they_recover():
    tools = all(map(shutil.which, ("ip", "nft", "unshare")))
    if not tools or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        pytest.skip("network namespaces need root, iproute2 and nftables")
    report = hosts.run(seconds=0.7, losses=[1])  # it returns only once they run again
    assert report["losses"][0][1] > 10_000, "bytes a second: the frames did not cross the cable"
    assert report["held"]
    assert "silent" in report["reason"]
