"""On a schedule, folds each run's Parquet files into a few."""

from handlers.runtime import Event, guarded, logger, settings
from lvpipe.results.compaction import compact


@guarded
def handler(_: Event) -> Event:
    runs = compact(settings().results)
    logger.info("Compacted", runs=runs)
    return {"runs": runs}
