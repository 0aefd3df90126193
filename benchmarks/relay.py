"""The peer of a node: `python -m benchmarks.relay IN OUT` passes skeletons on, and does no more."""

import sys
from contextlib import suppress

import rclpy

from rgbd_har.msg import SkeletonArray

if __name__ == "__main__":
    source, target = sys.argv[1:]
    rclpy.init(args=[])
    node = rclpy.create_node(f"relay_{target}", namespace="/relays")
    publisher = node.create_publisher(SkeletonArray, target, 10)
    node.create_subscription(SkeletonArray, source, lambda message: publisher.publish(message), 10)
    with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)
