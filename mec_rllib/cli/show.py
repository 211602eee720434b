from typing import Annotated

from typer import Argument

from mec_rllib.cli.printing import say
from mec_rllib.errors import unknown
from mec_rllib.inputs.files import packaged, read_yaml

_KINDS = ("scenario", "config", "sweep", "example")


def show(name: Annotated[str | None, Argument(help="Leave it out for the list.")] = None) -> None:
    """Print a packaged scenario, config, sweep or example graph, to start your own from."""
    files = {kind: packaged(kind) for kind in _KINDS}
    if name is None:
        for kind, paths in files.items():
            say(f"{kind}s: {', '.join(paths)}")
        return
    paths = next((paths for paths in files.values() if name in paths), {})
    if not paths:
        raise unknown("name", name, [one for paths in files.values() for one in paths])
    path = paths[name]
    print(path.read_text("utf-8"), end="")
    while path.suffix == ".yaml" and (base := read_yaml(path).get("base")):
        path = paths[base]
        print(f"\n# --- What it takes from {base}:")
        print("".join(f"# {line}\n" for line in path.read_text("utf-8").splitlines()), end="")
