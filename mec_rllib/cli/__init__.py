"""The `mec-rllib` command. Each module here parses, calls and prints, and imports what is heavy late."""

import atexit
import gc
import logging
import sys
import warnings
from pathlib import Path

import typer

from mec_rllib.cli import (
    adapt,
    convert,
    evaluate,
    generate,
    inspect,
    plan,
    reproduce,
    serve,
    show,
    simulate,
    stream,
    sweep,
    train,
)
from mec_rllib.errors import InputError, Interrupted, tell_once
from mec_rllib.output import printable

app = typer.Typer(
    help="Decide which tasks of an application a device runs itself, and which it offloads.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    plan.plan,
    inspect.inspect,
    simulate.simulate,
    stream.stream,
    evaluate.evaluate,
    generate.generate,
    convert.convert,
    train.train,
    adapt.adapt,
    sweep.sweep,
    reproduce.reproduce,
    serve.serve,
    show.show,
):
    app.command()(_command)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)  # looked up now, since a progress bar replaces it


class _Compiling(logging.Handler):
    """On a terminal, says what the wait is for."""

    has_begun = False

    def emit(self, record: logging.LogRecord) -> None:
        if not sys.stderr.isatty():
            return
        if not self.has_begun:
            print("Compiling what this command needs. It is done once, and takes up to a minute.", file=sys.stderr)
        self.has_begun = True
        print(f"  {record.getMessage()}", file=sys.stderr)


def _skip_the_last_collection() -> None:
    """Of Numba's objects, it would be a fifth of a short command. Torch's would be reported as leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    compiling = logging.getLogger("mec_rllib.compiled")
    compiling.handlers, compiling.propagate = [_Compiling()], False
    logger = logging.getLogger("mec_rllib")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
    tell_once.cache_clear()
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    atexit.register(_skip_the_last_collection)
    sys.path.append(str(Path.cwd()))  # for `module:function`; last, so that it shadows nothing
    warnings.filterwarnings("ignore", module="ray|gymnasium")
    try:
        app(prog_name="mec-rllib")
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        sys.exit(128 + stop.signal_number)
    except (InputError, OSError) as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
