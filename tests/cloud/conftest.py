import os
import time
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import pytest

from infra import sandbox
from infra.functions import in_process
from lvpipe.cloud.submission import under_way
from lvpipe.results.s3 import S3Store, client


class Cloud:
    """A running sandbox. A test may put its own `runner` between the stack and the handlers."""

    def __init__(self):
        self.runner = in_process

    def upload(self, key, content, **options):
        return client("s3").put_object(
            Bucket=self.box.outputs.input_bucket, Key=key, Body=content, **options
        )["VersionId"]

    def settle(self, timeout_s=120):
        deadline, outputs = time.monotonic() + timeout_s, self.box.outputs
        queues = [outputs, replace(outputs, queue_url=outputs.dead_letter_queue_url)] * 2
        while any(any(under_way(queue).values()) for queue in queues):
            assert time.monotonic() < deadline
            time.sleep(0.2)

    @property
    def results(self):
        return S3Store(self.box.outputs.results_uri)


@contextmanager
def started(**options):
    cloud = Cloud()
    with (
        mock.patch.dict(os.environ),
        sandbox.running(runner=lambda *call: cloud.runner(*call), **options) as cloud.box,
    ):
        yield cloud


@pytest.fixture
def cloud():
    with started() as running:
        yield running
