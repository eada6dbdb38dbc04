import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_a_wheel_works_outside_the_checkout(tmp_path):
    def run(*command):
        clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(
            command, cwd=tmp_path, env=clean, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+{ROOT.as_uri()}")
    venv.create(tmp_path / "venv", with_pip=True)
    run("venv/bin/pip", "install", "--quiet", *tmp_path.glob("*.whl"))
    assert run("venv/bin/lvpipe", "demo").count("passed") == 3
    run("venv/bin/lvpipe", "run", "lvpipe-demo/phantoms/healthy.zip", "--out", "results")
    run("venv/bin/lvpipe", "report", "--results", "results", "--out", "report")
    assert "accepted" in run("venv/bin/lvpipe", "query", "exclusions", "--results", "results")
