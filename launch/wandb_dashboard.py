"""Create the dashboard in a W&B project: python launch/wandb_dashboard.py ENTITY PROJECT

It needs `pip install '.[dashboard]'` and a W&B login.
"""

import sys

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

CHARTS = {
    "Plans": {
        "Cost before and after adaptation": ["cost_before_adaptation", "cost"],
        "Gap on the validation problems": ["gap"],
        "Latency (s)": ["latency_s", "eval_latency_s"],
        "Energy (J)": ["energy_j", "eval_energy_j"],
        "Failures": ["failures", "eval_failures"],
    },
    "Learning": {
        "Actor and critics": ["actor_loss", "critic_loss"],
        "Other losses": ["decision_loss", "imitation_loss", "policy_loss", "q_loss"],
        "Env steps a second": ["env_steps_per_s"],
    },
}


def dashboard(entity: str, project: str) -> workspaces.Workspace:
    sections = {
        name: [panels.LinePlot(title=title, x="iteration", y=metrics) for title, metrics in charts.items()]
        for name, charts in CHARTS.items()
    }
    sections["Trade-off"] = [
        panels.ScatterPlot(title="Latency against energy", x="eval_latency_s", y="eval_energy_j"),
        panels.MediaBrowser(media_keys=["gantt"]),
    ]
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="mec-rllib",
        sections=[workspaces.Section(name=name, panels=charts, is_open=True) for name, charts in sections.items()],
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(dashboard(*sys.argv[1:]).save().url)
