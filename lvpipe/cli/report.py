from pathlib import Path
from typing import Annotated

import typer

from lvpipe.cli import common
from lvpipe.cli.common import ResultsOption, StackOption


def report(
    out: Annotated[Path, typer.Option(file_okay=False, help="Where to write the pages.")],
    results: ResultsOption = None,
    stack: StackOption = None,
) -> None:
    """Write pages for the cohort and for each study. They work offline."""
    from lvpipe.report.pages import cohort_rows
    from lvpipe.report.site import write_site

    store = common.open_results(results, stack)
    studies = cohort_rows(store)
    written = sum(
        1 for _ in common.progress(write_site(store, studies, out), len(studies), "Writing")
    )
    common.say(f"Wrote {written} studies. Open {out / 'index.html'}")
