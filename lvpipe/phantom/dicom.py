"""A scanned phantom as DICOM files, as a scanner would export it."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydicom import Dataset, FileMetaDataset, uid

from lvpipe.phantom.anatomy import Phantom
from lvpipe.phantom.scanner import Protocol, scan

BREATH_HOLD_S = 20


def datasets(phantom: Phantom, protocol: Protocol) -> list[Dataset]:
    """The stack is series 1, and each long axis has its own."""

    def new_uid(*parts: object) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[repr((phantom, protocol, parts))])

    beat_ms = 60_000 / phantom.heart_rate_bpm
    found = []
    for index, filmed in enumerate(scan(phantom, protocol)):
        series = ("sax", *protocol.views).index(filmed.view) + 1
        minutes, seconds = divmod(index * BREATH_HOLD_S, 60)
        common: dict[Any, Any] = {
            "SOPClassUID": uid.MRImageStorage,
            "Modality": "MR",
            "Manufacturer": "lvpipe",
            "ManufacturerModelName": "phantom",
            "ImageType": ["ORIGINAL", "PRIMARY", "M"],
            "PatientName": "Synthetic^Heart",
            "PatientID": f"PHANTOM{protocol.seed}",
            "PatientSize": 1.75,
            "PatientWeight": 72,
            "StudyDate": "20000101",
            "StudyInstanceUID": new_uid("study"),
            "FrameOfReferenceUID": new_uid("frame of reference"),
            "SeriesInstanceUID": new_uid(series),
            "SeriesNumber": series,
            "AcquisitionTime": f"10{minutes:02}{seconds:02}",
            "ScanningSequence": "GR",
            "NominalInterval": round(beat_ms),
            "CardiacNumberOfImages": protocol.frames,
            "SliceThickness": protocol.thickness_mm,
            "PixelSpacing": [protocol.pixel_mm] * 2,
            "ImagePositionPatient": filmed.plane.origin_mm.round(4).tolist(),
            "ImageOrientationPatient": filmed.plane.directions.round(6).ravel().tolist(),
        }
        for frame, image in enumerate(filmed.pixels):
            dataset = Dataset()
            dataset.file_meta = FileMetaDataset()
            dataset.update(common)
            dataset.set_pixel_data(image, "MONOCHROME2", 16, generate_instance_uid=False)
            dataset.SOPInstanceUID = new_uid(index, frame)
            dataset.InstanceNumber = index * protocol.frames + frame + 1
            dataset.TriggerTime = round(frame * beat_ms / protocol.frames, 2)
            found.append(dataset)
    return found


def encoded(dataset: Dataset) -> bytes:
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def write_zip(path: Path, files: Iterable[Dataset]) -> Path:
    """The same datasets always give the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for number, dataset in enumerate(files):
            archive.writestr(
                zipfile.ZipInfo(f"{number:04}.dcm"), encoded(dataset), zipfile.ZIP_DEFLATED, 1
            )
    return path
