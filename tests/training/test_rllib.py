"""RLlib's settings take effect or are refused, and the metrics go through its logger."""

from pathlib import Path

import pytest
from ray import tune
from ray.rllib.callbacks.callbacks import RLlibCallback

import mec_rllib as mec
from mec_rllib.inputs.settings import merged
from mec_rllib.training import MetaAlgorithm, load_config, train
from mec_rllib.training.run_folder import RunFolder

TINY = Path(__file__).parent / "version1/tiny.yaml"
TINY_DDQN = {"iterations": 1, "eval_problems": 4, "learner.steps_per_iteration": 48}


def weights(run):
    return (run / "policy/weights.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("name", "method", "argument", "value", "key"),
    [
        ("mtd3co", "training", "lr", 0.25, "meta.outer_lr"),
        ("mtd3co", "training", "gamma", 0.99, "learner.gamma"),  # RLlib's own default
        ("mtd3co", "training", "grad_clip", None, "meta.gradient_clip"),
        ("dtos", "training", "lr", 0.25, "learner.inner_lr"),
        ("dtos", "training", "grad_clip", 2, "learner.gradient_clip"),
        ("mtd3co", "debugging", "seed", 7, "seed"),
        ("mtd3co", "env_runners", "num_env_runners", 3, "actors"),
        ("mtd3co", "evaluation", "evaluation_interval", 3, "eval_every"),
        ("ddqn", "training", "lr", 0.25, "learner.lr"),
        ("ddqn", "training", "n_step", 5, "learner.n_step"),
        ("ddqn", "training", "grad_clip", 2, "learner.gradient_clip"),
        ("ddqn", "training", "train_batch_size_per_learner", 16, "learner.batch"),
        ("ddqn", "env_runners", "num_envs_per_env_runner", 2, "learner.envs"),
    ],
)
def test_a_setting_shows_at_once_however_it_is_given(name, method, argument, value, key):
    config = load_config(name)
    wanted = merged(config.settings, {key: value})
    by_method, by_attribute = getattr(config.copy(), method)(**{argument: value}), config.copy()
    setattr(by_attribute, argument, value)
    by_dict = type(config).from_dict({argument: None} | config.to_dict() | {argument: value})
    for changed in (by_method, by_attribute, by_dict):
        assert changed.settings == wanted != config.settings
        changed.validate()
        assert changed.settings == wanted and getattr(changed, argument) == value


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("mtd3co", lambda config: config.training(train_batch_size=32), "`train_batch_size`.*learner.rollouts"),
        ("mtd3co", lambda config: config.training(lr=[(0, 1), (9, 0.1)]), "`lr` sets meta.outer_lr"),
        ("mtd3co", lambda config: config.learners(num_learners=2), "`num_learners`.*actors"),
        ("mtd3co", lambda config: config.environment("CartPole-v1"), "`env`"),
        ("mtd3co", lambda config: config.environment(env_config={"scenario": "mrlco"}), "`env_config`.*scenario"),
        ("mtd3co", lambda config: config.rl_module(model_config={"units": 4}), "`model_config`.*network"),
        ("mtd3co", lambda config: config.evaluation(evaluation_duration=3), "`evaluation_duration`.*eval_problems"),
        ("mtd3co", lambda config: config.reporting(min_time_s_per_iteration=1), "meta.steps_per_iteration"),
        ("mtd3co", lambda config: config.env_runners(explore=False), "`explore`"),
        ("mtd3co", lambda config: config.update_from_dict({"outer_lr": 1}), "`outer_lr` is not one of"),
        ("mtd3co", lambda config: config.settings["meta"].update(outer_rl=1), "did you mean 'outer_lr'"),
        ("pg", lambda config: config.training(gamma=0.9), "unknown setting 'gamma'"),
        ("ddqn", lambda config: config.training(epsilon=0.1), "`epsilon`.*learner.final_epsilon"),
        ("ddqn", lambda config: config.training(dueling=True), "`dueling`"),
        ("ddqn", lambda config: config.env_config.update(reward_scale=1), "`env_config`"),
        ("ddqn", lambda config: config.env_runners(num_env_runners=2), "`num_env_runners`.*learner.envs"),
    ],
)
def test_any_other_setting_is_refused_by_name(name, change, cause):
    config = load_config(name)
    change(config)
    with pytest.raises(mec.InputError, match=cause):
        config.validate()


@pytest.mark.parametrize("name", ["mtd3co", "ddqn"])
def test_harmless_settings_are_kept(name):
    config = load_config(name).framework("torch").debugging(log_level="INFO").callbacks(RLlibCallback)
    config.fault_tolerance(max_num_env_runner_restarts=1).env_runners(num_cpus_per_env_runner=1)
    config.settings["actors"] = 64
    config = type(config).from_dict(config.to_dict())
    config.validate()
    assert (config.log_level, config.max_num_env_runner_restarts, config.num_cpus_per_env_runner) == ("INFO", 1, 1)


@pytest.mark.parametrize(
    ("name", "overrides", "by_rllib", "by_settings"),
    [
        (TINY, {"actors": 0}, {"meta.outer_lr": 0.25, "learner.gamma": 0.5}, {"network.units": 6, "scenario.phi": 1}),
        ("ddqn", TINY_DDQN, {"learner.lr": 0.25, "learner.gamma": 0.5}, {"network.hidden": [6], "scenario.alpha": 1}),
    ],
)
def test_a_run_uses_and_stores_what_a_program_changed(ray_started, tmp_path, name, overrides, by_rllib, by_settings):
    used = []
    config = load_config(name, overrides).training(lr=0.25, gamma=0.5)
    config.callbacks(on_train_result=lambda algorithm, **rest: used.append(algorithm.config))
    config.settings = merged(config.settings, by_settings)
    train(config, tmp_path / "changed")
    train(load_config(name, overrides | by_rllib | by_settings), tmp_path / "loaded")
    assert RunFolder(tmp_path / "changed").stored_settings() == RunFolder(tmp_path / "loaded").stored_settings()
    if name == "ddqn":  # whose weights do not repeat
        assert (used[0].lr, used[0].model_config["fcnet_hiddens"]) == (0.25, [6])
        assert used[0].env_config["family"].scenario.alpha == 1
    else:
        assert weights(tmp_path / "changed") == weights(tmp_path / "loaded")


def test_a_config_from_version_1s_checkpoint_goes_by_its_settings():
    config = load_config("mtd3co")
    state = {"class": type(config), "settings": config.settings, "lr": 0.001, "env": None, "train_batch_size": 32}
    restored = type(config).from_state(state)
    restored.validate()
    assert (restored.lr, restored.env) == (config.lr, config.env)


def test_tune_searches_under_either_name(ray_started, tmp_path):
    config = load_config(TINY, actors=0).training(lr=tune.grid_search([0, 0.25]))
    config.settings["learner"]["gamma"] = tune.uniform(0.1, 0.2)
    with pytest.raises(mec.InputError, match="search space"):
        train(config, tmp_path / "run")
    run_config = tune.RunConfig(stop={"training_iteration": 2}, storage_path=str(tmp_path), verbose=0)
    still, moved = tune.Tuner(MetaAlgorithm, param_space=config, run_config=run_config).fit()
    for result, lr in ((still, 0), (moved, 0.25)):
        assert result.config["lr"] == result.config["settings"]["meta"]["outer_lr"] == lr
        assert 0.1 <= result.config["gamma"] == result.config["settings"]["learner"]["gamma"] <= 0.2
    assert moved.metrics["critic_loss"] > 10 * still.metrics["critic_loss"]  # so large a step wrecks the critics


def test_metrics_are_each_iterations_own_and_env_steps_outlast_a_resume(ray_started, tmp_path):
    overrides = {"actors": 0, "meta.steps_per_iteration": 1, "families": [{"generator": {"tasks": 5}}]}
    config = load_config("pg", overrides, **{"learner.imitation_steps": 1})
    algorithm = config.build_algo()
    imitating = algorithm.train()
    algorithm.save_to_path(str(tmp_path))
    algorithm.stop()
    algorithm = config.build_algo()
    algorithm.restore_from_path(str(tmp_path))
    improving = algorithm.train()
    algorithm.stop()
    assert imitating["learners"]["default_policy"] == {"imitation_loss": imitating["imitation_loss"]}
    assert list(improving["learners"]["default_policy"]) == ["policy_loss"] and "imitation_loss" not in improving
    steps = [results["env_runners"]["num_env_steps_sampled_lifetime"] for results in (imitating, improving)]
    assert steps == [32 * 5, 32 * 5 + 128 * 5] and improving["num_env_steps_sampled_lifetime"] == steps[-1]
