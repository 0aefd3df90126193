"""Installs the `har` command and the Python API with no ROS. colcon uses CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse("package.xml")

setup(
    name="rgbd-har",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["har_nodes*"]), "har_nodes.config", "har_nodes.msg"],
    package_dir={"har_nodes.config": "config", "har_nodes.msg": "msg"},
    package_data={
        "": ["*.npz", "*.npy", "*.html", "*.css", "*.js", "*.msg"],
        "har_nodes.config": ["**/*"],
    },
    install_requires=[
        "click>=8.0",
        "matplotlib",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pyyaml",
        "rosbags>=0.11.9",
        "scikit-learn",
        "scipy",
        "tqdm",
    ],
    extras_require={"pose": ["ai-edge-litert"]},
    entry_points={"console_scripts": ["har = har_nodes.cli.main:main"]},
)
