import ast
import subprocess
import sys

import pytest

from helpers import ROOT

pytestmark = pytest.mark.quick


def test_every_public_class_says_what_it_is_for():
    files = [
        file for top in ("src", "cli", "flows", "tasks") for file in (ROOT / top).rglob("*.py")
    ]
    classes = {
        f"{file.name}: {node.name}": ast.get_docstring(node)
        for file in files
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    }
    assert len(classes) > 100
    assert [name for name, docstring in classes.items() if not docstring] == []


def test_a_scan_of_a_file_imports_no_service_discussion_or_prefect():
    code = "import sys, council.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    unwanted = ("council.feeds.pull", "council.feeds.services", "council.deliberation", "prefect")
    assert [name for name in loaded if name.startswith(unwanted)] == []
