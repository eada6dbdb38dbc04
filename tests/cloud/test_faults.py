"""200 studies through the sandbox, with duplicates, new uploads and faults everywhere."""

import hashlib
import json
import random
import threading

import pytest

from infra.functions import in_process
from lvpipe.cloud.uploads import Upload
from lvpipe.results.compaction import compact
from lvpipe.results.s3 import S3Store, client
from tests.helpers import lvpipe, rows

STUDIES = 200
STAGE_FAULTS = [
    "TransientError",
    "Lambda.TooManyRequestsException",
    "Runtime.OutOfMemory",
    "Sandbox.Timedout",
]


@pytest.mark.slow
def test_no_study_is_lost_doubled_or_stale(cloud, small_zip, monkeypatch):
    chance, faults, has_faults = random.Random(0), [], threading.Event()
    write = S3Store.write

    def strikes(share):
        return has_faults.is_set() and chance.random() < share

    def runner(function, event):
        # Half strike after the work was done, as when a reply is lost.
        if strikes(0.03):
            faults.append(function["FunctionName"])
            if chance.random() < 0.5:
                in_process(function, event)
            return {"errorType": chance.choice(STAGE_FAULTS)}, True
        return in_process(function, event)

    def flaky_write(self, key, content, **conditions):
        if strikes(0.01):
            faults.append(key.partition("/")[0])
            raise chance.choice([ConnectionError, MemoryError])
        write(self, key, content, **conditions)

    cloud.runner = runner
    monkeypatch.setattr(S3Store, "write", flaky_write)
    has_faults.set()
    plan, latest = random.Random(1), {}
    for turn, number in enumerate([*range(STUDIES), *plan.sample(range(STUDIES), 40)]):
        for _ in range(1 + (plan.random() < 0.1)):
            # Bytes after a zip change its hash, and not its images.
            key, content = (
                f"incoming/c/s {number}+é.zip",
                small_zip.read_bytes() + plan.randbytes(8),
            )
            upload = Upload("lvpipe-input", key, cloud.upload(key, content))
        latest[key] = hashlib.sha256(content).hexdigest()
        if plan.random() < 0.2:
            client("sqs").send_message(
                QueueUrl=cloud.box.outputs.queue_url,
                MessageBody=json.dumps(upload.event(str(turn)) | {"source": "aws.s3"}),
            )
        if turn == STUDIES:
            cloud.settle(1500)
            has_faults.clear()
            compact(cloud.results)
            has_faults.set()
    cloud.settle(1500)

    sql = """SELECT source, status, source_sha256,
      (SELECT count(*) FROM frames f WHERE f.study_id = s.study_id AND f.run_id = s.run_id)
    FROM studies s"""
    found = rows(cloud.results, sql)
    assert sorted(row[0] for row in found) == sorted(latest)
    assert all(row[1] == "error" or row[1:] == ("passed", latest[row[0]], 2) for row in found)
    assert {
        "Start",
        "Curate",
        "Landmarks",
        "Segment",
        "Qc",
        "Publish",
        "heads",
        "tables",
        "files",
    } <= set(faults)

    has_faults.clear()
    lvpipe("submit", "--stack", "lvpipe", "--errors")
    cloud.settle(600)
    assert sorted(rows(cloud.results, sql)) == sorted(
        (key, "passed", sha256, 2) for key, sha256 in latest.items()
    )
