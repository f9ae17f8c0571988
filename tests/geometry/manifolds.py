"""Seeded points of known dimension."""

import numpy as np


def sphere(dimension, size=3000):
    x = np.random.default_rng(dimension).normal(size=(size, dimension + 1))
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def torus(dimension, size=3000):
    angles = np.random.default_rng(dimension).uniform(0, 2 * np.pi, (size, dimension))
    return np.hstack([np.cos(angles), np.sin(angles)])


def swiss_roll(dimension=2, size=3000):
    turn, height = (
        np.random.default_rng(0).uniform((1.5 * np.pi, 0), (4.5 * np.pi, 21), (size, 2)).T
    )
    return np.column_stack([turn * np.cos(turn), height, turn * np.sin(turn)])


def rotated(x, width=768):
    basis = np.linalg.qr(np.random.default_rng(1).normal(size=(width, x.shape[1])))[0]
    return x @ basis.T


def two_layers(size=1500):
    """A layer, a noisier one and labels: the input of the stored DADApy values."""
    random = np.random.RandomState(0)  # its stream is the same in every NumPy
    labels = random.randint(0, 5, size)
    hidden = random.normal(size=(size, 6)) + 1.5 * random.normal(size=(5, 6))[labels]
    first = np.tanh(hidden @ random.normal(size=(6, 40)) / 3)
    second = first + 0.1 * random.normal(size=first.shape)
    return first.astype("f4"), second.astype("f4"), labels
