import pytest

import council
from helpers import proposals


@pytest.fixture
def scan(serve, starter):
    server = serve()

    def run(count=2, **options):
        return council.evaluate(proposals(count), starter, endpoint=server.url, **options)

    run.server = server
    return run
