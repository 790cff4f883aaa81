"""The probability of each option, read from a reply's token probabilities."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from council.inference.faults import InvalidReplyError

# Under this, the model wanted to write something else, and the shares among the answers are noise.
_LEAST_MASS = 0.02
_TELLING_BOUND = 1e-3


def option_probabilities(
    tokens: Sequence[dict[str, Any]], key: str, options: tuple[str, ...]
) -> dict[str, float]:
    """Read where the value of `key` starts, or at the first token if the reply is a bare word.

    Spellings of an option (" Yes", "yes") add up, and what is no option is left out.
    """
    text = "".join(token["token"] for token in tokens)
    openings = list(re.finditer(rf'"{key}"[\sĠĊ▁]*:[\sĠĊ▁]*"', text)) if key in text else []
    start = openings[-1].end() if openings else 0
    mass = dict.fromkeys(options, 0.0)
    reach = 1.0  # The probability of the tokens that the reply has followed so far.
    among_the_top, bound = 0.0, 1.0
    position = 0
    for token in tokens:
        here, position = position, position + len(token["token"])
        if position <= start:
            continue
        alternatives = [
            (top["token"], _probability(top["logprob"])) for top in token.get("top_logprobs") or ()
        ]
        listed, shares = len(alternatives), dict(alternatives)
        bound = min([bound, *shares.values()])
        if not (chosen := _probability(token["logprob"])):
            raise InvalidReplyError("the token probabilities give none to what was written")
        if token["token"] not in shares:
            alternatives.append((token["token"], chosen))
        syntax, written = text[here:start], text[start:here]
        for rank, (alternative, share) in enumerate(alternatives):
            if alternative.startswith(syntax):
                fitting = options_begun_by(written + alternative[len(syntax) :], options)
                if len(fitting) == 1:
                    mass[fitting[0]] += reach * share
                    among_the_top += reach * share * (rank < listed)
        if len(options_begun_by(text[start:position], options)) < 2:
            break
        reach *= chosen
    if bound < _TELLING_BOUND:
        # An option that a sure model leaves unlisted is at most as likely as the last listed token.
        # That bound still tells sure from surer, where 0 would not.
        mass = {option: share or bound for option, share in mass.items()}
    return shares_of(mass, among_the_top)


def shares_of(mass: Mapping[str, float], held: float) -> dict[str, float]:
    """Each option's share of the options' mass, if they `held` enough of the whole."""
    if not held >= _LEAST_MASS:
        raise InvalidReplyError(f"the answers hold only {held:.2g} of the reply's probability")
    total = sum(mass.values())
    return {option: share / total for option, share in mass.items()}


def _probability(logprob: float | None) -> float:
    # llama.cpp writes the logarithm of zero as null.
    return 0.0 if logprob is None else math.exp(min(logprob, 0.0))


@lru_cache(maxsize=4096)
def options_begun_by(beginning: str, options: tuple[str, ...]) -> list[str]:
    word, closed, _ = beginning.lstrip(" Ġ▁").lower().partition('"')
    return [
        option
        for option in options
        if (option.lower() == word if closed else option.lower().startswith(word))
    ]
