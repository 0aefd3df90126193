import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.skeleton.perturb import tilt, turn
from har_nodes.vision.shape_channels import POINTS, mirror, shape_channels, up_of, upright
from har_nodes.vision.silhouette_features import r_transform, skin_joint_features


def cloud(seed):
    points = np.random.default_rng(seed).normal(size=(POINTS, 3)) * (0.25, 0.45, 0.15)
    return points.astype(np.float32)


def figure():
    mask = np.zeros((200, 120), np.uint8)
    cv2.line(mask, (40, 20), (40, 180), 1, 36)
    cv2.line(mask, (40, 80), (110, 20), 1, 14)
    return mask > 0


def test_the_ten_features_are_steps_then_distances_from_the_centroid():
    before = np.zeros((6, 3))
    now = before.copy()
    now[1], now[5] = (3, 4, 0), (3, 0, 0)
    assert skin_joint_features(before, now).tolist() == [0, 5, 0, 0, 0, 3, 4, 3, 3, 3]


def test_the_r_transform_equals_its_definition():
    rows, columns = np.nonzero(figure())
    sums = []
    for angle in np.radians(np.arange(180)):
        offsets = rows * np.cos(angle) - columns * np.sin(angle)
        sums.append(np.square(np.histogram(offsets, np.arange(-250.5, 250, 4))[0]).sum())
    np.testing.assert_allclose(r_transform(figure()), sums / np.mean(sums), rtol=0.06)


def test_the_r_transform_ignores_size_and_refuses_an_empty_mask():
    np.testing.assert_allclose(r_transform(figure()[::2, ::2]), r_transform(figure()), rtol=0.05)
    assert np.isnan(r_transform(np.zeros((4, 4), bool))).all()


@given(st.integers(0, 99))
def test_mirrored_channels_are_those_of_the_mirrored_body(seed):
    body = cloud(seed)[None]
    mirrored = shape_channels(body * np.float32([-1, 1, 1]))
    np.testing.assert_allclose(mirror(shape_channels(body)), mirrored, atol=1e-4)


@given(st.floats(-45, 45), st.floats(-30, 30), st.floats(1.5, 6))
def test_shape_does_not_depend_on_the_cameras_tilt_pan_or_range(pitch, yaw, metres):
    def channels(pitch, yaw, metres):
        body = cloud(0) - cloud(0).mean(axis=0) + (0, 0.5, metres)
        up = tilt(up_of(None), pitch)
        return shape_channels(upright([tilt(turn(body, yaw), pitch)], up[None])[0])

    np.testing.assert_allclose(channels(pitch, yaw, metres), channels(0, 0, 3), atol=2e-3)
