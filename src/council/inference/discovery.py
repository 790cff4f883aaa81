"""From settings to the models that a council can use."""

import asyncio
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from council.engines.llama_cpp import start_llama
from council.engines.registry import running_pool
from council.engines.weights import (
    DEFAULT_CONTEXT,
    DEFAULT_MODEL,
    file_for,
    graph_file,
    identity_of,
)
from council.errors import ConfigError
from council.inference.endpoints import Endpoint, ModelInfo
from council.inference.faults import UnavailableError
from council.inference.loop import run_aside
from council.inference.model import Model
from council.inference.pool import ServerPool
from council.inference.providers import provider_at
from council.progress import Progress
from council.settings import ModelSettings, Settings

# llama.cpp on a CPU is slow and never restarts, so a reply may take long and an outage may not.
_EMBEDDED = {"timeout": 1800.0, "outage_wait": 5.0}


@dataclass(frozen=True)
class ModelPlan:
    """Where one model is to be found. With no endpoints, the embedded engine serves it."""

    name: str | None
    """Its name in council.toml, if it has one."""
    settings: ModelSettings
    endpoints: list[Endpoint]


def plan_models(settings: Settings) -> list[ModelPlan]:
    """`endpoint` and `model` win, then `[models]`, then a running pool, then the embedded engine."""
    named = settings.models
    if settings.model in named and not settings.endpoint:
        named = {name: own for name, own in named.items() if name == settings.model}
    elif settings.endpoint or settings.model:
        named = {}
    if named:
        return [_plan(name, own, settings) for name, own in named.items()]
    return [_plan(None, ModelSettings(model=settings.model, endpoints=settings.endpoint), settings)]


def _plan(name: str | None, own: ModelSettings, settings: Settings) -> ModelPlan:
    urls = own.endpoints
    if not urls and (pool := running_pool(settings.home)) and own.model in (None, pool.model):
        urls = pool.endpoints
    variable = own.api_key_env or "COUNCIL_API_KEY"
    key = None
    if own.api_key_env:
        if not (key := os.environ.get(variable)):
            # A key that was pasted here by mistake must not be printed.
            shown = variable if re.fullmatch("[A-Z][A-Z0-9_]*", variable) else "its variable"
            raise ConfigError(f"models.{name}.api_key_env: {shown} is not set. Put the key in it.")
    elif settings.api_key and not (name and own.endpoints):
        # A key meant for one service must not be sent to the others that [models] names.
        key = settings.api_key.get_secret_value()
    elif name:
        variable = f"the variable that models.{name}.api_key_env names"
    if key and not (key.strip().isascii() and key.strip().isprintable()):
        raise ConfigError(f"{variable} holds characters that a key cannot have. Set it again.")
    key = key and key.strip()
    endpoints = [Endpoint(url, key, variable, own.provider or provider_at(url)) for url in urls]
    return ModelPlan(name, own, endpoints)


def open_embedded(
    plan: ModelPlan, settings: Settings, progress: Progress, stack: ExitStack
) -> Model:
    """The model of a plan without endpoints. A GGUF file gets a server, which `stack` stops."""
    model, context = plan.settings.model or DEFAULT_MODEL, plan.settings.context or DEFAULT_CONTEXT
    file = file_for(model, settings.cache, progress)
    name = Path(model).name if Path(model).expanduser().exists() else model
    if file == graph_file(model, settings.cache):
        from council.inference.embedded import EmbeddedModel  # It takes a second to import.

        if plan.settings.extra_body:
            progress.warn(f"extra_body is for servers, so the embedded {name} goes without it.")
        return EmbeddedModel(name, file, context)
    engine = stack.enter_context(start_llama(file, name, context, settings.home))
    endpoint = Endpoint(engine.url, engine.api_key)
    info = replace(
        run_aside(endpoint.describe(None)), engine="embedded", identity=identity_of(file)
    )
    own = settings.model_copy(update=_EMBEDDED)
    return ServerPool(info, [endpoint], plan.settings, own, progress.warn)


async def connect(plan: ModelPlan, settings: Settings, progress: Progress) -> dict[str, ServerPool]:
    """The plan's pools by name: several if its endpoints turn out to serve different models."""
    replies = await asyncio.gather(
        *(endpoint.describe(plan.settings.model) for endpoint in plan.endpoints),
        return_exceptions=True,
    )
    live: dict[str, dict[Endpoint, ModelInfo]] = {}
    dead: dict[Endpoint, str] = {}
    for endpoint, reply in zip(plan.endpoints, replies, strict=True):
        if isinstance(reply, UnavailableError):
            dead[endpoint] = str(reply)
        elif isinstance(reply, BaseException):
            raise reply
        else:
            live.setdefault(reply.name, {})[endpoint] = reply
    if dead and len(live) != 1:
        causes = "; ".join(f"{endpoint.url} ({cause})" for endpoint, cause in dead.items())
        raise ConfigError(f"No answer from {causes}. Start the server, or correct the endpoint.")
    if plan.name and len(live) > 1:
        raise ConfigError(
            f"The endpoints of models.{plan.name} serve different models: {', '.join(live)}. "
            "Give each model a table of its own."
        )
    pools = {}
    for name, servers in live.items():
        info = min(servers.values(), key=lambda card: card.context or 0)
        info = replace(
            info,
            identity=min(card.identity for card in servers.values()),
            version=min(card.version for card in servers.values()),
            grammars=all(card.grammars and card.engine == info.engine for card in servers.values()),
        )
        pool = ServerPool(info, [*servers, *dead], plan.settings, settings, progress.warn)
        for server in pool.router.servers:
            if cause := dead.get(server.endpoint):
                progress.warn(f"{server.endpoint.url} is out of service: {cause}.")
                pool.health.suspend(server, cause, pause=1, announced=True)
        pools[plan.name or name] = pool
    return pools
