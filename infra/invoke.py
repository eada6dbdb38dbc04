"""`sam local invoke` without Docker: one function, on one event, against a running sandbox.

python -m infra.sandbox --seed &
python -m infra.invoke Segment
"""

import json
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from infra.functions import Emulators, in_process
from infra.moto_stack import MotoStack
from infra.sandbox import EmulatorOption, Runner, TreeOption, point_at, sample_event


def main(
    function: Annotated[str, typer.Argument(help="Its name in template.yaml.")],
    event: Annotated[
        Path | None, typer.Option(exists=True, help="By default, its sample event.")
    ] = None,
    port: int = 5055,
    emulator: EmulatorOption = None,
    tree: TreeOption = None,
) -> None:
    """Invoke a function with the code as it is now, and print its reply."""
    functions = MotoStack(point_at(port), {}).of_type("AWS::Lambda::Function")
    if function not in functions:
        raise typer.BadParameter(f"Choose from {', '.join(functions)}.")
    with redirect_stdout(sys.stderr), ExitStack() as resources:
        runner: Runner = (
            resources.enter_context(Emulators(emulator, tree)) if emulator else in_process
        )
        reply, is_error = runner(
            functions[function], json.loads(event.read_text()) if event else sample_event(function)
        )
    print(json.dumps(reply))
    raise typer.Exit(int(is_error))


if __name__ == "__main__":
    typer.run(main)
