"""Serving the review desk on loopback, behind a token."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from importlib import import_module
from threading import Thread
from typing import Any

import uvicorn
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from council.errors import CouncilError, UsageError
from council.report.desk import Choice, Desk, ReviewConflictError
from council.report.html import page, plotly

HOST = "127.0.0.1"
_LARGEST_BODY = 100_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def serve(desk: Desk, listener: socket.socket, token: str) -> None:
    """Until the process is told to stop."""
    # The first subject that is opened would otherwise wait a second for this.
    Thread(target=import_module, args=("sklearn.feature_extraction.text",), daemon=True).start()
    config = uvicorn.Config(_application(desk, token), log_level="error", lifespan="off", ws="none")
    uvicorn.Server(config).run([listener])


def _application(desk: Desk, token: str) -> Starlette:
    def route(
        path: str, answer: Callable[[Request], Awaitable[Response]], method: str = "GET"
    ) -> Route:
        async def guarded(request: Request) -> Response:
            response = _refusal(request, token if path.startswith("/api/") else None)
            try:
                response = response or await answer(request)
            except ValueError, KeyError:
                response = PlainTextResponse("The request is malformed. Reload the page.", 400)
            except CouncilError as error:
                conflict, usage = (
                    isinstance(error, ReviewConflictError),
                    isinstance(error, UsageError),
                )
                response = PlainTextResponse(str(error), 409 if conflict else 400 if usage else 503)
            response.headers.update(_HEADERS)
            return response

        return Route(path, guarded, methods=[method])

    async def shell(_request: Request) -> Response:
        return HTMLResponse(page(None))

    async def charts(_request: Request) -> Response:
        return PlainTextResponse(plotly())

    async def decide(request: Request) -> Response:
        if int(request.headers["content-length"]) > _LARGEST_BODY:
            return PlainTextResponse("The note is too long. Shorten it.", 413)
        return await _json(desk.decide, Choice.model_validate_json(await request.body()))

    def subject(request: Request) -> Awaitable[Response]:
        return _json(
            desk.subject, request.query_params["id"], int(request.query_params["snapshot"])
        )

    return Starlette(
        routes=[
            route("/", shell),
            route("/plotly", charts),
            route("/api/head", lambda _: _json(desk.head)),
            route("/api/overview", lambda _: _json(desk.overview)),
            route("/api/subject", subject),
            route("/api/decision", decide, "POST"),
        ]
    )


def _refusal(request: Request, token: str | None) -> Response | None:
    """The token travels in a header, since a cookie would go to every other port of this machine too."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in (HOST, "localhost"):
        return PlainTextResponse(f"The desk answers only at {HOST}.", 403)
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return PlainTextResponse("Other pages may not use the desk.", 403)
    given = request.headers.get("authorization", "").encode()
    if token and not secrets.compare_digest(given, f"Bearer {token}".encode()):
        return PlainTextResponse(
            "Open the address that `council review` printed: it holds the token.", 401
        )
    return None


async def _json(work: Callable[..., Any], *arguments: object) -> Response:
    body = await run_in_threadpool(lambda: to_json(work(*arguments), inf_nan_mode="null"))
    return Response(body, media_type="application/json")
