"""The password of the Prefect server that `council nightly` runs."""

import secrets
from pathlib import Path

from council.errors import ConfigError
from council.files import atomically, private_folder, storing


def keep_password(home: Path, port: int, chosen: str | None) -> str:
    """The user's own, or else one that is generated once, so that browsers stay signed in."""
    folder = private_folder(home / "nightly")
    password = chosen or _read(folder / "password") or f"council:{secrets.token_urlsafe(24)}"
    for name, text in {"password": password, "port": str(port)}.items():
        with atomically(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    return password


def stored_password(home: Path) -> str:
    if not (password := _read(home / "nightly" / "password")):
        raise ConfigError(
            f"{home} has no password yet. `council nightly` makes one when it starts."
        )
    return password


def password_for(home: Path, api_url: str) -> str | None:
    """Only for that server: the password must not go to any other."""
    port = _read(home / "nightly" / "port")
    own = [f"http://{host}:{port}/api" for host in ("127.0.0.1", "localhost")]
    return _read(home / "nightly" / "password") if api_url.rstrip("/") in own else None


def _read(file: Path) -> str | None:
    with storing(file):
        return file.read_text(encoding="utf-8").strip() if file.exists() else None
