from lvpipe.cli import common
from lvpipe.cli.common import ResultsOption, StackOption


def compact(results: ResultsOption = None, stack: StackOption = None) -> None:
    """Fold small result files into few, and delete those that were replaced over an hour ago."""
    from lvpipe.results import compaction

    store, folded = common.open_results(results, stack), 0
    while runs := compaction.compact(store):
        folded += runs
    common.say(f"Folded in {folded:,} runs.")
