"""From a segmentation to an outcome: quality control, measures and files."""

from lvpipe.landmarks.stage import Landmarks
from lvpipe.measures.stage import measure
from lvpipe.models import Models
from lvpipe.outcome import Files, Outcome, Status
from lvpipe.quality.stage import WORTH_A_RETRY, assess
from lvpipe.report.pictures import long_axis_picture, short_axis_pictures
from lvpipe.results.labels import labels_file
from lvpipe.segmentation.opinion import second_opinion
from lvpipe.segmentation.result import Segmentation
from lvpipe.study import Curated, Study


def conclude(
    curated: Curated, study: Study, landmarks: Landmarks, segmentation: Segmentation, models: Models
) -> Outcome:
    stack = study.short_axis
    opinion = second_opinion(stack, landmarks, segmentation, models.checker)
    quality = assess(stack, landmarks, segmentation, opinion, models.quality)
    measures = measure(study, landmarks, segmentation, opinion)
    findings = study.findings + quality.findings
    return Outcome(
        status=Status.FLAGGED if findings else Status.PASSED,
        findings=findings,
        measures=measures,
        qc_score=quality.score,
        acquisition=study.acquisition,
        series=curated.series,
        slice_count=len(stack.depths_mm),
        files=Files(
            labels_file(study, landmarks, segmentation),
            *short_axis_pictures(stack, segmentation, measures),
            long_axis_picture(study, landmarks),
        ),
        name_identifies_patient=curated.name_identifies_patient,
    )


def deserves_retry(outcome: Outcome) -> bool:
    return any(finding.reason in WORTH_A_RETRY for finding in outcome.findings)


def better(first: Outcome, second: Outcome) -> Outcome:
    """By score alone: choosing by flags would let a doubtful study pass on a lucky second try."""
    return second if (second.qc_score or 0) > (first.qc_score or 0) else first
