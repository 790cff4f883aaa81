"""A pool whose servers hang, restart and return rubbish."""

import asyncio
import itertools
import random
import threading
from collections import Counter

import pytest

import council
from council.errors import PoolDownError
from council.inference.endpoints import Endpoint
from council.inference.server import Server
from council.network import free_port
from helpers import proposals, rows, statuses
from scripted import DROP, FAILURES, HANG, content, error


async def briefly(request):
    await asyncio.sleep(0.02)


def test_a_fifth_of_replies_failing_and_a_dead_server(serve, starter):
    chance = random.Random(0)

    def script(request):
        return chance.choice(FAILURES) if chance.random() < 0.2 else None

    urls = [serve(script).url, f"http://127.0.0.1:{free_port()}/v1", serve(script).url]
    assert (
        statuses(council.evaluate(proposals(200), starter, endpoint=urls)).count("decided") >= 198
    )
    assert rows(
        "SELECT DISTINCT count(*) FROM samples SEMI JOIN judge_runs USING (subject_id) GROUP BY subject_id"
    ) == [[9]]


def test_a_server_that_hangs_costs_one_time_out(serve, starter):
    turn = itertools.count()
    hanging, healthy = serve(lambda request: HANG if next(turn) > 60 else None), serve(briefly)
    results = council.evaluate(
        proposals(100), starter, endpoint=[hanging.url, healthy.url], timeout=2
    )
    assert set(statuses(results)) == {"decided"}
    hung = hanging.requests[61:]
    after_the_time_out = [request for request in hung if request.at > hung[0].at + 2.5]
    assert len({request.prompt for request in after_the_time_out}) <= 1  # Only the probe.


def test_a_restarted_server_is_waited_for_and_readmitted(serve, starter):
    def restart():
        server.stop()
        threading.Event().wait(1.5)
        server.start()

    restarting = threading.Thread(target=restart)
    server = serve(lambda request: restarting.start() if len(server.requests) == 50 else None)
    assert set(statuses(council.evaluate(proposals(30), starter, endpoint=server.url))) == {
        "decided"
    }
    restarting.join()


def test_a_server_that_turns_to_rubbish_is_ejected(serve, starter):
    turn = itertools.count()
    rotten, healthy = serve(lambda r: content("!!!!") if next(turn) > 20 else None), serve(briefly)
    results = council.evaluate(proposals(100), starter, endpoint=[rotten.url, healthy.url])
    assert set(statuses(results)) == {"decided"}
    assert len(rotten.requests) < len(healthy.requests) / 8


def test_one_personas_invalid_replies_do_not_eject_the_server(serve, starter, caplog):
    server = serve(lambda request: content("{") if "champion" in request.name else None)
    results = council.evaluate(proposals(10), starter, endpoint=server.url, outage_wait=5)
    assert set(statuses(results)) == {"incomplete"}
    assert rows("SELECT count(*) FROM persona_results WHERE status = 'scored'") == [[20]]
    assert "out of service" not in caplog.text


@pytest.mark.parametrize(
    "failure", [error(500, "dead"), error(503, "loading"), DROP, HANG], ids=str
)
def test_a_pool_that_stays_down_stops_the_scan_resumably(serve, starter, failure):
    server = serve(lambda request: failure if len(server.requests) > 300 else None)
    # An ejection drops the replies that are on their way, so few may be.
    options = {"endpoint": server.url, "outage_wait": 2, "timeout": 2, "max_concurrency": 4}
    with pytest.raises(PoolDownError, match=server.url) as stop:
        council.evaluate(proposals(40), starter, **options)
    assert "--resume" in stop.value.__notes__[0]
    assert rows("SELECT incomplete, finished_at IS NULL FROM scans") == [[0, True]]
    server.script, server.requests = None, []
    results = council.evaluate(proposals(40), starter, resume=True, **options)
    assert set(statuses(results)) == {"decided"}
    assert len(server.requests) <= 40 * 16 - 295
    assert rows("SELECT count(*), count(DISTINCT scan_id) FROM verdicts") == [[40, 1]]


def test_retry_after_is_obeyed(serve, starter):
    server = serve(
        lambda r: error(429, "wait", retry_after=1) if len(server.received) == 1 else None
    )
    council.evaluate(proposals(2), starter, endpoint=server.url)
    assert server.received[1].at - server.received[0].at >= 1


def test_a_long_retry_after_holds_back_only_its_own_server(serve, starter):
    closed, working = serve(lambda request: error(429, "tomorrow", retry_after=86_400)), serve()
    results = council.evaluate(proposals(5), starter, endpoint=[closed.url, working.url])
    assert (set(statuses(results)), len(closed.received)) == ({"decided"}, 1)


def test_a_prompt_that_hangs_every_time_is_not_an_outage(serve, starter):
    server = serve(lambda r: HANG if "champion" in r.name and "Plan-2-" in r.prompt else None)
    results = council.evaluate(
        proposals(3), starter, endpoint=server.url, timeout=0.5, outage_wait=1
    )
    assert statuses(results) == ["decided", "decided", "incomplete"]


def test_concurrency_grows_to_its_bound_and_no_further(serve, starter):
    server = serve(briefly)
    council.evaluate(proposals(40), starter, endpoint=server.url, max_concurrency=12)
    assert 8 < server.most_active <= 12


def test_concurrency_shrinks_to_what_a_server_takes(serve, starter):
    refused = []

    async def script(request):
        if server.active > 4:
            refused.append(request)
            return error(503, "queue full")
        return await briefly(request)

    server = serve(script)
    assert set(statuses(council.evaluate(proposals(30), starter, endpoint=server.url))) == {
        "decided"
    }
    assert len(refused) < len(server.requests) / 4


def test_a_slow_server_gets_less_work(serve, starter):
    fast, slow = serve(briefly), serve(lambda request: asyncio.sleep(0.3))
    council.evaluate(proposals(60), starter, endpoint=[slow.url, fast.url], max_concurrency=8)
    assert 0 < len(slow.requests) < len(fast.requests) / 2


def test_a_shared_prefix_stays_on_one_server(serve):
    servers = [serve(briefly) for _ in range(3)]
    posts = [{"text": f"Post number {n}."} for n in range(40)]
    council.evaluate(posts, "moderation", endpoint=[server.url for server in servers])
    homes = Counter(
        post
        for server in servers
        for post in {
            r.prompt.split("Post number ")[1].split(".")[0] for r in server.named("persona")
        }
    )
    assert all(len(server.requests) > 200 for server in servers)
    assert sum(homes.values()) / len(homes) < 2  # Three if requests were spread blindly.


@pytest.mark.parametrize(("quickest", "limit"), [(1.0, 32), (2.5, 256)])
def test_a_server_that_lags_behind_its_pool_is_given_less(quickest, limit):
    server = Server(Endpoint("http://127.0.0.1:1/v1"), client=None, ceiling=256, timeout=120)
    for latency in [0.1] * 300 + [4.0] * 2000:
        server.leases = int(server.limit)
        server.note_success(latency, quickest)
    assert server.limit == limit
