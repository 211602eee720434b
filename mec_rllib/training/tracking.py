"""Weights & Biases, when asked for. Once training has begun, nothing that W&B does can end it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mec_rllib.errors import InputError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wandb:
    project: str  # or entity/project
    group: str | None = None
    mode: str | None = field(default_factory=lambda: os.environ.get("WANDB_MODE"))  # a worker may lack the variable

    def require_login(self) -> None:
        import wandb

        if wandb.setup().settings.mode not in ("offline", "dryrun", "disabled") and not _has_key():
            raise InputError("not logged in to W&B: run `wandb login`, set WANDB_API_KEY, or set WANDB_MODE=offline")


def _has_key() -> bool:
    """Without asking the server or the user."""
    import wandb
    from requests.utils import get_netrc_auth

    settings = wandb.setup().settings
    return bool(settings.api_key or settings.identity_token_file or get_netrc_auth(settings.base_url))


class Tracker:
    """Does nothing if `target` is None."""

    def __init__(self, target: Wandb | None, folder: Path, run_id: str, settings: dict[str, Any]) -> None:
        self.run: Any = None
        self._has_warned = False
        if target is None:
            return
        with self._forgiving():
            import wandb

            entity, _, project = target.project.rpartition("/")
            self.run = wandb.init(
                entity=entity or None, project=project, group=target.group, name=folder.name, id=run_id,
                resume="allow", dir=folder, config=settings, reinit="create_new",
                settings=wandb.Settings(quiet=True, console="off", **({"mode": target.mode} if target.mode else {})),
            )  # fmt: skip
            # W&B's own step cannot go back, but a resumed run repeats what followed its checkpoint.
            self.run.define_metric("*", step_metric="iteration")

    def log(self, row: dict[str, Any], pictures: dict[str, Path] | None = None) -> None:
        if self.run:
            with self._forgiving():
                import wandb

                self.run.log(row | {name: wandb.Image(str(path)) for name, path in (pictures or {}).items()})

    def finish(self, policy: Path) -> None:
        if self.run:
            with self._forgiving():
                self.run.log_artifact(str(policy), name=f"policy-{self.run.id}", type="model")
            with self._forgiving():
                self.run.finish()

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_warned:
                logger.warning("W&B failed, and training goes on; metrics.csv has everything: %s", error)
            self._has_warned = True
