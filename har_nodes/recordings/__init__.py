"""Skeleton files, bags and data sets, read and written with no ROS."""
