"""Resuming goes by what is stored, and loses nothing.

version1/ holds what 0.1.0 wrote, less pictures, logs and RLlib's files that a resume does not read. Never write it
again: a later format must read it, or migrate it.
"""

import shutil
from pathlib import Path

import pytest
import yaml

import mec_rllib as mec
from mec_rllib.experiments import study
from mec_rllib.inputs.files import packaged
from mec_rllib.inputs.settings import merged
from mec_rllib.training import load_config, train
from mec_rllib.training.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("ray_started")
TINY = ["--set", "eval_problems=4", "--set", "learner.rounds=20", "--iterations", 1]


@pytest.fixture
def version1(cli):
    shutil.copytree(Path(__file__).parent / "version1", ".", dirs_exist_ok=True)


@pytest.fixture
def change_packaged(monkeypatch, tmp_path_factory):
    """As a later release would."""

    def change(kind, name, changes):
        path = tmp_path_factory.mktemp("packaged") / f"{name}.yaml"
        path.write_text(yaml.safe_dump(merged(yaml.safe_load(packaged(kind)[name].read_text()), changes)))
        monkeypatch.setitem(packaged(kind), name, path)

    return change


def stored(run):
    return RunFolder(run).stored_settings()


def test_a_version_1_run_plans_the_same_adapts_and_resumes(cli, version1, change_packaged):
    summary = mec.evaluate(mec.generate(count=5, seed=1), solvers=["run"]).summary[0]
    assert summary["cost"] == pytest.approx(0.261009, rel=1e-3)
    cli("adapt", "run", "face-recognition", "--iterations", 1, "--out", "adapted")
    change_packaged("config", "mtd3co", {"learner.gamma": 0.5, "network.layers": 2})
    earlier = RunFolder("run").metrics()
    cli("train", "tiny.yaml", "--out", "run", "--resume", "--iterations", 3)
    assert RunFolder("run").metrics()[:2] == earlier and RunFolder("run").saved_iteration() == 3
    assert (stored("run")["learner"]["gamma"], stored("run")["scenario"]["phi"]) == (0.95, 0.4)
    train(load_config("tiny.yaml", iterations=4), "run", resume=True)
    assert RunFolder("run").saved_iteration() == 4


def test_a_version_1_sweep_plans_the_same_adapts_and_resumes(cli, version1, change_packaged):
    assert "another sweep" in cli("sweep", "phi", "--out", "sweep", "--resume", code=2).err
    assert (
        "set.learner.batch"
        in cli("sweep", "alpha", "--out", "sweep", "--resume", "--set", "learner.batch=9", code=2).err
    )
    cli("adapt", "sweep/trials/000", "network_a", "--iterations", 1, "--out", "adapted")
    change_packaged("config", "dtos", {"network.networks": 2})
    change_packaged("sweep", "alpha", {"space.alpha.grid_search": [0.2, 0.8]})
    shutil.rmtree("sweep/trials/001")
    rows = cli("sweep", "alpha", "--out", "sweep", "--quick", "--resume", "--json").json
    assert [row["alpha"] for row in rows] == [0.1, 0.9] and rows[0]["cost"] == pytest.approx(20.26254, rel=1e-3)
    assert stored("sweep/trials/001")["network"] == stored("sweep/trials/000")["network"] | {
        "revisions": 0,
        "caution": 0,
    }


@pytest.mark.parametrize("is_version_1", [True, False])
def test_a_reproduction_resumes_by_its_own_recipes(cli, version1, change_packaged, monkeypatch, is_version_1):
    configs = []

    def stop_before_training(trials, *arguments):
        configs[:] = [trial.args[0].settings for trial in trials]
        raise mec.InputError("stopped")

    monkeypatch.setattr(study, "run_trials", stop_before_training)
    command = ["reproduce", "dtos", "--quick", "--resume", "--out", "reproduction" if is_version_1 else "new"]
    assert "stopped" in cli(*command, code=2).err
    begun = {name: [one for one in configs if one["name"] == name] for name in ("dtos", "ddqn")}
    change_packaged("config", "dtos", {"network.networks": 2})
    if not is_version_1:  # which kept only the main recipe
        change_packaged("config", "ddqn", {"learner.gamma": 0.5})
    assert "stopped" in cli(*command, code=2).err
    assert begun["dtos"] and all(one in configs for one in begun["dtos"] + begun["ddqn"])
    assert "another network.networks" in cli(*command, "--set", "network.networks=2", code=2).err
    assert "stopped" in cli(*command, "--set", "device=cpu", code=2).err
    assert {one["device"] for one in configs} == {"cpu"}


def test_only_what_the_user_types_can_conflict(cli, change_packaged):
    Path("mine.yaml").write_text("base: dtos\nscenario: uav-flight\nactors: 0\nlearner: {inner_lr: 2e-2}")
    cli("train", "mine.yaml", "--out", "run", *TINY)
    begun = stored("run")
    change_packaged("config", "dtos", {"learner.memory": 7})
    change_packaged("scenario", "uav-flight", {"alpha": 0.9})
    mec.systems._packaged_values.cache_clear()
    try:
        cli("train", "mine.yaml", "--out", "run", "--resume", "--iterations", 2)
    finally:
        mec.systems._packaged_values.cache_clear()
    assert stored("run") == begun | {"iterations": 2}
    for text, cause in (
        ("base: dtos\nlearner: {inner_lr: 3e-2}", "another learner.inner_lr"),
        ("base: dtos\nobjective: {alpha: 1}", "another objective.alpha"),
        ("base: dtos-paper", "its base was 'dtos'"),
    ):
        Path("mine.yaml").write_text(text)
        assert cause in cli("train", "mine.yaml", "--out", "run", "--resume", code=2).err


def test_a_setting_that_is_newer_than_the_run_takes_its_default(cli, version1):
    older = stored("run")
    del older["scenario"]["omega"], older["learner"]["gradient_clip"]
    Path("run/config.yaml").write_text(yaml.safe_dump(older))
    command = ["train", "tiny.yaml", "--out", "run", "--resume"]
    assert "another scenario.omega" in cli(*command, "--set", "omega=123", code=2).err
    cli(*command)


def test_a_users_own_folders_among_the_checkpoints_are_left_alone(cli, version1):
    for name in ("000002.bak", "best", "20270104", "2"):
        shutil.copytree("run/checkpoints/000002", f"run/checkpoints/{name}")
    Path("run/checkpoints/000001").mkdir()
    Path("run/checkpoints/notes.txt").touch()
    before = {path.name for path in Path("run/checkpoints").iterdir()}
    cli("train", "tiny.yaml", "--out", "run", "--resume", "--iterations", 3)
    assert {path.name for path in Path("run/checkpoints").iterdir()} == before - {"000002"} | {"000003"}


def test_ddqn_keeps_its_replay_buffer_and_version_1_resumes_without_one(cli, version1):
    cli("train", "ddqn", "--out", "ddqn", "--resume", "--iterations", 2)
    sizes = []
    for iterations in (3, 4):
        cli("train", "ddqn", "--out", "ddqn", "--resume", "--iterations", iterations)
        algorithm = load_config(stored("ddqn")).build_algo()
        algorithm.restore_from_path(str(RunFolder("ddqn").last_checkpoint()))
        sizes.append(len(algorithm.local_replay_buffer))
        algorithm.stop()
    assert sizes == [2 * 48, 3 * 48]


COMMANDS = {
    "train": ["train", "dtos", "--actors", 0, *TINY],
    "sweep": ["sweep", "alpha", "--quick", *TINY],
    "reproduce": ["reproduce", "dtos", "--quick"],
}


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("train", "config.yaml"),
        ("train", "run.json"),
        ("train", "weights.safetensors"),
        ("sweep", "sweep.json"),
        ("reproduce", "network_c.json"),
    ],
)
def test_a_failed_write_at_the_start_leaves_nothing(cli, monkeypatch, command, victim):
    write_bytes = Path.write_bytes

    def fill_the_disk(path, content):
        if victim in path.name:
            raise OSError("No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert "No space" in cli(*COMMANDS[command], "--out", "out", code=1).err
    assert not Path("out").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_two_commands_do_not_share_a_folder(cli, command):
    from filelock import FileLock

    Path("out").mkdir()
    with FileLock("out/.lock"):
        assert "in use by another process" in cli(*COMMANDS[command], "--out", "out", "--resume", code=2).err
    assert not list(Path("out").glob("[!.]*"))
