"""A run on disk. Whenever the process dies, what is there resumes and its policy loads."""

import csv
import json
import platform
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import yaml

from mec_rllib.errors import InputError, located
from mec_rllib.evaluation.figures import figure, plot_learning
from mec_rllib.inputs.files import parse_json, read_bytes, read_yaml
from mec_rllib.output import columns_of, write_csv, write_file

FORMAT_VERSION = 1
_PACKAGES = ("mec-rllib", "ray", "torch", "numba", "numpy", "gymnasium")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.config_file, self.metrics_file = self.path / "config.yaml", self.path / "metrics.csv"
        self.record_file, self.policy = self.path / "run.json", self.path / "policy"
        self.checkpoints = self.path / "checkpoints"
        self._columns: list[str] = []

    def stored_settings(self) -> dict[str, Any] | None:
        return read_yaml(self.config_file) if self.config_file.exists() else None

    @contextmanager
    def opened(self, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Claim the folder for this process, and give its record."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path} is being trained by another process") from None
        with lock:
            record = self._record()
            record["commands"].append(sys.argv)
            write_file(self.config_file, yaml.safe_dump(settings, sort_keys=False, default_flow_style=None))
            write_file(self.record_file, json.dumps(record, indent=1) + "\n")
            yield record

    def _record(self) -> dict[str, Any]:
        if not self.record_file.exists():
            versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
            return {
                "format_version": FORMAT_VERSION,
                "id": secrets.token_hex(6),
                "versions": versions,
                "commands": [],
            }
        with located(self.record_file):
            record = parse_json(read_bytes(self.record_file))
            if not isinstance(record, dict) or record.get("format_version") != FORMAT_VERSION:
                raise InputError("this run is damaged, or from a newer mec-rllib")
        return record

    def last_checkpoint(self) -> Path | None:
        return max(self.checkpoints.glob("[0-9]*"), key=lambda path: int(path.name), default=None)

    def saved_iteration(self) -> int:
        return int(checkpoint.name) if (checkpoint := self.last_checkpoint()) else 0

    def save(self, algorithm: Any) -> None:
        """The new checkpoint is whole before the old one goes."""
        final, unfinished = self.checkpoints / f"{algorithm.iteration:06}", self.checkpoints / "unfinished"
        algorithm.export_policy().save(self.policy)  # first, so that a finished checkpoint has its policy
        if not final.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            algorithm.save_to_path(str(unfinished))
            unfinished.rename(final)
        for older in set(self.checkpoints.iterdir()) - {final}:
            shutil.rmtree(older)

    def metrics(self) -> list[dict[str, str]]:
        if not self.metrics_file.exists():
            return []
        text = self.metrics_file.read_text("utf-8")
        return list(csv.DictReader(text[: text.rfind("\n") + 1].splitlines()))  # less any half-written line

    def rewind_metrics(self, iteration: int) -> None:
        """Drop what was logged after the checkpoint, since it is about to be done again."""
        if kept := [row for row in self.metrics() if int(row["iteration"]) <= iteration]:
            self._rewrite(kept)
        else:
            self.metrics_file.unlink(missing_ok=True)

    def log(self, row: dict[str, Any]) -> None:
        if not row.keys() <= set(self._columns):
            self._rewrite([*self.metrics(), row])
            return
        with self.metrics_file.open("a", newline="", encoding="utf-8") as file:
            csv.DictWriter(file, self._columns).writerow(row)

    def _rewrite(self, rows: list[dict[str, Any]]) -> None:
        self._columns = columns_of(rows)
        write_csv(self.metrics_file, rows)

    def draw_curve(self) -> None:
        if rows := self.metrics():
            with figure(self.path / "curve.png", size=(10, 3.6)) as canvas:
                plot_learning(canvas, rows)
