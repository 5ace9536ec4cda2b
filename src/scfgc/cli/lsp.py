import sys
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from ..runtime.errors import InputError


def lsp(
    # Many editors pass this flag of their own accord.
    stdio: Annotated[bool, Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server for an editor.

    An editor starts this command, and speaks the Language Server Protocol to it on standard
    input and output.
    """
    if not (find_spec("pygls") and find_spec("pygls.lsp.server")):
        raise InputError("the language server needs pygls 2 or later: pip install 'scfgc[lsp]'")
    from ..editor.server import server

    # pygls closes its output when it stops, and `main` still has to flush ours.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
