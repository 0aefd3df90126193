"""The package as users install it, away from this clone."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = ["CMakeLists.txt", "package.xml", "setup.py", "pyproject.toml", "README.md", "LICENSE"]
SOURCES += ["requirements-robot.txt"]
FOLDERS = ["benchmarks", "config", "har_nodes", "launch", "msg", "test"]

#: Libraries that are imported by one name and installed by another, from pip and from rosdep.
PIP_NAMES = {"cv2": "opencv_python_headless", "sklearn": "scikit_learn", "yaml": "pyyaml"}
ROSDEP_NAMES = {"cv2": "opencv"}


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


def imported_libraries():
    names = set()
    for file in ROOT.glob("har_nodes/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    tops = {re.match(r"(backports\.)?\w+", name)[0] for name in names}
    # `compression` is in the standard library from Python 3.14.
    return tops - {*sys.stdlib_module_names, "compression", "har_nodes", "rgbd_har"}


def declared(file, pattern):
    names = re.findall(pattern, (ROOT / file).read_text(), re.MULTILINE)
    return {name.lower().replace("-", "_") for name in names}


def test_every_imported_library_is_declared_for_every_way_to_install():
    rosdep = declared("package.xml", r"<(?:exec_)?depend>(.*)</")
    libraries = imported_libraries() - rosdep  # that leaves out ROS's own packages
    assert {"numpy", "rosbags"} <= libraries
    for_pip = {PIP_NAMES.get(name, name) for name in libraries}
    assert not for_pip - declared("setup.py", r'"([\w.-]+)[">;]')
    assert not for_pip - declared("requirements.txt", r"^([\w.-]+)==")
    from_apt = {name for name in libraries if f"python3_{ROSDEP_NAMES.get(name, name)}" in rosdep}
    assert not libraries - from_apt - declared("requirements-robot.txt", r"^([\w.-]+)==")
    assert not [key for key in rosdep if key.endswith("_pip") and key != "python3_pip"]


@pytest.mark.skipif(sys.base_prefix != "/usr", reason="needs the system's Python and apt's NumPy")
def test_the_documented_pip_line_leaves_the_systems_libraries_alone(source, tmp_path):
    pytest.importorskip("cv_bridge")
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": "/usr/bin:/bin"}}
    options["env"] |= {"PYTHONPATH": str(source), "LD_LIBRARY_PATH": ""}
    page = (ROOT / "docs/install.md").read_text().replace("\\\n", "")
    line = re.search(r"^python3 -m pip install .*", page, re.MULTILINE)[0]
    run("sh", "-c", f"{line} --no-compile", **options)
    script = """
import har_nodes
import ai_edge_litert.interpreter, cv2, cv_bridge, numpy, pymodbus.client, rosbags.highlevel
import har_nodes.vision.pose.slimming
from cv_bridge.boost.cv_bridge_boost import cvtColor2
assert cvtColor2(numpy.zeros((2, 2, 3), "uint8"), "rgb8", "mono8").shape == (2, 2)
assert all(each.__file__.startswith("/usr/lib/") for each in (numpy, cv2, cv_bridge))
assert "/.libraries/" in pymodbus.__file__
"""
    run("python3", "-c", script, **options)
    run("python3", "-m", "har_nodes", "simulate", "demo.mcap", **options)
    assert "fall" in run("python3", "-m", "har_nodes", "recognize", "demo.mcap", **options)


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
    run(*har, "simulate", "set", "--subjects=2", "--scene=walk,wave", "--takes=1", **options)
    run(*har, "train", "set", "-o", "model.npz", "--no-score", "--set=effort=0.02", **options)
    run(*har, "simulate", "demo.mcap", **options)
    assert "fall" in run(*har, "recognize", "demo.mcap", **options)
    refused = subprocess.run([*har, "run"], capture_output=True, text=True, **options)
    assert "needs ROS 2" in refused.stderr


def test_a_colcon_build_gives_working_nodes_tests_launch_files_and_config(source, tmp_path):
    if not shutil.which("colcon"):
        pytest.skip("needs colcon")

    def without_clone(name):
        paths = os.environ.get(name, "").split(os.pathsep)
        return os.pathsep.join(p for p in paths if p != str(ROOT) and "/ros/install" not in p)

    names = ("PYTHONPATH", "AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "COLCON_PREFIX_PATH", "PATH")
    env = {**os.environ, **{name: without_clone(name) for name in names}}
    env["CMAKE_PREFIX_PATH"] = env["AMENT_PREFIX_PATH"]
    (source / ".libraries").mkdir()
    (source / ".libraries/from_pip.py").touch()
    quickly = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    if shutil.which("ninja"):
        quickly.append("-GNinja")
    run("colcon", "build", "--cmake-args", *quickly, cwd=tmp_path, env=env)

    only_one = {**env, "PYTEST_ADDOPTS": "--ignore-glob=*/test_[!p]*.py -k a_bad_limit_is_named"}
    run("colcon", "test", "--return-code-on-test-failure", cwd=tmp_path, env=only_one)
    results = run("colcon", "test-result", "--all", cwd=tmp_path)
    assert re.search(r"pytest.xunit.xml: [1-9]\d* tests?, 0 errors, 0 failures", results)

    shutil.rmtree(source)
    script = ". install/setup.sh && python3 -c 'import har_nodes, from_pip'"
    run("sh", "-c", script, cwd=tmp_path, env=env)
    har = "install/rgbd_har/lib/rgbd_har/har"
    script = f". install/setup.sh && {har} simulate a.csv && {har} run --replay a.csv --rate 0"
    assert "fall" in run("sh", "-c", script, cwd=tmp_path, env=env)
    share = tmp_path / "install/rgbd_har/share/rgbd_har"
    assert (share / "launch/rgbd.launch.py").is_file()
    assert (share / "config/cameras/realsense.yaml").is_file()
