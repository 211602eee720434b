"""The manual's commands and snippets, in a quick form. Each page runs in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import mec_rllib as mec
from mec_rllib.experiments.sweep_settings import read_sweep
from mec_rllib.training import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = {"train": ["--iterations", 1, "--actors", 0], "sweep": ["--quick"], "adapt": ["--iterations", 1]}


def run_line(cli, line):
    if not line.startswith("mec-rllib"):
        return subprocess.run(line, shell=True, check=True)
    command, _, target = line.partition(" > ")
    arguments = shlex.split(command, comments=True)[1:]
    printed = cli(*arguments, *([] if "--episodes" in arguments else QUICK.get(arguments[0], []))).out
    assert printed
    return target and Path(target).write_text(printed)


def read_block(language, text):
    (path := Path(f"block.{language}")).write_text(text)
    if language != "yaml":
        return len(mec.solve(path, solver="heft").plan)
    if text.startswith("system:"):
        return len(mec.solve("face-recognition", path, "heft").plan)
    return read_sweep(str(path), {}).points() if "space:" in text else load_config(path).families()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(cli, ray_started, monkeypatch, tmp_path, page):
    monkeypatch.setattr("ray.train.constants.DEFAULT_STORAGE_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        for line in text.splitlines() if language == "sh" else ():
            run_line(cli, line)
        if language == "python":
            exec(text, {})
        if language in ("json", "csv", "yaml"):
            assert read_block(language, text)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
