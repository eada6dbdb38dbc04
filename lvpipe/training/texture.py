"""The paper's classifier: descriptors of shifted and deformed labels (Albà et al. 2018, 2.4)."""

from dataclasses import dataclass

import numpy as np

from lvpipe.inference import Forest
from lvpipe.quality.signals import texture_of
from lvpipe.study import Array
from lvpipe.training import perturbations as wrong
from lvpipe.training.datasets import Case
from lvpipe.training.forests import fit_forest
from lvpipe.training.truth import true_landmarks

TREES = 100
ROUNDS_PER_FRAME = 14


@dataclass(frozen=True, eq=False)
class TextureSamples:
    descriptors: Array
    is_correct: Array
    patients: Array


def texture_samples(cases: list[Case], *, seed: int) -> TextureSamples:
    """Half are correct. `patients` are indices into `cases`."""
    random = np.random.default_rng(seed)
    recipes = [
        (wrong.shifted, wrong.CORRECT_SHIFT_MM, True),
        (wrong.shifted, wrong.CORRECT_SHIFT_MM, True),
        (wrong.shifted, wrong.WRONG_SHIFT_MM, False),
        (wrong.deformed, wrong.WRONG_DEFORMATION_MM, False),
    ]
    rows = []
    for patient, case in enumerate(cases):
        landmarks = true_landmarks(case)
        for frame, truth in enumerate(case.labels):
            texture = texture_of(case.stack, landmarks, frame)
            labels = texture.labels_from(truth, case.stack.plane)
            for perturb, bounds_mm, is_correct in recipes * ROUNDS_PER_FRAME:
                described = texture.describe(perturb(labels, texture.plane, bounds_mm, random))
                rows.append((described, is_correct, patient))
    return TextureSamples(*map(np.array, zip(*rows, strict=True)))


def fit_texture_forest(descriptors: Array, is_correct: Array, *, seed: int) -> Forest:
    return fit_forest(descriptors, is_correct, trees=TREES, seed=seed, max_leaves=300)
