"""Starts an execution for each upload, and stays until it ends.

Staying is what bounds the running executions: the queue feeds only so many of these at once.
"""

import json
import os
import time
from contextlib import suppress

from aws_lambda_powertools.utilities.data_classes import SQSEvent

from handlers.messages import request_in
from handlers.runtime import Event, TransientError, guarded, logger
from lvpipe.cloud.uploads import Upload
from lvpipe.results.s3 import client

FIRST_POLL_S, LONGEST_POLL_S = 0.1, 3.0


@guarded
def handler(event: Event) -> Event:
    for record in SQSEvent(event).records:
        if request := request_in(record.body):
            status = (
                _read_subjects if Upload(**request["upload"]).is_subjects_table else _execute
            )(request)
            logger.info("Execution ended", run_id=request["run_id"], status=status)
            if status != "SUCCEEDED":  # No Catch sees an abort or a time-out.
                client("sqs").send_message(
                    QueueUrl=os.environ["DEAD_LETTER_QUEUE_URL"], MessageBody=record.body
                )
    return {}


def _read_subjects(request: Event) -> str:
    """Called directly: a Choice in the state machine would be billed for every study."""
    function = os.environ["SUBJECTS_FUNCTION"]
    reply = client("lambda").invoke(FunctionName=function, Payload=json.dumps(request))
    if "FunctionError" not in reply:
        return "SUCCEEDED"
    if json.load(reply["Payload"])["errorType"] == TransientError.__name__:
        raise ConnectionError  # The queue delivers the message again.
    return "FAILED"


def _execute(request: Event) -> str:
    machine, name, steps = (
        os.environ["STATE_MACHINE_ARN"],
        request["run_id"],
        client("stepfunctions"),
    )
    with suppress(steps.exceptions.ExecutionAlreadyExists):
        steps.start_execution(stateMachineArn=machine, name=name, input=json.dumps(request))
    execution = f"{machine.replace(':stateMachine:', ':execution:')}:{name}"
    wait_s = FIRST_POLL_S
    while (status := steps.describe_execution(executionArn=execution)["status"]) == "RUNNING":
        time.sleep(wait_s)
        wait_s = min(1.4 * wait_s, LONGEST_POLL_S)
    return str(status)
