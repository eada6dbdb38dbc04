"""Spoiling real scans as scanners and patients do, from slightly to badly."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from lvpipe.landmarks.heart import Heart
from lvpipe.study import Array, Stack

# Pixels scaled so that blood is about 1, each pixel's offset from the LV, severity from 0 to 1.
Artefact = Callable[[Array, Array, float, np.random.Generator], Array]


def _noise(pixels: Array, _: Array, severity: float, random: np.random.Generator) -> Array:
    real, imaginary = random.standard_normal((2, *pixels.shape), np.float32) * 0.6 * severity
    return np.asarray(np.hypot(pixels + real, imaginary))


def _ghosting(pixels: Array, _: Array, severity: float, random: np.random.Generator) -> Array:
    step, axis = random.integers(6, 40), random.choice([-1, -2])
    ghosts = np.roll(pixels, step, axis) + np.roll(pixels, -step, axis) * random.uniform(-0.5, 1)
    return np.asarray(abs(pixels + 1.1 * severity * ghosts))


def _blur(pixels: Array, offsets_mm: Array, severity: float, random: np.random.Generator) -> Array:
    pixel_mm = np.linalg.norm(offsets_mm[0, 1] - offsets_mm[0, 0])
    sigmas = random.permutation([1, random.uniform(0.2, 1)]) * 7 * severity / pixel_mm
    return np.asarray(ndimage.gaussian_filter(pixels, sigmas, axes=(-2, -1)))


def _signal_loss(
    pixels: Array, offsets_mm: Array, severity: float, random: np.random.Generator
) -> Array:
    distances_mm = np.linalg.norm(offsets_mm - random.uniform(-30, 30, 2), axis=-1)
    return np.asarray(
        pixels * (1 - np.exp(-((distances_mm / (8 + 40 * severity)) ** 4)) * random.uniform(0.8, 1))
    )


def _poor_contrast(
    pixels: Array, offsets_mm: Array, severity: float, random: np.random.Generator
) -> Array:
    return _noise(
        np.minimum(pixels, 0.7 - 0.55 * severity) + 0.05 * pixels, offsets_mm, 0.06, random
    )


def _bad_slices(
    pixels: Array, offsets_mm: Array, severity: float, random: np.random.Generator
) -> Array:
    first = random.integers(pixels.shape[1])
    spoilt = np.s_[:, first : first + 1 + int(4 * severity)]
    result = pixels.copy()
    result[spoilt] = _noise(
        _ghosting(pixels[spoilt], offsets_mm, 1, random), offsets_mm, severity, random
    )
    return result


def _tagging(pixels: Array, offsets_mm: Array, _: float, random: np.random.Generator) -> Array:
    angles = random.uniform(0, np.pi) + np.array([0, np.pi / 2])[: random.integers(1, 3)]
    waves = offsets_mm @ [np.cos(angles), np.sin(angles)] * np.pi / random.uniform(6, 10)
    return np.asarray(pixels * (1 - random.uniform(0.6, 1) * np.cos(waves) ** 4).prod(axis=-1))


def _dark_blood(
    pixels: Array, offsets_mm: Array, severity: float, random: np.random.Generator
) -> Array:
    return _noise(np.sin(np.pi * pixels.clip(0, 1) ** 0.7), offsets_mm, 0.1 * severity, random)


ARTEFACTS: dict[str, Artefact] = {
    "noise": _noise,
    "ghosting": _ghosting,
    "blur": _blur,
    "signal_loss": _signal_loss,
    "poor_contrast": _poor_contrast,
    "bad_slices": _bad_slices,
}
NOT_CINES: dict[str, Artefact] = {"tagging": _tagging, "dark_blood": _dark_blood}


def spoilt(
    stack: Stack, heart: Heart, artefact: Artefact, severity: float, random: np.random.Generator
) -> Array:
    centre_mm = np.average(heart.centres_mm, axis=0, weights=heart.lv_areas_mm2)
    offsets_mm = (stack.plane.pixel_centres_mm() - centre_mm) @ stack.plane.directions.T
    in_lv = np.linalg.norm(offsets_mm, axis=-1) < heart.lv_radius_mm
    pixels = np.asarray(stack.pixels / np.percentile(stack.pixels[..., in_lv], 90), np.float32)
    return artefact(pixels, offsets_mm, severity, random).astype(np.float32)
