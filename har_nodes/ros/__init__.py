"""The nodes, and all else that needs ROS. No other package imports rclpy."""

import os

# These are read when NumPy and OpenCV start, so they are set before any node's imports.
# One frame is too little work to share, and idle pools of threads spin on a robot's few cores.
_LIMITS = {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"}
ADDED_VARIABLES = _LIMITS - os.environ.keys()
os.environ.update(dict.fromkeys(ADDED_VARIABLES, "1"))
