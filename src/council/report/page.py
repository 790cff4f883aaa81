"""The report as one HTML file that needs no network."""

import base64
import hashlib
import re
import shutil
from importlib.resources import files
from pathlib import Path
from string import Template

from pydantic_core import to_json

from council.files import atomically, private_folder, storing
from council.history.database import snapshot
from council.report.content import content_of, packed
from council.scanning.checkpoint import SCAN_ID

_KEPT_REPORTS = 30


def write_report(
    home: Path, target: Path, scan_id: str | None = None, pack: str | None = None
) -> None:
    with snapshot(home) as database:
        content = content_of(database, scan_id, pack)
    own = {
        kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    }
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    page = Template(own["html"]).substitute(
        css=own["css"],
        js=own["js"],
        plotly=packed(plotly),
        # No other script can run, whatever a subject's text holds.
        scripts=" ".join(map(_hash_source, (own["js"], plotly))),
        content=to_json(content, inf_nan_mode="null").decode().replace("<", "\\u003c"),
    )
    with atomically(target) as scratch:
        scratch.write_bytes(page.encode())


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


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
