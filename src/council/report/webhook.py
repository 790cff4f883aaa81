"""Posting changes and failures to the user's webhook."""

import html
import time
from typing import Any, Literal

import httpx
from pydantic_core import to_json

from council.progress import Progress
from council.settings import Settings

_MOST_LINES = 30
_PAUSES = (0, 1, 5)


def announce(
    settings: Settings,
    progress: Progress,
    event: Literal["changed", "failed", "missed"],
    lines: list[str],
    **details: Any,
) -> None:
    """A webhook that is down is a warning. Its URL is a secret, so no message holds it."""
    if not settings.webhook_url:
        return
    rest = [f"And {len(lines) - _MOST_LINES:,} more."] * (len(lines) > _MOST_LINES)
    # Slack and its like read <…> as a mention or a link, and @name as a mention.
    text = html.escape("\n".join(lines[:_MOST_LINES] + rest), quote=False).replace("@", "@\u200b")
    body = to_json({"event": event, "text": text, "mrkdwn": False, **details})
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            url = settings.webhook_url.get_secret_value()
            response = httpx.post(
                url, content=body, headers={"Content-Type": "application/json"}, timeout=10
            )
            if response.is_success:
                return
            cause = f"HTTP {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = type(error).__name__
    progress.warn(f"The webhook did not take the message ({cause}). Check COUNCIL_WEBHOOK_URL.")
