"""Made-up crypto subjects."""

import json
import math
import random
import re
from functools import cache
from pathlib import Path

from common import Record
from council.packs.loading import load_pack
from council.packs.spec import Pack

_MARKET = re.compile("price|market_cap|fully_diluted|(btc_)?ret_|drawdown|volume_|liquidity|dex_")


def assets(count: int, seed: int = 0) -> list[Record]:
    """Variations on the crypto pack's examples. Each fills all nine slices, and shares none."""
    chance = random.Random(seed)
    examples = [json.loads(line) for line in _crypto().examples.read_text().splitlines()]
    varied = []
    for n in range(count):
        asset = examples[n % len(examples)] | {"id": f"asset-{n}", "name": f"Asset {n}"}
        for field in ("legal_status", "team_background"):
            asset[field] = f"File {n}: {asset.get(field, 'Nothing is on record.')}"
        for field in (
            "holder_count",
            "total_supply",
            "commits_90d",
            "news_articles_7d",
            "dex_buys_24h",
            "twitter_followers",
        ):
            asset[field] = (asset.get(field) or 100) + n
        asset.setdefault("liquidity_usd", 400_000)
        varied.append(_moved(asset, chance, 0.5, re.compile("")))
    return varied


def next_night(subjects: list[Record]) -> list[Record]:
    """Only the market figures have moved."""
    chance = random.Random(1)
    return [_moved(asset, chance, 0.1, _MARKET) for asset in subjects]


def _moved(asset: Record, chance: random.Random, by: float, which: re.Pattern[str]) -> Record:
    moved = dict(asset)
    for name, spec in _crypto().fields.items():
        if spec.is_numeric and name in asset and which.match(name):
            value = asset[name] * (1 + chance.choice((-1, 1)) * chance.uniform(by / 3, by))
            value = max(value, -math.inf if spec.min is None else spec.min)
            value = min(value, math.inf if spec.max is None else spec.max)
            moved[name] = round(value) if spec.type == "integer" else value
    return moved


@cache
def _crypto() -> Pack:
    return load_pack("crypto")


def write_assets(file: Path, subjects: list[Record]) -> str:
    file.write_text("".join(json.dumps(asset) + "\n" for asset in subjects))
    return str(file)
