"""Study and Landmarks -> Segmentation."""

from handlers.runtime import Event, settings
from handlers.study_stage import study_stage
from handlers.work import Work
from lvpipe.landmarks.stage import Landmarks
from lvpipe.segmentation.stage import segment
from lvpipe.study import Curated, Study


@study_stage
def handler(work: Work, _: Curated, study: Study, event: Event) -> Event:
    config = settings()
    work.put(segment(study, work.get(Landmarks), config.models.segmentation, config.boundaries))
    return event
