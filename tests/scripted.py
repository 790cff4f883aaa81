"""An OpenAI-compatible server on loopback whose replies a test scripts.

A script takes a `Request` and returns None for the default reply, a dict of the reply's fields to
change, a `Raw` response, or HANG or DROP. It may be a coroutine function.
"""

import asyncio
import inspect
import json
import math
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from council.inference.fingerprints import probes

HANG, DROP = "hang", "drop"
# All servers share one vocabulary. An id also holds its word's place, which keeps options in order.
_WORDS, _PLACE = {}, 10_000
PROBES = {
    request.messages[-1].content
    for sampling in ("probability", "classic")
    for request in probes(sampling, plain=False).values()
}


@dataclass
class Request:
    body: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def name(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("name", "")

    @property
    def is_probe(self):
        """One of the few fixed questions that tell a model from another."""
        return self.body["messages"][-1]["content"] in PROBES

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def grammar(self):
        return self.body.get("structured_outputs", {}).get("grammar")

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def content(text, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"content": text, **message}, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice]})


FAILURES = [
    error(500, "engine error"),
    error(503, "overloaded"),
    error(429, "slow down", retry_after=0.2),
    Raw(502, "<html>Bad gateway</html>"),
    Raw(200, "not JSON at all"),
    Raw(200, {"choices": []}),
    content('{"answer": "ye', "length"),
    content('{"wrong": 1}'),
    content(None),
    content("", "length"),
    DROP,
]


def sized(billions):
    """The card of a server that states its model's size, as llama.cpp does."""
    return {"max_model_len": 8192, "meta": {"n_params": int(billions * 1e9)}}


def example(schema):
    if "enum" in schema:
        return 0.8 if 0.8 in schema["enum"] else schema["enum"][0]
    if schema["type"] == "object":
        return {key: example(part) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [example(schema["items"])]
    return {"boolean": False, "integer": 70, "string": "Scripted words."}[schema["type"]]


def plain_choice(request, scripted):
    """What one of council's grammars allows, with the first of any choice."""
    root = request.grammar.partition("\n")[0]
    literals = re.findall(r'"([^"]+)"', root)
    if request.body.get("logprobs"):
        words = literals[::2]
        shares = [0.9, *[0.1 / (len(words) - 1)] * (len(words) - 1)]
        top = [{"token": w, "logprob": math.log(p)} for w, p in zip(words, shares, strict=True)]
        tokens = {"content": [top[0] | {"top_logprobs": top}]}
        return {"message": {"content": words[0]}, "finish_reason": "length", "logprobs": tokens}
    text = literals[0] if root.startswith("root ::= (") else "Scripted words."
    text += "\nEffect: Scripted words." * ("Effect" in root)
    return {"message": {"content": scripted.get("text", text)}, "finish_reason": "stop"}


def named_choice(tokens, scripted):
    """vLLM's reply with no grammar: the token that it `wrote`, then those that were named."""
    words = list(dict.fromkeys(token.strip().lower() for token in tokens))
    held, wrote = scripted.get("held", 1), scripted.get("wrote", words[0])
    p = scripted.get("p", 0.9)
    shares = dict.fromkeys(words, held * (1 - p) / (len(words) - 1)) | {words[0]: held * p}
    listed = {wrote: 1 - held} | {token: shares.get(token, 1e-12) for token in tokens}
    top = [{"token": token, "logprob": math.log(p)} for token, p in listed.items()]
    tokens = {"content": [top[0] | {"top_logprobs": top}]}
    return {"message": {"content": wrote}, "finish_reason": "length", "logprobs": tokens}


class ScriptedServer:
    def __init__(self, script=None, model="scripted", port=0, **traits):
        self.script = script
        self.models = [model]
        self.card = traits.pop("card", {"max_model_len": 8192})
        self.logprobs = traits.pop("logprobs", True)
        self.honours_n = traits.pop("honours_n", True)
        self.api_key = traits.pop("api_key", None)
        self.cuts_at = traits.pop("cuts_at", math.inf)
        self.metrics = traits.pop("metrics", None)
        self.vllm = traits.pop("vllm", None)
        if self.vllm:
            self.card = self.card | {"owned_by": "vllm"}
        self.tls = traits.pop("tls", None)
        self.routes = traits.pop("routes", None)
        assert not traits
        self.requests = []
        self.probes = []
        self.batches = 0
        self.active = self.most_active = 0
        self.port = port
        self._loop = None
        self._tasks = set()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def received(self):
        return self.probes + self.requests

    def named(self, prefix):
        return [request for request in self.requests if request.name.startswith(prefix)]

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(
            asyncio.start_server(self._accept, "127.0.0.1", self.port, backlog=2048, ssl=self.tls)
        )
        self.port = self._server.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def stop(self):
        async def shut():
            for listener in self._server.sockets:  # Or a connection could be caught half accepted.
                asyncio.get_running_loop().remove_reader(listener.fileno())
            await asyncio.sleep(0.01)
            self._server.close()
            await asyncio.sleep(0.01)
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await asyncio.sleep(0.01)

        if loop := self._loop:
            self._loop = None
            asyncio.run_coroutine_threadsafe(shut(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            self._thread.join()
            loop.close()

    def _accept(self, reader, writer):
        task = asyncio.ensure_future(self._serve(reader, writer))
        self._tasks.add(task)
        # Also for a task that is cancelled before it starts.
        task.add_done_callback(lambda _: (writer.transport.abort(), self._tasks.discard(task)))

    async def _serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                # A client that takes this server for its proxy names the whole URL.
                reply = await self._route(urlsplit(start.split()[1]).path, headers, body)
                if reply == HANG:
                    await reader.read()
                if reply in (HANG, DROP):
                    break
                text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
                fields = reply.headers | {"content-length": len(text.encode())}
                head = "".join(f"{k.replace('_', '-')}: {v}\r\n" for k, v in fields.items())
                writer.write(f"HTTP/1.1 {reply.status} X\r\n{head}\r\n{text}".encode())

    async def _route(self, path, headers, body):
        if self.routes and (reply := self.routes(path, headers, body and json.loads(body))):
            return reply
        if path == "/health":
            return Raw(200)
        if path == "/version" and self.vllm:
            return Raw(200, {"version": self.vllm})
        if path == "/metrics" and self.metrics:
            return Raw(200, self.metrics())
        if self.api_key and headers.get("authorization") != f"Bearer {self.api_key}":
            return error(401, f"Incorrect key: {headers.get('authorization')}")
        if path == "/v1/models":
            return Raw(200, {"data": [{"id": model, **self.card} for model in self.models]})
        if path == "/tokenize" and self.vllm and "prompt" in (asked := json.loads(body)):
            words = re.findall(r"\n| ?\S+", asked["prompt"])
            ids = [at * _PLACE + _WORDS.setdefault(w, len(_WORDS)) for at, w in enumerate(words)]
            return Raw(200, {"tokens": ids, "token_strs": [w.replace(" ", "Ġ") for w in words]})
        if path == "/v1/chat/completions/batch" and self.vllm:
            return await self._answer_batch(json.loads(body), headers)
        if path != "/v1/chat/completions":
            return error(404, "Not found")
        return await self._answer(Request(json.loads(body), headers))

    async def _answer_batch(self, body, headers):
        self.batches += 1
        requests = (Request(body | {"messages": one}, headers) for one in body["messages"])
        replies = await asyncio.gather(*map(self._answer, requests))
        for reply in replies:
            if not (isinstance(reply, Raw) and "usage" in reply.body):
                return reply
        choices = [one.body["choices"][0] | {"index": at} for at, one in enumerate(replies)]
        usages = [one.body["usage"] for one in replies]
        usage = {name: sum(one[name] for one in usages) for name in usages[0]}
        return Raw(200, {"choices": choices, "usage": usage})

    async def _answer(self, request):
        (self.probes if request.is_probe else self.requests).append(request)
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            scripted = self.script(request) if self.script else None
            scripted = await scripted if inspect.isawaitable(scripted) else scripted
        finally:
            self.active -= 1
        if isinstance(scripted, Raw | str):
            return scripted
        if len(request.prompt) // 4 > self.card.get("max_model_len", math.inf):
            return error(400, "This model's maximum context length is exceeded.")
        return self._complete(request, scripted or {})

    def _complete(self, request, scripted):
        """A scripted list holds one reply a choice. `p` is the chosen word's probability."""
        count = request.body.get("n", 1) if self.honours_n else 1
        choices = [
            self._choice(request, scripted[index] if isinstance(scripted, list) else scripted)
            | {"index": index}
            for index in range(count)
        ]
        prompt_tokens = min(len(request.prompt) // 4, self.cuts_at)
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 7 * count}
        usage["total_tokens"] = sum(usage.values())
        return Raw(200, {"model": self.models[0], "choices": choices, "usage": usage})

    def _choice(self, request, scripted):
        if tools := request.body.get("tools"):
            named = (
                one["function"] for one in tools if one["function"]["name"] == scripted.get("tool")
            )
            tool = next(named, tools[0]["function"])
            call = {"name": tool["name"], "arguments": json.dumps(example(tool["parameters"]))}
            return {
                "message": {"tool_calls": [{"id": "1", "function": call}]},
                "finish_reason": "tool_calls",
            }
        if named := request.body.get("logprob_token_ids"):
            words = list(_WORDS)
            return named_choice([words[token % _PLACE] for token in named], scripted)
        if request.grammar:
            return plain_choice(request, scripted)
        reply = example(request.schema) if request.schema else {}
        reply |= {key: value for key, value in scripted.items() if key in reply}
        choice = {"message": {"content": json.dumps(reply)}, "finish_reason": "stop"}
        if self.logprobs and request.body.get("logprobs"):
            ((key, word),) = reply.items()
            others = [o for o in request.schema["properties"][key]["enum"] if o != word]
            p = scripted.get("p", 0.9)
            shares = {word: p} | dict.fromkeys(others, (1 - p) / len(others))
            top = [{"token": token, "logprob": math.log(share)} for token, share in shares.items()]
            tokens = [
                {"token": f'{{"{key}": "', "logprob": 0},
                top[0],
                {"token": '"}', "logprob": 0},
            ]
            tokens[1] = top[0] | {"top_logprobs": top}
            choice["logprobs"] = {"content": tokens}
        return choice
