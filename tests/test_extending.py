"""Other packages add feeds, sources and readers. The feed is the architecture page's own example."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from helpers import ROOT, edit, rows
from scripted import Raw, ScriptedServer

MORE_ENTRY_POINTS = """
[project.entry-points."council.sources"]
desk = "ledger_feed:desk"
broken = "no_such_module:source"

[project.entry-points."council.readers"]
rev = "ledger_feed:backwards"
"""
MORE_CODE = """

def desk(query):
    return [{"id": name, "summary": f"Plan of {name}."} for name in query.split(",")]


def backwards(file):
    return file.read_text()[::-1]
"""


def example(language):
    page = (ROOT / "docs/architecture.md").read_text().partition("## Extending")[2]
    return re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    package, site = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    (package / "pyproject.toml").write_text(example("toml") + MORE_ENTRY_POINTS)
    (package / "ledger_feed.py").write_text(example("python") + MORE_CODE)
    install = [os.environ.get("UV", "uv"), "pip", "install", "--no-deps", "--target", site, package]
    subprocess.run(install, check=True, capture_output=True)
    return site


@pytest.fixture(autouse=True)
def installed(site, monkeypatch, on_prefect):
    monkeypatch.setenv("PYTHONPATH", str(site))


class Ledger(ScriptedServer):
    async def _route(self, path, headers, body):
        known = {"/projects/roof": {"summary": "Mend the roof.", "cost": 12000}}
        return Raw(200, known.get(path, {"renamed": 1}))


def test_an_installed_feed_fills_any_packs_fields(cli, serve, starter, monkeypatch, request):
    ledger, server = Ledger(), serve()
    request.addfinalizer(ledger.stop)
    monkeypatch.setenv("COUNCIL_FEEDS__LEDGER__URL", ledger.url.removesuffix("/v1"))
    edit(starter / "pack.yaml", "\npersonas:", f"\n{example('yaml')}personas:")
    Path("projects.csv").write_text("id\nroof\n")
    cli("scan", "--pack", starter, "--watchlist", "projects.csv", "--endpoint", server.url)
    assert rows("SELECT subject_id, status FROM verdicts") == [["roof", "decided"]]
    assert "$12" in server.named("persona_accountant")[0].prompt

    Path("projects.csv").write_text("id\nother\n")
    failed = cli("pull", "--pack", starter, "--watchlist", "projects.csv", status=1)
    assert "changed shape" in failed.stderr


def test_an_installed_source_is_an_input(cli, serve, starter):
    options = ("--pack", starter, "--endpoint", serve().url)
    done = cli("scan", "desk:ann,bo", *options, "--format", "json")
    assert [row["subject_id"] for row in json.loads(done.stdout)] == ["ann", "bo"]
    assert "Mend or uninstall" in cli("scan", "broken:x", *options, status=2).stderr


def test_an_installed_reader_reads_its_documents(cli, serve, starter):
    server = serve()
    Path("plans").mkdir()
    Path("plans/one.REV").write_text(".foor eht dneM")
    cli("scan", "plans", "--pack", starter, "--map", "summary=text", "--endpoint", server.url)
    assert "Mend the roof." in server.named("persona_champion")[0].prompt
