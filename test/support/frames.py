"""Comparing frames and the rows made from them."""

import csv

import numpy as np


def assert_same_frames(got, wanted, tolerance=0.0, nanoseconds=0):
    got, wanted = list(got), list(wanted)
    assert [frame.tracks for frame in got] == [frame.tracks for frame in wanted]
    for one, other in zip(got, wanted, strict=True):
        assert abs(one.stamp - other.stamp) <= nanoseconds
        np.testing.assert_allclose(one.positions, other.positions, rtol=0, atol=tolerance)
        np.testing.assert_array_equal(one.confidence, other.confidence)


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
