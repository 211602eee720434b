import argparse
import inspect
from importlib import import_module
from pathlib import Path

from mec_rllib.cli.printing import print_table
from mec_rllib.compiled import core_count

PARTS = (
    "scoring",
    "loading",
    "peer",
    "growth",
    "interfaces",
    "workflows",
    "coordinator",
    "training",
    "quality",
    "memory",
    "optima",
    "dagbench",
    "splits",
    "network_peer",
    "network_growth",
    "network_interfaces",
    "campus",
    "unseen_networks",
    "goodrl",
    "stream_speed",
    "stream_interfaces",
    "genetic",
    "start_up",
)


def main():
    parser = argparse.ArgumentParser(description="Run on an idle machine. All parts take about 45 minutes.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--mrlco", type=Path, help="a folder of MRLCO's .gv files to load, in place of generated ones")
    parser.add_argument("--optima", type=Path, help="graphs with known optima, as benchmarks/optima.py describes")
    parser.add_argument("--dagbench", type=Path, help="a folder of DAGBench's JSON files")
    parser.add_argument("--saga", type=Path, help="the python of an environment that has anrg-saga 2.1")
    parser.add_argument("--campus", action="append", default=[], metavar="LABEL=RUNS", help="trained dispatchers")
    parser.add_argument("--traces", type=Path, help="a folder with the traces that unseen_networks.yaml names")
    parser.add_argument("--policy", default="pretrained", help="a run to try on the unseen networks")
    parser.add_argument("--goodrl", type=Path, help="GOODRL's testbed, as benchmarks/goodrl.py describes")
    parser.add_argument("--ncsim", type=Path, help="the python of an environment that has anrg-ncsim 1.1")
    parser.add_argument("--start-up", type=Path, help="a checkout of an older version")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    print(f"{core_count()} cores")
    for part in arguments.parts or PARTS:
        module = import_module(f"benchmarks.{part}")
        print(f"\n{module.__doc__.splitlines()[0]}", flush=True)
        inputs = {name: getattr(arguments, name) for name in inspect.signature(module.run).parameters}
        if part in inputs and inputs[part] is None:
            print(f"Left out: it needs --{part.replace('_', '-')}.")
        else:
            print_table(list(module.run(**inputs)))


if __name__ == "__main__":
    main()
