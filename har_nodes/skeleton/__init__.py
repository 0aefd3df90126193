"""Joints, their preprocessing and their descriptors."""
