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
from .help import Command, Commands

app = typer.Typer(
    cls=Commands,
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


_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Find out what happened": [
        classify.classify,
        segment.segment,
        spot.spot,
        activities.activities,
        parse.parse,
        tracklets.tracklets,
    ],
    "Learn from data": [train.train, learn.learn],
    "Work on grammars": [check.check, fmt.fmt, report.report, compile.compile, lsp.lsp],
    "Make test data": [sample.sample, simulate.simulate],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        app.command(cls=Command, rich_help_panel=heading)(_stopping_quietly(command))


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
    """Find out what a track or a sequence shows, with stochastic context-free grammars.

    Use `classify` when a whole track shows one thing, and you want to know which. Use `segment`
    when one grammar describes the whole track, and you want its parts. Use `spot` when most of
    the track is of no interest, and you want the few stretches that are. Use `activities` when
    you want to know at each step what is under way, from the steps so far.

    `scfgc COMMAND --help` explains a command and its options.
    """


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
