"""Scripted people and a depth camera, for the demo and for tests."""
