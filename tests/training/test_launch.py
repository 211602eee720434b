import json
import subprocess
from pathlib import Path

import jsonschema
import ray
import yaml

from launch.wandb_dashboard import dashboard

LAUNCH = Path(__file__).parents[2] / "launch"


def test_the_cluster_file_fits_rays_schema():
    schema = json.loads((Path(ray.__file__).parent / "autoscaler/ray-schema.json").read_text())
    assert not list(
        jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load((LAUNCH / "cluster.yaml").read_text()))
    )


def test_the_scripts_parse():
    assert [subprocess.run(["bash", "-n", LAUNCH / name]).returncode for name in ("submit.sh", "slurm.sbatch")] == [
        0,
        0,
    ]


def test_the_dashboard_builds():
    assert "cost_before_adaptation" in dashboard("team", "project")._to_model().spec.model_dump_json()
