"""The bridge's work on one real 640 x 480 frame, for each way in which it can come."""

from functools import partial

import cv2
import numpy as np

from benchmarks.harness import data, side_by_side, table
from har_nodes.camera.images import decode_color, decode_depth
from har_nodes.camera.registration import Registration
from har_nodes.core.transforms import from_rpy
from har_nodes.recordings.bags import BagWriter
from har_nodes.recordings.rgbd_bags import read_rgbd


def measure() -> str:
    from support.cameras import compressed, compressed_depth, image

    cv2.setNumThreads(1)
    frame, new = next(read_rgbd(data() / "scenes/lab_walker.mcap")), BagWriter.new
    jpeg = cv2.imencode(".jpg", frame.color)[1].tobytes()
    depths = {
        "16UC1": image(new, frame.depth, "16UC1"),
        "32FC1": image(new, (frame.depth / 1000).astype(np.float32), "32FC1"),
        "compressedDepth, PNG": compressed_depth(new, frame.depth, "png"),
        "compressedDepth, RVL": compressed_depth(new, frame.depth, "rvl"),
    }
    register = Registration(frame.camera, frame.camera, from_rpy((-0.025, 0, 0)))
    work = {name: partial(decode_depth, message) for name, message in depths.items()} | {
        "rgb8": partial(decode_color, image(new, frame.color, "rgb8")),
        "JPEG": partial(decode_color, compressed(new, jpeg, "jpeg")),
        "registration": partial(register, frame.depth, frame.color),
    }
    rows = [(name, f"{time * 1e3:.2f} ms") for name, time in side_by_side(work, 50).items()]
    return table(("step", "one frame"), rows)
