"""The JSON beside a policy's weights. Reading it needs no torch."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from mec_rllib.errors import InputError, located
from mec_rllib.inputs.files import PACKAGED, parse_json, read_bytes
from mec_rllib.inputs.settings import Settings
from mec_rllib.output import write_file

FORMAT_VERSION = 1
CARD_FILE, WEIGHTS_FILE = "policy.json", "weights.safetensors"
PRETRAINED = "pretrained"
DISPATCH = "dispatch"  # the kind of network that needs no torch to decide


class PolicyCard(Settings):
    format_version: int = FORMAT_VERSION
    network: dict[str, Any]
    scenario: dict[str, Any]  # what it was trained under, and its default
    objective: dict[str, float] = {}  # settings that it plans under, whatever scenario scores the plan
    assume: dict[str, Any] | None = None  # the whole scenario that it sees, whatever scenario scores the plan
    additions: list[str] = []  # which additions to the paper were on
    service: dict[str, Any] | None = None  # the graph of a UAV policy that was trained for one
    config: dict[str, Any] = {}  # how it was trained, for `adapt`

    @field_validator("assume")
    @classmethod
    def _reads_no_other_file(cls, assume: dict[str, Any] | None) -> dict[str, Any] | None:
        if assume and "base" in assume:
            raise InputError("a stored scenario is whole, so it cannot have a `base`")
        return assume


def pretrained_folder(system: str) -> Path:
    """Each system that has a shipped policy has a folder of its name."""
    folders = {folder.name: folder for folder in sorted((PACKAGED / PRETRAINED).iterdir())}
    if system not in folders:
        raise InputError(f"{PRETRAINED} is for {' and '.join(folders)} scenarios, not {system}")
    return folders[system]


def policy_folder(source: str | Path) -> Path:
    """A run folder, or the policy folder inside one. With no scenario to go by, `pretrained` is the device-edge one."""
    if str(source) == PRETRAINED:
        return pretrained_folder("device-edge")
    for folder in (Path(source) / "policy", Path(source)):
        if (folder / CARD_FILE).is_file():
            return folder
    raise InputError(f"{source}: no policy here (expected policy/{CARD_FILE}, as `train` writes it)")


def read_card(folder: Path) -> PolicyCard:
    with located(folder / CARD_FILE):
        document = parse_json(read_bytes(folder / CARD_FILE))
        version = document.get("format_version") if isinstance(document, dict) else None
        if version != FORMAT_VERSION:
            raise InputError(f"format version {version!r} is damaged or from a newer mec-rllib; this one reads 1")
        return PolicyCard.parse(document)


def write_card(folder: Path, card: PolicyCard) -> None:
    write_file(folder / CARD_FILE, card.model_dump_json(indent=1) + "\n")
