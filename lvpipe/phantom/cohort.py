"""The demo's cohort."""

from pathlib import Path

from lvpipe.phantom.anatomy import Phantom
from lvpipe.phantom.dicom import datasets, write_zip
from lvpipe.phantom.scanner import Protocol

HEARTS = {
    "healthy": Phantom(),
    "dilated": Phantom(
        edv_ml=260, ef_pct=28, mass_g=160, length_mm=100, excursion_mm=2, heart_rate_bpm=82
    ),
    "thick-walled": Phantom(edv_ml=120, ef_pct=66, mass_g=175, length_mm=84, excursion_mm=9),
}


def write_cohort(folder: Path) -> None:
    """One archive for each of HEARTS, and one that was cut short."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, phantom) in enumerate(HEARTS.items()):
        path, partial = folder / f"{name}.zip", folder / f"._{name}"
        write_zip(partial, datasets(phantom, Protocol(seed=seed))).replace(path)
    whole = path.read_bytes()
    (folder / "cut-short.zip").write_bytes(whole[: len(whole) // 2])
