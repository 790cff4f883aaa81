"""GoPlus: traps in a token's contract, and who holds it."""

import asyncio
import re
from typing import Any

import httpx
from pydantic import TypeAdapter, ValidationError

from council.errors import FeedError
from council.feeds.client import Service, ServiceClient, ShapeError
from council.feeds.feed import Asset, AssetFeed, Number, Reading, Shape, same_address, total
from council.network import retry_after

_CHAINS = {
    "ethereum": "token_security/1",
    "binance-smart-chain": "token_security/56",
    "polygon-pos": "token_security/137",
    "base": "token_security/8453",
    "arbitrum-one": "token_security/42161",
    "solana": "solana/token_security",
}
_FLAGS = (
    "is_honeypot",
    "hidden_owner",
    "owner_change_balance",
    "is_mintable",
    "is_open_source",
    "is_proxy",
    "is_blacklisted",
    "transfer_pausable",
    "trust_list",
    "honeypot_with_same_creator",
)
_SOLANA_FLAGS = {
    "mintable": "is_mintable",
    "freezable": "is_blacklisted",
    "balance_mutable_authority": "owner_change_balance",
    "trusted_token": "trust_list",
    # GoPlus's replies and its reference spell this key in two ways.
    "non_transferable": "is_honeypot",
    "none_transferable": "is_honeypot",
}
_SOLANA_TRAPS = ("transfer_hook", "frozen_by_default")
_FROZEN = "2"
_PENDING = 2
_LOOKS_AT_PENDING = 3
_BURNT = re.compile("0x0+(dead)?|1nc1nerator1+", re.IGNORECASE)


def _wait_asked(response: httpx.Response) -> float | None:
    """The limit comes inside an HTTP 200."""
    limited = response.status_code == 429 or re.search(r'"code"\s*:\s*4029\b', response.text[:200])
    return retry_after(response.headers, 60) if limited else None


GOPLUS = Service("goplus", "https://api.gopluslabs.io/api/v1", 28, wait_asked=_wait_asked)


class _Envelope(Shape):
    code: int
    message: str = ""
    result: dict[str, dict[str, Any]] | None = None


class _Holder(Shape):
    address: str = ""
    account: str = ""
    percent: Number
    is_locked: int | None = None

    @property
    def cannot_sell(self) -> bool:
        return bool(self.is_locked or _BURNT.fullmatch(self.address or self.account))


class _FeeRate(Shape):
    fee_rate: Number = None
    """In hundredths of a percent."""


class _TransferFee(Shape):
    current_fee_rate: _FeeRate | None = None
    scheduled_fee_rate: _FeeRate | list[_FeeRate] | None = None

    @property
    def highest(self) -> float:
        """A scheduled fee counts: it is what a buyer of today pays on selling."""
        later = self.scheduled_fee_rate
        rates = [self.current_fee_rate, *(later if isinstance(later, list) else [later])]
        return max(rate.fee_rate or 0 if rate else 0 for rate in rates) / 10_000


class _Figures(Shape):
    transfer_fee: _TransferFee | None = None
    buy_tax: Number = None
    sell_tax: Number = None
    creator_percent: Number = None
    holder_count: Number = None
    holders: list[_Holder] | None = None
    lp_holders: list[_Holder] | None = None


_FLAG_VALUES = TypeAdapter(dict[str, bool])


async def security(client: ServiceClient, asset: Asset) -> Reading:
    if asset.native or not asset.contracts:
        return {}
    # A bridged copy on another chain has its own owner and holders.
    chain, address = next(iter(asset.contracts.items()))
    if chain not in _CHAINS:
        raise FeedError(f"it does not check contracts on {chain}")
    for look in range(_LOOKS_AT_PENDING):
        await asyncio.sleep(look * client.patience / 30)
        reply = await client.get(_Envelope, f"/{_CHAINS[chain]}", contract_addresses=address)
        if reply.code != _PENDING:
            break
    if reply.code != 1:
        raise FeedError(f"code {reply.code}, {reply.message[:100]}")
    found = [token for key, token in (reply.result or {}).items() if same_address(key, address)]
    if not found or not found[0]:
        raise FeedError("it has no result for this contract")
    try:
        return _reading(found[0], address)
    except ValidationError as error:
        raise ShapeError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None


def _reading(token: dict[str, Any], address: str) -> Reading:
    flags = {name: token.get(name) for name in _FLAGS}
    for key, name in _SOLANA_FLAGS.items():
        if key in token:
            flags[name] = token[key].get("status") if isinstance(token[key], dict) else token[key]
    if "transfer_hook" in token:
        flags["transfer_hook"] = bool(token["transfer_hook"])
    if token.get("default_account_state") not in (None, ""):
        flags["frozen_by_default"] = str(token["default_account_state"]) == _FROZEN
    if str(flags["honeypot_with_same_creator"]).isdigit():  # It is a count, not a flag.
        flags["honeypot_with_same_creator"] = int(str(flags["honeypot_with_same_creator"])) > 0
    known = _FLAG_VALUES.validate_python({k: v for k, v in flags.items() if v not in (None, "")})
    if not known:
        raise ShapeError("it holds none of the known checks")
    if known.get("transfer_hook") or known.get("frozen_by_default"):
        # A token that can be transferred may still be impossible to sell.
        known = {name: flag for name, flag in known.items() if flag or name != "is_honeypot"}
    figures = _Figures.model_validate(token)
    if figures.transfer_fee:
        figures.buy_tax = figures.sell_tax = figures.transfer_fee.highest
    # Liquidity that was sent to the token's own contract is as good as burnt.
    locked = [
        one.percent if one.cannot_sell or same_address(one.address, address) else 0
        for one in figures.lp_holders or ()
    ]
    return known | {
        "buy_tax": figures.buy_tax,
        "sell_tax": figures.sell_tax,
        "holder_count": figures.holder_count,
        "creator_share": figures.creator_percent,
        "top10_holder_share": _share(
            [one.percent for one in figures.holders or () if not one.cannot_sell][:10]
        ),
        "lp_locked_share": _share(locked),
    }


def _share(parts: list[float | None]) -> float | None:
    """Rounded parts can add up to a little over the whole."""
    share = total(parts)
    return 1.0 if share and 1 < share < 1.01 else share


_FIGURES = (
    "buy_tax",
    "sell_tax",
    "holder_count",
    "creator_share",
    "top10_holder_share",
    "lp_locked_share",
)
FEEDS = [
    AssetFeed(
        "security",
        "the fraud check of the contract",
        GOPLUS,
        security,
        _FLAGS + _SOLANA_TRAPS + _FIGURES,
    )
]
