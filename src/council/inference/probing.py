"""Finding out which weights a model's servers hold, before any stored answer is trusted."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from council.errors import CallError, ConfigError, CouncilError
from council.inference.asks import Ask
from council.inference.client import Client, Conversation, ProbabilitiesUnavailableError
from council.inference.faults import AttemptError
from council.inference.fingerprints import Fingerprint, alike, probes, reading_of
from council.inference.loop import side_by_side
from council.inference.pool import ModelPool
from council.inference.replies import parse_choice
from council.inference.server import Server

_SECONDS_FOR_OTHER_SERVERS = 5


async def identify(client: Client, models: Iterable[ModelPool]) -> None:
    """The probes also show what the servers refuse, so the form of later requests is then known."""
    await side_by_side(_identify(client, one) for one in set(models) if one.fingerprint is None)


async def _identify(client: Client, model: ModelPool) -> None:
    fingerprint: Fingerprint = {}
    with Conversation(client, model, (0,), "probes") as conversation, suppress(CallError):
        while missing := [
            one for one in probes(conversation.sampling).items() if one[0] not in fingerprint
        ]:
            name, ask = missing[0]
            try:
                answer = await conversation.ask(ask)
                fingerprint[name] = reading_of(answer.reply, answer.probabilities)
            except ProbabilitiesUnavailableError:
                conversation.sampling = "classic"
        asks = probes(conversation.sampling)
        others = [one for one in model.router.servers if not (one.last_success or one.trouble)]
        await side_by_side(_require_same(client, model, one, asks, fingerprint) for one in others)
    model.fingerprint = fingerprint
    model.weights = client.store.weights_id(model.served.identity, fingerprint)


async def _require_same(
    client: Client, model: ModelPool, server: Server, asks: dict[str, Ask], expected: Fingerprint
) -> None:
    """A server that fails here is left to the pool, which knows how to deal with that."""
    found: Fingerprint = {}
    with suppress(AttemptError, CouncilError, TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_OTHER_SERVERS):
            for name, ask in asks.items():
                await model.keep_to_rate()
                client.spent["requests"] += 1
                body = model.dialect.body(model.name, ask, 0, 1, ask.temperature, 1)
                completion = await server.complete(body, model.dialect, model.timeout)
                client.spent.update(dict(completion.usage))
                found[name] = reading_of(*parse_choice(completion.choices[0], ask, body))
    if len(found) == len(asks) and not alike(found, expected):
        raise ConfigError(
            f"{server.endpoint.url} answers unlike the other servers of {model.name}, so it holds "
            "other weights. Serve the same ones everywhere, or give each model a name of its own."
        )
