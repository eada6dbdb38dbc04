"""The stages in order, for one study."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lvpipe.conclusion import better, conclude, deserves_retry
from lvpipe.curation.sources import find_sources
from lvpipe.curation.stage import curate
from lvpipe.landmarks.stage import find_landmarks
from lvpipe.models import Models, load_models
from lvpipe.options import Boundaries, Options
from lvpipe.outcome import Outcome
from lvpipe.reasons import UnusableInputError
from lvpipe.segmentation.stage import segment
from lvpipe.study import Curated


def analyse(
    path: str | os.PathLike[str],
    *,
    boundaries: str = "network",
    series: Iterable[int] = (),
    models: str | os.PathLike[str] | None = None,
) -> Outcome:
    """Analyses one study: an archive, a NIfTI file or a folder. Nothing is written to disk.

    Input that cannot be analysed gives an outcome whose status is `rejected`.
    Raises ValueError unless `path` holds exactly one study.
    """
    outcomes = analyse_all(path, boundaries=boundaries, series=series, models=models)
    first, second = next(outcomes, None), next(outcomes, None)
    if first is None:
        raise ValueError(f"{path} holds no archive, NIfTI file or DICOM.")
    if second is not None:
        raise ValueError(f"{path} holds several studies. Use lvpipe.analyse_all.")
    return first[1]


def analyse_all(
    path: str | os.PathLike[str],
    *,
    boundaries: str = "network",
    series: Iterable[int] = (),
    models: str | os.PathLike[str] | None = None,
) -> Iterator[tuple[str, Outcome]]:
    """Yields the source's name and the outcome of each study under `path`."""
    options = Options(Boundaries(boundaries), tuple(series))
    trained = load_models(Path(models) if models else None)
    for source in find_sources(Path(path)):
        for curated in curate(source.files, name=source.name, series=frozenset(options.series)):
            yield source.name, analyse_study(curated, trained, options.boundaries)


def analyse_study(curated: Curated, models: Models, boundaries: Boundaries) -> Outcome:
    outcome = _attempt(curated, models, boundaries, attempt=0)
    if deserves_retry(outcome):
        outcome = better(outcome, _attempt(curated, models, boundaries, attempt=1))
    return outcome


def _attempt(curated: Curated, models: Models, boundaries: Boundaries, attempt: int) -> Outcome:
    if curated.study is None:
        return curated.rejected()
    try:
        landmarks = find_landmarks(curated.study, models.landmarks, attempt=attempt)
        segmentation = segment(curated.study, landmarks, models.segmentation, boundaries)
    except UnusableInputError as error:
        return curated.rejected(error.finding)
    return conclude(curated, curated.study, landmarks, segmentation, models)
