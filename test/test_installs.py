"""The package as users install it, away from this clone."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = ["CMakeLists.txt", "package.xml", "setup.py", "pyproject.toml", "README.md", "LICENSE"]
FOLDERS = ["config", "har_nodes", "launch", "msg"]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "src/rgbd_har"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    return folder


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_wheel_holds_every_file_and_works_with_no_ros(source, tmp_path):
    wanted = {
        str("har_nodes" / file.relative_to(source / name if name == "har_nodes" else source))
        for name in ("config", "har_nodes", "msg")
        for file in (source / name).rglob("*.*")
    }
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("rgbd_har-*.whl"))) as wheel:
        assert wanted <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")

    no_ros = "import sys; sys.modules.update(rclpy=None, rgbd_har=None); import har_nodes.cli.main"
    har = [sys.executable, "-c", f"{no_ros} as cli; cli.main()"]
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    run(
        *har,
        "simulate",
        "set",
        "--subjects",
        "2",
        "--scene",
        "walk,wave",
        "--takes",
        "1",
        **options,
    )
    run(*har, "train", "set", "-o", "model.npz", "--no-score", **options)
    run(*har, "simulate", "demo.mcap", **options)
    assert "fall" in run(*har, "recognize", "demo.mcap", **options)
    refused = subprocess.run([*har, "run"], capture_output=True, text=True, **options)
    assert "needs ROS 2" in refused.stderr


def test_a_plain_colcon_build_gives_working_nodes_launch_files_and_config(source, tmp_path):
    if not shutil.which("colcon"):
        pytest.skip("needs colcon")

    def without_clone(name):
        paths = os.environ.get(name, "").split(os.pathsep)
        return os.pathsep.join(p for p in paths if p != str(ROOT) and "/ros/install" not in p)

    names = ("PYTHONPATH", "AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "COLCON_PREFIX_PATH", "PATH")
    env = {**os.environ, **{name: without_clone(name) for name in names}}
    env["CMAKE_PREFIX_PATH"] = env["AMENT_PREFIX_PATH"]
    run("colcon", "build", cwd=tmp_path, env=env)
    shutil.rmtree(source)
    har = "install/rgbd_har/lib/rgbd_har/har"
    script = f". install/setup.sh && {har} simulate a.csv && {har} run --replay a.csv --rate 0"
    assert "fall" in run("sh", "-c", script, cwd=tmp_path, env=env)
    share = tmp_path / "install/rgbd_har/share/rgbd_har"
    assert (share / "launch/rgbd.launch.py").is_file()
    assert (share / "config/cameras/realsense.yaml").is_file()
