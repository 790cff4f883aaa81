"""`--dry-run`: what a scan would cost."""

import json

import pytest

import council
from helpers import proposals, rows
from scripted import Raw


def tokenize(path, headers, body):
    """As the scripted server counts its prompts."""
    if path == "/tokenize":
        text = "\n".join(message["content"] for message in body["messages"])
        return Raw(200, {"token_strs": ["x"] * (len(text) // 4)})
    return None


@pytest.mark.parametrize("sampling", ["probability", "classic"])
def test_it_foretells_a_scan_and_asks_and_stores_nothing(serve, starter, sampling):
    server = serve(vllm="0.36.0", routes=tokenize)
    options = {"endpoint": server.url, "sampling": sampling}
    cost = council.estimate(proposals(30), starter, **options)
    assert (server.received, rows("FROM scans")) == ([], [])
    assert (cost.subjects, cost.reused_requests, cost.seconds) == (30, 0, None)
    council.evaluate(proposals(30), starter, **options)
    ((requests, prompt_tokens),) = rows("SELECT requests, prompt_tokens FROM scans")
    assert cost.requests == pytest.approx(requests, rel=0.15)
    assert cost.prompt_tokens == pytest.approx(prompt_tokens, rel=0.15)

    again = council.estimate(proposals(30), starter, **options)
    assert (again.requests, again.reused_requests >= len(server.requests)) == (0, True)
    fresh = council.estimate(proposals(30), starter, fresh=True, **options)
    assert (fresh.reused_requests, fresh.seconds is None) == (0, False)


def test_a_large_input_is_scaled_from_a_sample(serve, starter):
    url = serve().url
    few, many = (council.estimate(proposals(n), starter, endpoint=url) for n in (100, 2000))
    assert many.requests == pytest.approx(20 * few.requests, rel=0.05)


@pytest.mark.measuring
def test_a_guess_is_never_kept_as_an_offset(serve, cli, home):
    done = cli("scan", "--endpoint", serve().url, "--dry-run", "--format", "json")
    assert "measure the model's offsets" in done.stderr
    assert json.loads(done.stdout)[0]["subjects"] == 5
    assert not (home / "offsets").exists()
