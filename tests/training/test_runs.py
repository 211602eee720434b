"""A run repeats, survives faults, and leaves its records."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import ray
import yaml

import mec_rllib as mec
from mec_rllib.inputs.settings import merged
from mec_rllib.training import MetaAlgorithm, load_config, train
from mec_rllib.training.run_folder import RunFolder
from tests.training.wandb_server import wandb_server

TINY = {
    "iterations": 4,
    "meta.steps_per_iteration": 2,
    "meta.families_per_step": 3,
    "learner.rollouts": 24,
    "eval_problems": 20,
}
SMALL_SERVICES = {"families": [{"generator": {"tasks": [5, 15]}, "count": 3}], "eval_problems": 20}
TINY |= {"learner.critic_warmup_steps": 2}


def weights(run):
    return (Path(run) / "policy/weights.safetensors").read_bytes()


def tiny(out, resume=False, on_iteration=lambda row: None, wandb=None, **overrides):
    config = load_config("mtd3co", TINY | {"actors": 0} | overrides)
    return train(config, out, resume=resume, on_iteration=on_iteration, wandb=wandb)


@pytest.fixture(scope="module")
def reference(ray_started, tmp_path_factory):
    tiny(out := tmp_path_factory.mktemp("reference"))
    return out


def test_another_seed_gives_other_weights(reference, tmp_path):
    tiny(tmp_path, seed=1)
    assert weights(tmp_path) != weights(reference)


def test_two_actors_give_the_same_weights_even_if_one_is_killed(reference, tmp_path):
    killed = []

    def kill_an_actor(row):
        if row["iteration"] == 1:
            actors = [one for one in ray._private.state.actors().values() if one["State"] == "ALIVE"]
            killed.extend(one["Pid"] for one in actors if one["ActorClassName"] == "FamilyRunner")
            subprocess.Popen(["sh", "-c", f"sleep 0.05; kill -9 {killed[0]}"])

    tiny(tmp_path, actors=2, on_iteration=kill_an_actor)
    assert len(killed) == 2 and weights(tmp_path) == weights(reference)


@pytest.mark.parametrize(("config", "overrides"), [("mtd3co-hidden", TINY), ("meta-dtos", SMALL_SERVICES)])
def test_a_lengthened_run_on_two_actors_equals_an_unbroken_one(ray_started, tmp_path, config, overrides):
    for name, iterations, actors in (("whole", 4, 0), ("parts", 2, 0), ("parts", 4, 2)):
        train(load_config(config, overrides, iterations=iterations, actors=actors), tmp_path / name, resume=actors > 0)
    assert weights(tmp_path / "whole") == weights(tmp_path / "parts")
    assert [row["iteration"] for row in RunFolder(tmp_path / "parts").metrics()] == ["1", "2", "3", "4"]


@pytest.mark.parametrize("victim", ["checkpoint", "policy"])
def test_a_write_that_fails_halfway(reference, tmp_path, monkeypatch, victim):
    def fail(self, content):
        broken = Path(content) / "half.pkl" if victim == "checkpoint" else self
        broken.parent.mkdir(exist_ok=True)
        broken.write_text("half")
        raise OSError("No space left on device")

    def break_the_disk(row):
        if row["iteration"] == 2:
            monkeypatch.setattr(
                *((MetaAlgorithm, "save_to_path") if victim == "checkpoint" else (Path, "write_bytes")), fail
            )

    with pytest.raises(OSError, match="No space"):
        tiny(tmp_path, on_iteration=break_the_disk, checkpoint_every_s=0)
    monkeypatch.undo()
    assert mec.solve("face-recognition", solver=tmp_path).cost > 0
    tiny(tmp_path, resume=True)
    assert weights(tmp_path) == weights(reference)


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_stopped_driver_resumes_and_leaves_no_process(reference, tmp_path, sent, code):
    config = {"base": "mtd3co", **TINY, "iterations": 1000, "actors": 0, "checkpoint_every_s": 0 if code < 0 else 999}
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(config))
    driver = subprocess.Popen([sys.executable, "-m", "mec_rllib", "train", "tiny.yaml", "--out", "run"], cwd=tmp_path)
    folder = RunFolder(tmp_path / "run")
    try:
        while len(folder.metrics()) < 2:
            assert driver.poll() is None
            time.sleep(0.05)
        children = psutil.Process(driver.pid).children(recursive=True)
        commands = [" ".join(child.cmdline()) for child in children]
        listening = {one.laddr.ip for child in children for one in child.net_connections() if one.status == "LISTEN"}
    finally:
        driver.send_signal(sent)
    assert driver.wait(60) == code
    assert not any("dashboard/dashboard.py" in command for command in commands)
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    for agent in [
        child for child in children if sent == signal.SIGKILL and child.is_running() and "Agent" in child.name()
    ]:
        agent.kill()  # Ray's agents take a minute to give up on a cluster that was killed
    assert not [one for one in psutil.wait_procs(children, 40)[1] if one.status() != psutil.STATUS_ZOMBIE]
    assert mec.solve("face-recognition", solver=folder.path).cost > 0
    end = int(folder.last_checkpoint().name) + 2
    for out, resume in ((folder.path, True), (tmp_path / "unbroken", False)):
        train(load_config(tmp_path / "tiny.yaml", iterations=end), out, resume=resume)
    assert weights(folder.path) == weights(tmp_path / "unbroken")


def test_a_run_is_not_overwritten_or_resumed_as_another(reference):
    with pytest.raises(mec.InputError, match="already exists"):
        tiny(reference)
    with pytest.raises(mec.InputError, match=r"another scenario\.phi"):
        tiny(reference, resume=True, phi=0.1)


def test_an_actors_exception_arrives_with_its_cause(ray_started, tmp_path):
    with pytest.raises(RuntimeError, match="ZeroDivisionError: my wrapper broke"):
        tiny(tmp_path, actors=1, env="tests.training.my_envs:Broken-v0")


@pytest.mark.parametrize(("key", "name"), [("env", "planted:Planted-v0"), ("learner.kind", "planted:Learner")])
def test_adapt_imports_no_module_that_only_the_policy_names(cli, reference, key, name):
    Path("planted.py").write_text("open('imported', 'w').close()")
    card = Path(shutil.copytree(reference / "policy", "theirs")) / "policy.json"
    card.write_text(json.dumps(merged(json.loads(card.read_text()), {f"config.{key}": name})))
    command = ["adapt", "theirs", "face-recognition", "--out", "mine"]
    assert f"--set {key}={name}" in cli(*command, code=2).err and not Path("imported").exists()
    cli(*command, "--set", f"{key}={name}", code=2)  # the module has no such env or learner
    assert Path("imported").exists() and sys.modules.pop("planted")


def test_an_address_with_no_cluster_is_refused_at_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as just_closed:
        address = f"127.0.0.1:{just_closed.getsockname()[1]}"
    command = [sys.executable, "-m", "mec_rllib", "train", "dtos", "--out", "run", "--address", address]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 2 and "cannot attach" in ended.stderr


def test_a_users_own_tuner(ray_started, tmp_path):
    from ray import tune

    config = load_config("mtd3co", TINY)
    run_config = tune.RunConfig(stop={"training_iteration": 2}, storage_path=str(tmp_path), verbose=0)
    (result,) = tune.Tuner(MetaAlgorithm, param_space=config, run_config=run_config).fit()
    assert result.metrics["training_iteration"] == 2 and 0.1 < result.metrics["cost"] < 1


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"learner.iner_lr": 1}, "did you mean 'inner_lr'"),
        ({"inner_lr": 1}, "did you mean 'learner.inner_lr'"),
        ({"network.units": 0}, "units"),
        ({"scenario": "uav"}, "for device-edge scenarios"),
        ({"env": "Nope-v0"}, "Nope"),
        ({"learner.kind": "os:getcwd"}, "not a subclass"),
        ({"graphs": "nowhere.json"}, "No such file"),
    ],
)
def test_a_bad_config_is_refused_before_ray_starts(overrides, cause):
    with pytest.raises(mec.InputError, match=cause):
        load_config("mtd3co", overrides)


def wandb_records(path):
    from wandb.proto.wandb_internal_pb2 import Record

    content, at, pending = path.read_bytes(), 7, b""  # LevelDB's log format, after a 7-byte header
    while at + 7 <= len(content):
        if 32768 - at % 32768 < 7:
            at += 32768 - at % 32768
            continue
        length, kind = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6]
        pending, at = pending + content[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            yield Record.FromString(pending)
            pending = b""


def test_an_offline_wandb_run_holds_the_metrics_and_keeps_its_id(reference, tmp_path):
    tiny(tmp_path, iterations=2, wandb="tests")
    tiny(tmp_path, resume=True, wandb="tests")
    records = [record for path in sorted(tmp_path.glob("wandb/offline-*/*.wandb")) for record in wandb_records(path)]
    assert {one.run.run_id for one in records if one.HasField("run")} == {
        json.loads((tmp_path / "run.json").read_text())["id"]
    }
    logged = [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in one.history.item}
        for one in records
        if one.HasField("history")
    ]
    assert [row["cost"] for row in logged] == [float(row["cost"]) for row in RunFolder(reference).metrics()]
    assert {"cost_before_adaptation", "gap", "critic_loss", "env_steps_per_s", "gantt"} <= logged[-1].keys()
    assert any(one.artifact.type == "model" for one in records)


@pytest.mark.parametrize(("error", "exit_code"), [(ZeroDivisionError, 1), (SystemExit, 0)])
def test_wandb_is_told_whether_a_run_failed_or_tune_ended_it(ray_started, tmp_path, error, exit_code):
    def stop(row):
        raise error

    with pytest.raises(error):
        tiny(tmp_path, wandb="tests", on_iteration=stop)
    records = wandb_records(next(tmp_path.glob("wandb/offline-*/*.wandb")))
    assert [one.exit.exit_code for one in records if one.HasField("exit")] == [exit_code]


OUTAGE = """
import os, requests
from mec_rllib.training import load_config, train

def take_wandb_down(row):
    requests.post(os.environ["WANDB_BASE_URL"] + "/outage", json=True)

train(load_config("dtos", iterations=1, actors=0, eval_problems=4), "run", wandb="tests", on_iteration=take_wandb_down)
"""


def test_a_login_to_a_server_with_a_port_is_taken_and_its_outage_lets_the_run_end(tmp_path):
    with wandb_server() as url:
        (tmp_path / "netrc").write_text(f"machine {url.removeprefix('http://')} login user password {'a' * 40}\n")
        environment = {key: value for key, value in os.environ.items() if not key.startswith("WANDB")} | {
            "HOME": str(tmp_path),
            "NETRC": str(tmp_path / "netrc"),
            "WANDB_BASE_URL": url,
            "WANDB_ERROR_REPORTING": "false",
            "WANDB_HTTP_TIMEOUT": "2",
        }
        script = f"import mec_rllib.training.tracking as tracking; tracking._FINISH_TIMEOUT_S = 1{OUTAGE}"
        ended = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
        )
    assert ended.returncode == 0 and "Timed out finishing run" in ended.stderr, ended.stderr
    assert RunFolder(tmp_path / "run").saved_iteration() == 1


def test_wandb_failing_does_not_end_training(reference, tmp_path, monkeypatch):
    import wandb

    monkeypatch.setattr(wandb.sdk.wandb_run.Run, "log", lambda *args, **kwargs: 1 / 0)
    tiny(tmp_path, wandb="tests")
    assert weights(tmp_path) == weights(reference)


def test_a_missing_wandb_login_is_reported_at_the_start(tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("WANDB")} | {
        "HOME": str(tmp_path)
    }
    command = [sys.executable, "-m", "mec_rllib", "train", "dtos", "--out", "run", "--wandb", "tests"]
    ended = subprocess.run(
        command, cwd=tmp_path, env=environment | {"WANDB_ERROR_REPORTING": "false"}, capture_output=True, text=True
    )
    assert ended.returncode == 2 and "wandb login" in ended.stderr and not (tmp_path / "run").exists()
