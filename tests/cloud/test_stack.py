import json
import os
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import replace
from unittest import mock

import pytest

from infra.functions import free_port, in_process
from infra.moto_stack import ROOT
from infra.sandbox import point_at
from lvpipe.cloud.uploads import Upload
from lvpipe.phantom.dicom import write_zip
from lvpipe.results.s3 import S3Store, client
from tests.cli.conftest import IDENTIFIERS, assert_anonymous
from tests.helpers import ask, changed, lvpipe, rows

NUMBERS = """SELECT status, reasons, edv_ml, ef_pct, mass_g, qc_score, labels_sha256, source_sha256
FROM studies ORDER BY subject_id"""


def through_the_sandbox_command(archives, tmp_path, *options):
    """As a user would: the command, an upload, and a query until the rows are there."""
    port = free_port()
    command = [sys.executable, "-m", "infra.sandbox", "--port", str(port), *options]
    with (
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process,
        mock.patch.dict(os.environ),
    ):
        try:
            ready = json.loads(process.stdout.readline())
            assert point_at(port) == ready["endpoint"]
            for path in archives:
                client("s3").upload_file(
                    str(path), ready["input_bucket"], f"incoming/trial/{path.name}"
                )
            deadline = time.monotonic() + 120
            while len(found := ask(ready["results"], NUMBERS)) < len(archives):
                assert time.monotonic() < deadline
                time.sleep(0.5)
        finally:
            process.terminate()
    lvpipe("run", *archives, "--cohort", "trial", "--out", tmp_path / "local", expect=1)
    assert found == ask(tmp_path / "local", NUMBERS)
    return [(row["status"], *row["reasons"]) for row in found]


def test_the_bucket_gives_the_local_numbers(phantom_zip, tmp_path):
    (tmp_path / "cut é+ %20.zip").write_bytes(phantom_zip.read_bytes()[:100_000])
    found = through_the_sandbox_command([phantom_zip, tmp_path / "cut é+ %20.zip"], tmp_path)
    assert found == [("rejected", "damaged_archive"), ("passed",)]


def test_real_studies_through_the_bucket(data, tmp_path):
    archives = [data / "sunnybrook/dicom/SCD0000301.zip", data / "multiview/long-axis-only.zip"]
    assert through_the_sandbox_command(archives, tmp_path) == [
        ("passed",),
        ("rejected", "no_short_axis_cine"),
    ]


@pytest.mark.slow
def test_the_images_tree_under_the_runtime_emulator(phantom_zip, tmp_path):
    for part in ("packages", "code"):
        subprocess.run(
            ["sh", ROOT / "infra/install.sh", part, tmp_path / "tree"],
            check=True,
            env=os.environ | {"PYTHON": sys.executable},
        )
    (tmp_path / "cut.zip").write_bytes(phantom_zip.read_bytes()[:100_000])
    options = ["--emulator", os.environ["LAMBDA_RIE"], "--tree", tmp_path / "tree"]
    found = through_the_sandbox_command([phantom_zip, tmp_path / "cut.zip"], tmp_path, *options)
    assert found == [("rejected", "damaged_archive"), ("passed",)]


def test_a_newer_upload_wins_even_if_the_older_finishes_later(cloud, small_zip):
    is_held, is_released = threading.Event(), threading.Event()

    def runner(function, event):
        if function["FunctionName"] == "Publish" and not is_held.is_set():
            is_held.set()
            is_released.wait(60)
        reply = in_process(function, event)
        if function["FunctionName"] == "Publish":
            is_released.set()
        return reply

    cloud.runner = runner
    cloud.upload("incoming/c/a.zip", small_zip.read_bytes())
    assert is_held.wait(60)
    cloud.upload("incoming/c/a.zip", b"newer, and broken")
    cloud.settle()
    assert rows(cloud.results, "SELECT status FROM studies") == [("rejected",)]


def test_a_duplicate_event_starts_nothing(cloud, small_zip):
    upload = Upload(
        "lvpipe-input",
        "incoming/c/a b.zip",
        cloud.upload("incoming/c/a b.zip", small_zip.read_bytes()),
    )
    cloud.settle()
    event = replace(upload, key="incoming/c/a+b.zip").event("another id") | {"source": "aws.s3"}
    client("sqs").send_message(QueueUrl=cloud.box.outputs.queue_url, MessageBody=json.dumps(event))
    cloud.settle()
    assert (
        len(
            client("stepfunctions").list_executions(
                stateMachineArn=cloud.box.outputs.state_machine_arn
            )["executions"]
        )
        == 1
    )


@pytest.mark.parametrize("fault", ["Curate", "Segment", "Publish", "abort"])
def test_a_failure_is_an_error_row_that_submit_retries(cloud, small_zip, fault):
    def runner(function, event):
        if (fault, function["FunctionName"]) == ("abort", "Landmarks"):
            steps = client("stepfunctions")
            (running,) = steps.list_executions(stateMachineArn=cloud.box.outputs.state_machine_arn)[
                "executions"
            ]
            steps.stop_execution(executionArn=running["executionArn"])
        is_killed = function["FunctionName"] == fault
        return (
            ({"errorType": "Runtime.OutOfMemory"}, True)
            if is_killed
            else in_process(function, event)
        )

    cloud.runner = runner
    cloud.upload("incoming/c/a.zip", small_zip.read_bytes())
    cloud.settle()
    assert rows(cloud.results, "SELECT status FROM studies") == [("error",)]
    cloud.runner = in_process
    assert "1 queued" in lvpipe("submit", "--stack", "lvpipe", "--errors").stderr
    cloud.settle()
    assert rows(cloud.results, "SELECT status FROM studies") == [("passed",)]


def test_submit_status_subjects_and_remove(cloud, small_zip, tmp_path):
    trial = tmp_path / "trial"
    shutil.unpack_archive(small_zip, trial / "loose")
    shutil.copy(small_zip, trial / "packed.zip")
    assert "2 uploaded" in lvpipe("submit", trial, "--stack", "lvpipe").stderr
    cloud.upload("incoming/trial/subjects.csv", b"subject_id;age\nloose;61\nnobody;5\n")
    cloud.settle()
    assert "2 there already" in lvpipe("submit", trial, "--stack", "lvpipe").stderr
    assert b"nobody" in cloud.results.read("notes/trial/subjects.txt").content

    before = rows(cloud.results, "SELECT subject_id, age, run_id FROM studies ORDER BY 1")
    assert [row[:2] for row in before] == [("loose", 61), ("packed", None)]
    lvpipe("submit", "--stack", "lvpipe", "--prefix", "incoming/trial/")
    cloud.settle()
    assert rows(cloud.results, "SELECT subject_id, age, run_id FROM studies ORDER BY 1") == before
    status = json.loads(lvpipe("status", "--stack", "lvpipe", "--format", "json").stdout)
    assert [(row["status"], row["studies"]) for row in status[:3]] == [
        ("waiting", 0),
        ("running", 0),
        ("passed", 2),
    ]

    lvpipe("remove", "loose", "packed", "--stack", "lvpipe")
    assert cloud.results.keys("files/") == []
    assert "Contents" not in client("s3").list_objects_v2(Bucket="lvpipe-work")


def test_no_identifier_reaches_a_log_a_history_or_a_bucket(
    cloud, small_files, tmp_path, capfd, caplog, monkeypatch
):
    files = changed(small_files, **IDENTIFIERS)
    cloud.upload(
        "incoming/c/two.zip",
        write_zip(
            tmp_path / "a.zip", files + changed(files, PatientID="MRN73190452b")
        ).read_bytes(),
    )
    cloud.settle()
    monkeypatch.setattr("handlers.segment.segment", lambda *_: int("Quixote"))
    cloud.upload("incoming/c/fault.zip", write_zip(tmp_path / "b.zip", files).read_bytes())
    cloud.settle()
    assert rows(cloud.results, "SELECT status FROM studies ORDER BY 1") == [
        ("error",),
        ("passed",),
        ("passed",),
    ]
    steps = client("stepfunctions")
    for execution in steps.list_executions(stateMachineArn=cloud.box.outputs.state_machine_arn)[
        "executions"
    ]:
        assert_anonymous(
            str(steps.get_execution_history(executionArn=execution["executionArn"])).encode()
        )
    for store in (cloud.results, S3Store(cloud.box.outputs.work_uri)):
        assert_anonymous(b"".join(store.read(key).content for key in store.keys("")))
    logged = "".join([*capfd.readouterr(), caplog.text])
    assert "Published" in logged
    assert_anonymous(logged.encode())
