import argparse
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
)


def main():
    parser = argparse.ArgumentParser(description="Run on an idle machine. All parts take about 25 minutes.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--mrlco", type=Path, help="a folder of MRLCO's .gv files to load, in place of generated ones")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    print(f"{core_count()} cores")
    for part in arguments.parts or PARTS:
        module = import_module(f"benchmarks.{part}")
        print(f"\n{module.__doc__.splitlines()[0]}", flush=True)
        print_table(list(module.run(arguments.mrlco) if part == "loading" else module.run()))


if __name__ == "__main__":
    main()
