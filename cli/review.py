"""`council review`."""

import secrets
import socket
from typing import Annotated

import typer
from council.cli.terminal import say

from council.errors import ConfigError


def review(
    scan_id: Annotated[str | None, typer.Argument(help="The default is the latest scan.")] = None,
    pack: Annotated[
        str | None, typer.Option(metavar="NAME_OR_DIR", help="Take the latest scan with this pack.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any free one.")
    ] = 4300,
) -> None:
    """Serve the review desk: decide what the council could not, and teach it."""
    from filelock import FileLock, Timeout

    from council.files import make_folder
    from council.report.desk import Desk
    from council.report.server import HOST, serve
    from council.settings import load_settings

    home = load_settings().home
    # One desk holds all reviewers, so that it can tell each of the others' decisions.
    lock = FileLock(make_folder(home) / "review.lock", timeout=0)
    try:
        lock.acquire()
        listener = socket.create_server((HOST, port))
    except Timeout:
        raise ConfigError(
            f"A desk is open already for {home}. Use its address, or stop it."
        ) from None
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on port {port}: {error.strerror}. Pass another --port."
        ) from None
    with lock, listener:
        desk, token = Desk(home, scan_id, pack), secrets.token_urlsafe()
        say("The desk is at this address, which holds its token. Ctrl-C stops it.")
        print(f"http://{HOST}:{listener.getsockname()[1]}/#token={token}", flush=True)
        serve(desk, listener, token)
