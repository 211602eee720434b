import contextlib
import io
import json
import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
}
os.environ.pop("RAY_ADDRESS", None)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def cli(monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder. It must exit with `code`."""
    from mec_rllib.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["mec-rllib", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == code, err.getvalue()
        lines = [json.loads(line) for line in out.getvalue().splitlines()] if "--json" in arguments else None
        return SimpleNamespace(out=out.getvalue(), err=err.getvalue(), json=lines)

    return run


@pytest.fixture(scope="session")
def ray_started():
    """One embedded Ray for all the tests that train in this process."""
    from mec_rllib.training.cluster import ray_running

    with ray_running():
        yield


@pytest.fixture(scope="session")
def dtos_run(ray_started, tmp_path_factory):
    from mec_rllib.training import load_config, train

    out = tmp_path_factory.mktemp("dtos") / "survey"
    overrides = {"iterations": 10, "meta.decay_steps": 10, "network.allocation": "ddpg", "actors": 0}
    train(load_config("dtos", overrides), out)
    return out
