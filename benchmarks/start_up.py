"""`plan` from start to end, beside an older checkout's in the same run: the first time, and then warm."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mec_rllib
from benchmarks.timing import best_s


def plan_s(folder, solver, repeats):
    command = [sys.executable, "-m", "mec_rllib", "plan", "face-recognition", "--solver", solver]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return best_s(
        lambda: subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True), repeats
    )


def times_s(package, solver):
    """In a copy, as if it had just been installed."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(package, Path(folder, "mec_rllib"), ignore=shutil.ignore_patterns("__pycache__"))
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
        return {"first": plan_s(folder, solver, 1), "warm": plan_s(folder, solver, 5)}


def run(start_up):
    """`start_up` is the older checkout."""
    for solver in ("search", "pretrained"):
        old, new = (times_s(package, solver) for package in (start_up / "mec_rllib", mec_rllib.__path__[0]))
        for when in old:
            yield {
                "plan": f"{solver}, {when}",
                "older (s)": old[when],
                "now (s)": new[when],
                "ratio": new[when] / old[when],
            }
