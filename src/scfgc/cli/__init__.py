"""The `scfgc` command. Each command imports what it needs when it runs, to start quickly."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any, NoReturn

import typer

from .. import __version__
from ..language.diagnostics import GrammarError
from ..runtime.errors import InputError
from . import (
    activities,
    check,
    classify,
    compile,
    fmt,
    learn,
    lsp,
    parse,
    report,
    sample,
    segment,
    simulate,
    spot,
    tracklets,
    train,
)
from .console import flagged, note

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _stopping_quietly(command: Callable[..., None]) -> Callable[..., None]:
    """A closed pipe is no failure, as a reader such as `head` has all that it wants."""

    @wraps(command)
    def run(**values: Any) -> None:
        try:
            try:
                command(**values)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # Or Python would try to flush again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt as stop:
            # Unfinished files are gone by now. Python would wait for the kernels' threads.
            os._exit(128 + (stop.args or [signal.SIGINT])[0])

    return run


for command in (
    check.check,
    compile.compile,
    parse.parse,
    classify.classify,
    tracklets.tracklets,
    spot.spot,
    segment.segment,
    train.train,
    learn.learn,
    activities.activities,
    sample.sample,
    simulate.simulate,
    fmt.fmt,
    report.report,
    lsp.lsp,
):
    app.command()(_stopping_quietly(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"scfgc {__version__}")
        raise typer.Exit


@app.callback()
def _scfgc(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check, compile and run stochastic context-free grammars."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _interrupt(number: int, _: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    logger = logging.getLogger("scfgc")
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, _interrupt)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {flagged(message)}")
            app(arguments, prog_name="scfgc")
    except GrammarError as error:
        note(str(error))
        sys.exit(1)
    except (InputError, OSError) as error:
        note(f"error: {flagged(error)}")
        sys.exit(2)
    except MemoryError:
        note("error: out of memory: cut the input into smaller pieces")
        sys.exit(2)
    sys.exit(0)
