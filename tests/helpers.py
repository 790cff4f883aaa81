import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import council
from council.packs.loading import load_pack
from council.subjects.dataset import Dataset, ReadOptions

COUNCIL = str(Path(sys.executable).with_name("council"))
ROOT = Path(__file__).parent.parent
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NOW = datetime(2026, 1, 1, tzinfo=UTC)

built_in = cache(load_pack)


def proposals(count):
    """Records for the starter pack, each of which gives every persona a prompt of its own."""
    return [{"id": f"p{n}", "summary": f"Plan-{n}-text", "budget": 1000 + n} for n in range(count)]


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read(data, pack="crypto", **options):
    with ExitStack() as stack:
        return list(Dataset(data, built_in(pack), ReadOptions(**options), stack).subjects(NOW))


def rows(query):
    return council.sql(query).to_numpy().tolist()


def statuses(results):
    return [result.status for result in results]


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def wait_for(condition, seconds=90, every=0.02):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every)
    return value


def listening_on(processes):
    sockets = (one for process in processes for one in process.net_connections())
    return {one.laddr.ip for one in sockets if one.status == "LISTEN"}


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def analyst(home, read_only):
    """Another process that holds the history open."""
    code = (
        f"import duckdb; c = duckdb.connect({str(home / 'history.duckdb')!r}, read_only={read_only});"
        "print(flush=True); input()"
    )
    with running(
        sys.executable, "-c", code, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == "\n"
        yield process
