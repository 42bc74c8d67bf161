"""Once the embedding model is cached, a run opens no connection: not from Python, nor from native code.

Quarto is not traced, since Deno can crash under ptrace.
"""

import os
import shutil
import subprocess

import pytest
from turnlens.report.cli import main

# Each call is recorded and made to fail, so that no packet leaves even if the test does fail.
TRACE = [
    "strace",
    "-f",
    "-qq",
    "--seccomp-bpf",
    "-e",
    "trace=connect",
    "-e",
    "inject=connect:error=ENETUNREACH",
]


def test_run_with_a_cached_model_opens_no_connection(tmp_path):
    if not shutil.which("strace") or subprocess.run([*TRACE, "true"]).returncode:
        pytest.skip("strace is not installed, or may not trace processes")
    study, trace = tmp_path / "study", tmp_path / "trace"
    assert main(["simulate", str(study), "--sessions", "40"]) == 0
    assert main(["extract", str(study)]) == 0  # Downloads the model if it is not cached.
    shutil.rmtree(study / "results")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "HF_HUB_"))
    }
    command = [*TRACE, "-o", trace, "turnlens", "analyze", study, "--quick", "--jobs", "1"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert [line for line in trace.read_text().splitlines() if "AF_INET" in line] == []
