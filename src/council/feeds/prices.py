"""Past prices, from DefiLlama."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Shape

PRICES = Service("defillama_prices", "https://coins.llama.fi", 60)
_IDS_A_CALL = 100
_MOST_SECONDS_OFF = 86_400
_LEAST_CONFIDENCE = 0.5


class _Price(Shape):
    price: float
    timestamp: float
    confidence: float | None = None


class _Prices(Shape):
    coins: dict[str, _Price]


async def prices_at(
    client: ServiceClient, ids: Sequence[str], moment: datetime
) -> dict[str, float]:
    """By CoinGecko id. One with no trustworthy price near that moment is left out."""
    seconds, prices = int(moment.timestamp()), dict[str, float]()
    for start in range(0, len(ids), _IDS_A_CALL):
        coins = ",".join(
            f"coingecko:{quote(one, safe='')}" for one in ids[start : start + _IDS_A_CALL]
        )
        reply = await client.get(
            _Prices, f"/prices/historical/{seconds}/{coins}", searchWidth="24h"
        )
        prices |= {
            key.removeprefix("coingecko:"): one.price
            for key, one in reply.coins.items()
            if abs(one.timestamp - seconds) <= _MOST_SECONDS_OFF
            and (one.confidence is None or one.confidence >= _LEAST_CONFIDENCE)
        }
    return prices
