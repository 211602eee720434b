"""A policy's weights on disk, as safetensors with a checksum. Reading them needs no torch."""

import hashlib
import json
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from mec_rllib.errors import InputError, located
from mec_rllib.output import write_file
from mec_rllib.policies.card import WEIGHTS_FILE


def write_weights(folder: Path, weights: dict[str, np.ndarray]) -> None:
    write_file(folder / WEIGHTS_FILE, safetensors.numpy.save(weights, {"sha256": _digest(weights)}))


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    with located(folder / WEIGHTS_FILE):
        try:
            with safetensors.safe_open(folder / WEIGHTS_FILE, "np") as file:
                names = file.keys()
                are_floats = all(file.get_slice(name).get_dtype() == "F32" for name in names)
                weights = {name: file.get_tensor(name) for name in names if are_floats}
                digest = (file.metadata() or {}).get("sha256")
        except (safetensors.SafetensorError, OSError) as error:
            raise InputError(f"the policy is damaged: {error}") from None
        if not (are_floats and all(np.isfinite(values).all() for values in weights.values())):
            raise InputError("the policy is damaged: its weights are not all finite 32-bit numbers")
        if digest != _digest(weights):
            raise InputError("the policy is damaged: its weights do not match their checksum")
    return weights


def _digest(weights: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps({name: weights[name].shape for name in sorted(weights)}).encode())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()
