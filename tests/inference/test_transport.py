"""HTTPS, proxies and tool calls, on real sockets."""

import asyncio
import json
import ssl

import pytest
import trustme

import council
from council.errors import CallError, ConfigError
from council.inference.cache import CacheScope
from council.inference.requests import ChatMessage, ModelRequest, Reply, ToolSpec, chat
from council.progress import Progress
from council.runtime import open_runtime
from council.settings import load_settings
from helpers import proposals, statuses
from scripted import content


@pytest.fixture(autouse=True)
def no_proxy_of_the_users(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_https_needs_a_trusted_certificate(serve, starter, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server = serve(tls=tls, api_key="secret")
    options = {"endpoint": server.url.replace("http:", "https:"), "api_key": "secret"}
    with pytest.raises(ConfigError, match="certificate verify failed"):
        council.evaluate(proposals(1), starter, **options)
    assert not server.received
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert statuses(council.evaluate(proposals(1), starter, **options)) == ["decided"]


def test_a_remote_endpoint_is_reached_through_the_proxy(serve, starter, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.port}")
    results = council.evaluate(proposals(1), starter, endpoint="http://models.invalid/v1")
    assert statuses(results) == ["decided"]
    assert {request.headers["host"] for request in proxy.received} == {"models.invalid"}


def test_loopback_is_never_sent_through_the_proxy(serve, starter, monkeypatch):
    proxy, server = serve(), serve()
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
    assert statuses(council.evaluate(proposals(1), starter, endpoint=server.url)) == ["decided"]
    assert not proxy.received


class Search(Reply):
    words: str


def calling(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return content(None, "tool_calls", tool_calls=[{"id": "c1", "function": function}])


def ask(server, *requests):
    with open_runtime(load_settings(endpoint=server.url), Progress()) as runtime:
        (pool,) = runtime.assign({}, "judge").values()
        model = runtime.layered(pool, CacheScope("tools"), seed=0)
        return runtime.run(asyncio.wait_for(model.answers(requests), 30))


LOOK_UP = ModelRequest(
    "look",
    chat("Be brief.", "Who?"),
    Search,
    0.0,
    64,
    tools=(ToolSpec("search", "Finds.", Search),),
)


def test_a_tool_is_offered_called_and_answered(serve):
    server = serve(lambda r: calling("search", {"words": "owls"}) if "tools" in r.body else None)
    (response,) = ask(server, LOOK_UP)
    (call,) = response.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("search", {"words": "owls"})
    assert server.requests[0].body["tools"][0]["function"]["parameters"]["required"] == ["words"]
    assert ask(server, LOOK_UP)[0].tool_calls == (call,)
    assert len(server.requests) == 1

    turns = ChatMessage("assistant", "", (call,)), ChatMessage("tool", "Two.", tool_call_id=call.id)
    ask(server, ModelRequest("sum_up", (*LOOK_UP.messages, *turns), Search, 0.0, 64))
    *_, called, result = server.requests[-1].body["messages"]
    assert called["tool_calls"][0]["function"]["name"] == "search"
    assert result == {"role": "tool", "content": "Two.", "tool_call_id": "c1"}


@pytest.mark.parametrize(
    "reply", [calling("shell", {"words": "ls"}), calling("search", {"words": 5}), content("Hi.")]
)
def test_a_call_that_was_not_offered_is_never_returned(serve, reply):
    with pytest.raises(CallError, match="on the last of 3 attempts"):
        ask(serve(lambda request: reply), LOOK_UP)
