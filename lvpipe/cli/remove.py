from typing import TYPE_CHECKING, Annotated, Any

import typer

from lvpipe.cli import common
from lvpipe.cli.common import ResultsOption, StackOption, fail

if TYPE_CHECKING:
    from lvpipe.results.store import Store

CohortOption = Annotated[str | None, typer.Option(help="Needed where cohorts share a subject_id.")]


def remove(
    names: Annotated[
        list[str], typer.Argument(metavar="STUDY...", help="Each a study_id or a subject_id.")
    ],
    results: ResultsOption = None,
    stack: StackOption = None,
    cohort: CohortOption = None,
) -> None:
    """Take studies out of every table, label, preview and review, for good."""
    from lvpipe.results import removal
    from lvpipe.results.sql import records

    store = common.open_results(results, stack)
    studies = find_studies(store, names, cohort)
    gone = [study["study_id"] for study in studies]
    others = records(
        store, "SELECT cohort, subject_id FROM studies WHERE study_id NOT IN ?", [gone]
    )
    removal.remove(store, studies, others)
    if stack:
        from lvpipe.cloud.stack import delete_intermediates, describe_stack

        delete_intermediates(describe_stack(stack), gone)
    for study in studies:
        common.say(
            f"Removed {study['study_id']}. Its input, {study['source']}, is yours to delete."
        )
    common.say("Reports and exports made earlier still hold it: write them again.")


def find_studies(store: "Store", names: list[str], cohort: str | None) -> list[dict[str, Any]]:
    from lvpipe.results.sql import records

    sql = """FROM studies
    WHERE (study_id IN $1 OR subject_id IN $1) AND cohort = coalesce($2, cohort)"""
    studies = records(store, sql, [names, cohort])
    for name in names:
        cohorts = {
            study["cohort"] for study in studies if name in (study["study_id"], study["subject_id"])
        }
        if not cohorts:
            fail(f"No study has the study_id or subject_id {name!r}. Nothing was changed.")
        if len(cohorts) > 1:
            fail(
                f"{name!r} is in the cohorts {', '.join(sorted(cohorts))}. Choose one with "
                "--cohort."
            )
    return studies
