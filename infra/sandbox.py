"""The stack on moto, on loopback, with no account and no Docker.

    python -m infra.sandbox --port 5055

Once it is ready it prints one JSON line: endpoint, input_bucket, results, stack.
"""

import json
import logging
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from moto.moto_api._internal.models import moto_api_backend
from moto.server import ThreadedMotoServer

from infra.functions import Emulators, free_port, in_process
from infra.moto_stack import REGION, ROOT, STACK, MotoStack, patch_moto, put_version
from lvpipe.cloud.stack import Deployment, describe_stack
from lvpipe.results.s3 import client

EVENTS = ROOT / "infra/events"
REDELIVERY_S = 1

Runner = Callable[[dict[str, Any], Any], tuple[Any, bool]]


@dataclass(frozen=True)
class Sandbox:
    endpoint: str
    stack: MotoStack
    outputs: Deployment


def point_at(port: int) -> str:
    """Makes boto3 talk to loopback alone, with dummy keys, in this process and its children."""
    endpoint = f"http://127.0.0.1:{port}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=endpoint,
        AWS_ACCESS_KEY_ID="sandbox",
        AWS_SECRET_ACCESS_KEY="sandbox",
        AWS_DEFAULT_REGION=REGION,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        SAM_CLI_TELEMETRY="0",
        MOTO_PORT=str(port),
    )
    client.cache_clear()
    return endpoint


@contextmanager
def running(
    port: int = 0, runner: Runner = in_process, *, seeded: bool = False
) -> Iterator[Sandbox]:
    port = port or free_port()
    endpoint = point_at(port)
    stack = MotoStack(endpoint, {})
    functions = stack.of_type("AWS::Lambda::Function")
    patch_moto(lambda name, event: runner(functions[name], event))
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    stopping, pollers = threading.Event(), []
    try:
        stack.create()
        if seeded:
            _seed(functions, runner)
        stack.send_bucket_events()
        for mapping in stack.of_type("AWS::Lambda::EventSourceMapping").values():
            source = stack.queue_url(mapping["EventSourceArn"]), functions[mapping["FunctionName"]]
            for _ in range(mapping["ScalingConfig"]["MaximumConcurrency"]):
                pollers.append(
                    threading.Thread(target=_poll, args=(*source, runner, stopping), daemon=True)
                )
                pollers[-1].start()
        yield Sandbox(endpoint, stack, describe_stack(STACK))
    finally:
        stopping.set()
        for poller in pollers:
            poller.join(timeout=2)
        server.stop()
        moto_api_backend.reset()


def _poll(
    queue_url: str, function: dict[str, Any], runner: Runner, stopping: threading.Event
) -> None:
    """As Lambda does. moto's own mapping would run the whole pipeline inside the upload call."""
    sqs = client("sqs")
    while not stopping.wait(0.1):
        for message in sqs.receive_message(QueueUrl=queue_url).get("Messages", []):
            receipt = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
            if runner(
                function,
                {"Records": [{"messageId": message["MessageId"], "body": message["Body"]}]},
            )[1]:
                sqs.change_message_visibility(**receipt, VisibilityTimeout=REDELIVERY_S)
            else:
                sqs.delete_message(**receipt)


def sample_event(function: str) -> Any:
    return json.loads((EVENTS / f"{function}.json").read_text())


def _seed(functions: dict[str, Any], runner: Runner) -> None:
    """Uploads what the sample events name, and runs the stages that later ones read from."""
    from lvpipe.phantom.anatomy import Phantom
    from lvpipe.phantom.dicom import datasets, write_zip
    from lvpipe.phantom.scanner import Protocol

    with tempfile.TemporaryDirectory() as folder:
        archive = write_zip(Path(folder, "study.zip"), datasets(Phantom(), Protocol())).read_bytes()
    for function, content in (
        ("Curate", archive),
        ("Subjects", b"subject_id,sex,age\nphantom,F,61\n"),
    ):
        upload = sample_event(function)["upload"]
        put_version(upload["bucket"], upload["key"], content, upload["version_id"])
    for function in ("Curate", "Landmarks", "Segment", "Qc"):
        reply, is_error = runner(functions[function], sample_event(function))
        if is_error:
            raise RuntimeError(f"{function} failed on its sample event: {reply}")


EmulatorOption = Annotated[
    Path | None,
    typer.Option(exists=True, help="Run the functions under this aws-lambda-rie binary."),
]
TreeOption = Annotated[
    Path | None, typer.Option(exists=True, help="With --emulator: what install.sh wrote.")
]


def main(
    port: int = 5055,
    seed: Annotated[
        bool, typer.Option(help="Prepare for the sample events in infra/events.")
    ] = False,
    emulator: EmulatorOption = None,
    tree: TreeOption = None,
) -> None:
    """Run the stack on moto until interrupted."""
    out, stop = sys.stdout, threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    with redirect_stdout(sys.stderr), ExitStack() as resources:  # Handlers log to standard output.
        runner: Runner = (
            resources.enter_context(Emulators(emulator, tree)) if emulator else in_process
        )
        box = resources.enter_context(running(port, runner, seeded=seed))
        ready = {
            "endpoint": box.endpoint,
            "input_bucket": box.outputs.input_bucket,
            "results": box.outputs.results_uri,
        }
        print(json.dumps(ready | {"stack": STACK}), file=out, flush=True)
        while not stop.wait(0.5):
            pass


if __name__ == "__main__":
    typer.run(main)
