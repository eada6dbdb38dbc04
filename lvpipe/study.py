"""Images that know where they lie in the patient.

Patient coordinates are DICOM's, in millimetres: x to the left, y to the back, z to the head.
Pixel coordinates are (x, y) = (column, row), with whole numbers at pixel centres.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lvpipe.outcome import Acquisition, Outcome, SeriesUse, Status
from lvpipe.reasons import Finding

Array = NDArray[Any]

BACKGROUND, LV_CAVITY, MYOCARDIUM, RV_CAVITY = range(4)

# Headers round positions, and scanners place slices to a few tenths of a millimetre.
EVEN_SPACING_TOLERANCE_MM = 0.5
# Further apart than this, to within rounding, slices are too sparse for a disc sum.
MAX_DISC_STEP_MM = 12.05


def unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))


def angle_between_lines_deg(first: Array, second: Array) -> float:
    """The angle between two unit vectors, whichever way each points: 0 to 90."""
    return float(np.degrees(np.arccos(min(1.0, abs(float(first @ second))))))


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid of pixels in the patient."""

    origin_mm: Array
    """The centre of pixel (0, 0)."""
    steps_mm: Array
    """(2, 3): the move from one column to the next, and from one row to the next."""
    shape: tuple[int, int]
    """Rows, columns."""

    @classmethod
    def around(cls, centre_mm: Array, steps_mm: Array, shape: tuple[int, int]) -> Self:
        return cls(centre_mm - (np.array(shape[::-1]) - 1) / 2 @ steps_mm, steps_mm, shape)

    @property
    def spacing_mm(self) -> Array:
        return np.asarray(np.linalg.norm(self.steps_mm, axis=1))

    @property
    def directions(self) -> Array:
        return np.asarray(self.steps_mm / self.spacing_mm[:, None])

    @cached_property
    def normal(self) -> Array:
        return unit(np.cross(*self.steps_mm))

    @property
    def pixel_area_mm2(self) -> float:
        return float(np.linalg.norm(np.cross(*self.steps_mm)))

    @cached_property
    def centre_mm(self) -> Array:
        return self.to_patient((np.array(self.shape[::-1]) - 1) / 2)

    def to_patient(self, pixel_xy: Array) -> Array:
        return np.asarray(self.origin_mm + pixel_xy @ self.steps_mm)

    def to_pixel(self, points_mm: Array) -> Array:
        """Pixel (x, y) of points (..., 3), which are first projected onto the plane."""
        return np.asarray((points_mm - self.origin_mm) @ np.linalg.pinv(self.steps_mm))

    def pixel_centres_mm(self) -> Array:
        """(rows, columns, 3)."""
        y, x = np.indices(self.shape)
        return self.to_patient(np.stack([x, y], axis=-1))

    def moved(self, offset_mm: Array) -> Self:
        return replace(self, origin_mm=self.origin_mm + offset_mm)

    def turned(self, angle_deg: float) -> Self:
        """About its centre, within itself."""
        cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
        steps_mm = np.array([[cos, sin], [-sin, cos]]) @ self.directions * self.spacing_mm[:, None]
        return self.around(self.centre_mm, steps_mm, self.shape)

    def window_in(self, whole: "Plane") -> tuple[slice, slice]:
        """The opposite of `window`."""
        left, top = whole.to_pixel(self.origin_mm).round().astype(int)
        return np.s_[top : top + self.shape[0], left : left + self.shape[1]]

    def window(self, rows: slice, columns: slice) -> Self:
        """The plane of `image[rows, columns]`."""
        top, bottom, _ = rows.indices(self.shape[0])
        left, right, _ = columns.indices(self.shape[1])
        origin_mm = self.to_patient(np.array([left, top]))
        return replace(self, origin_mm=origin_mm, shape=(bottom - top, right - left))


def class_areas_mm2(labels: Array, plane: Plane) -> Array:
    """(..., row, column) -> (..., class)."""
    images = labels.reshape(-1, *plane.shape)
    counts = [
        [np.count_nonzero(image == label) for label in range(RV_CAVITY + 1)] for image in images
    ]
    return np.asarray(np.reshape(counts, (*labels.shape[:-2], -1)) * plane.pixel_area_mm2)


def crossing_mm(first: Plane, second: Plane, slice_point_mm: Array, slice_normal: Array) -> Array:
    """Where two planes cut a slice."""
    normals = np.stack([first.normal, second.normal, slice_normal])
    points_mm = np.stack([first.origin_mm, second.origin_mm, slice_point_mm])
    return np.asarray(np.linalg.lstsq(normals, (normals * points_mm).sum(axis=1))[0])


@dataclass(frozen=True, eq=False)
class Cine:
    """One long-axis plane over the heartbeat, with the frames of the short-axis stack."""

    view: str
    plane: Plane
    pixels: Array
    """(frame, row, column)."""


@dataclass(frozen=True, eq=False)
class Stack:
    """Parallel slices on one grid, over the heartbeat."""

    plane: Plane
    """The first slice."""
    depths_mm: Array
    """Each slice's distance from the first along the plane's normal, ascending."""
    pixels: Array
    """(frame, slice, row, column), in any real type and on any scale that starts at 0."""
    times_ms: Array | None = None

    @property
    def frame_count(self) -> int:
        return len(self.pixels)

    @property
    def step_mm(self) -> float:
        """The usual distance between neighbouring slices. Missing slices do not change it."""
        return float(np.percentile(np.diff(self.depths_mm), 50, method="lower"))

    @property
    def even_depths_mm(self) -> Array:
        """Evenly spaced depths from the first slice to the last."""
        span_mm = self.depths_mm[-1]
        return np.asarray(np.linspace(0, span_mm, round(span_mm / self.step_mm) + 1))

    @property
    def is_even(self) -> bool:
        even_mm = self.even_depths_mm
        return len(even_mm) == len(self.depths_mm) and np.allclose(
            even_mm, self.depths_mm, atol=EVEN_SPACING_TOLERANCE_MM
        )

    def on_slices(self, points_mm: Array) -> Array:
        """Moves a point, or one point for each slice, along the normal onto each slice."""
        in_first_slice = self.plane.to_patient(self.plane.to_pixel(points_mm))
        return np.asarray(in_first_slice + self.depths_mm[:, None] * self.plane.normal)


@dataclass(frozen=True, eq=False)
class NiftiGrid:
    """The grid of a NIfTI input, on which its labels are returned."""

    header: bytes
    """A NIfTI-1 header that holds the geometry and nothing else."""
    axes: tuple[int, ...]
    """Which axes of the file are the stack's column, row and slice."""


@dataclass(frozen=True, eq=False)
class Study:
    short_axis: Stack
    long_axes: tuple[Cine, ...] = ()
    acquisition: Acquisition = field(default_factory=Acquisition)
    findings: tuple[Finding, ...] = ()
    nifti_grid: NiftiGrid | None = None
    """None for DICOM, whose patient coordinates alone can be trusted to tell left from right."""


@dataclass(frozen=True, eq=False)
class Curated:
    """One study of a source: its images, or why there are none to analyse."""

    series: tuple[SeriesUse, ...] = ()
    study: Study | None = None
    rejection: Finding | None = None
    acquisition: Acquisition = field(default_factory=Acquisition)
    """Known even without a study, so that rejections can be counted by scanner."""
    name_identifies_patient: bool = False

    def rejected(self, finding: Finding | None = None) -> Outcome:
        """For curation's own reason, unless a later stage gives one."""
        return Outcome(
            Status.REJECTED,
            tuple(filter(None, [finding or self.rejection])),
            acquisition=self.acquisition,
            series=self.series,
            name_identifies_patient=self.name_identifies_patient,
        )
