"""The page as one HTML file: the desk's shell, or a report that needs no network."""

import base64
import gzip
import hashlib
import html
import re
import shutil
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any

from pydantic_core import to_json

from council.errors import QueryError
from council.files import atomically, private_folder, storing
from council.history.database import snapshot
from council.report.content import ScanContent, find_scan, latest_discussions
from council.scanning.checkpoint import SCAN_ID

_PAGE = Path(__file__).with_name("page")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_FAILURE = re.compile(r'(?<=<div id="failure">).*?(?=</div>)')
_KEPT_REPORTS, _SUBJECTS_A_CHUNK = 30, 100


def page(content: dict[str, Any] | None) -> str:
    """With no content, it asks the server that it came from."""
    script = "\n".join(_modules("main", {}).values())
    return Template((_PAGE / "index.html").read_text("utf-8")).substitute(
        css=(_PAGE / "style.css").read_text("utf-8"),
        js=script,
        plotly=_packed(plotly()) if content else "",
        # No other script can run, whatever a subject's text holds.
        scripts=" ".join(map(_hash_source, (script, plotly()))),
        connect="'none'" if content else "'self'",
        content=to_json(content, inf_nan_mode="null").decode().replace("<", "\\u003c"),
    )


@cache
def plotly() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def write_report(
    home: Path, target: Path, scan_id: str | None = None, pack: str | None = None
) -> None:
    """Of the named scan or else the latest, and with no scan at all only the discussions."""
    with snapshot(home) as database:
        try:
            own = ScanContent(database, find_scan(database, scan_id, pack), home)
        except QueryError:
            if scan_id or pack or not (discussions := latest_discussions(database)):
                raise
            content: dict[str, Any] = {"discussions": discussions}
        else:
            content = own.overview(database) | {"scan": own.scan, "reviews": own.review_figures()}
            details, chunks = map(own.detail, own.select(database, "details")), []
            # A browser unpacks a chunk only when one of its subjects is opened.
            while chunk := list(islice(details, _SUBJECTS_A_CHUNK)):
                chunks.append(_packed(to_json(chunk, inf_nan_mode="null").decode()))
            content |= {"details": chunks, "chunk": _SUBJECTS_A_CHUNK}
    _write(target, page(content))


def keep_report(home: Path, scan_id: str) -> Path:
    """Write it into the home folder, as latest.html and under its own name."""
    folder = private_folder(home / "reports")
    write_report(home, folder / f"{scan_id}.html", scan_id)
    with atomically(folder / "latest.html") as scratch:
        shutil.copyfile(folder / f"{scan_id}.html", scratch)
    with storing(folder):
        own = [file for file in folder.glob("*.html") if re.fullmatch(SCAN_ID, file.stem)]
        for old in sorted(own)[:-_KEPT_REPORTS]:
            old.unlink()
    return folder / "latest.html"


def mark_failure(home: Path, cause: str) -> None:
    """Put it at the top of latest.html, so that an old report cannot pass for the night's."""
    latest = private_folder(home / "reports") / "latest.html"
    said = f"The nightly scan failed ({datetime.now(UTC):%Y-%m-%d %H:%M} UTC). {' '.join(cause.split())}"
    with storing(latest):
        text = latest.read_text("utf-8") if latest.exists() else ""
    if not _FAILURE.search(text):
        text = page({"discussions": []})
    _write(latest, _FAILURE.sub(lambda _: html.escape(said), text, count=1))


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """Each after those that it imports. Joined, they need no server and no build step."""
    source = (_PAGE / f"{name}.js").read_text("utf-8")
    for needed in _IMPORT.findall(source):
        if needed not in found:
            _modules(needed, found)
    found[name] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))
    return found


def _write(target: Path, text: str) -> None:
    with atomically(target) as scratch:
        scratch.write_bytes(text.encode())


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 4)).decode()


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
