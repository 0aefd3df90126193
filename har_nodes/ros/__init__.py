"""One thin file a node. The only package that imports rclpy."""
