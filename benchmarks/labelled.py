"""Six public labelled sets, each split into rows to tune on and rows to report on."""

import csv
import hashlib
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]


class LabelledSet(NamedTuple):
    file: str
    pack: str
    group: str
    """Rows that share this column stay on one side of the split."""
    favourable: Callable[[Row], bool | None]
    question: str
    """For the single prompt. Yes is unfavourable."""
    rows: int = 60
    mask: bool = False
    columns: tuple[str, ...] = ()
    """Those of one-column baselines."""
    reported_half: int = 1
    """Whether the rows to report on are those with an even or an odd hash."""
    tuned_on: str = ""
    """Rows (from 0) that were tuned on, though their hash would have them reported."""
    first_reported: int = 0
    """The rows of a draw before this one were tuned on too."""


SETS = {
    "toxicity": LabelledSet(
        "moderation_toxicity/toxicity_en.csv",
        "moderation",
        "text",
        lambda row: row["is_toxic"] != "Toxic",
        "Is this post toxic?",
        reported_half=0,
        tuned_on="6 28 29 32 42 51 63 69 73 78 84 113 114 119 127 130 133 135 144 155 157 162 "
        "169 170 173 178 179 186 191 200 202 206 210 218 223 231 233 236 238 240 249 262 265 281 "
        "294 304 308 317 325 339 365 368 375 392 409 425 429 433 440 441 445 449 450 457 459 470 "
        "477 483 485 486 487 494 498 499 505 507 513 516 522 529 538 547 557 567 569 589 600 606 "
        "611 612 618 622 623 656 662 664 665",
        first_reported=60,
    ),
    "spam": LabelledSet(
        "moderation_youtube_spam/comments.csv",
        "moderation",
        "CONTENT",
        lambda row: row["CLASS"] == "0",
        "Is this post spam?",
    ),
    "contracts": LabelledSet(
        "contracts_unfair_tos/sentences.csv",
        "contracts",
        "document",
        lambda row: int(row["worst_level"]) < 2,
        "Is this contract text unfair to the customer?",
    ),
    "fraud": LabelledSet(
        "fraud_job_postings/postings.csv",
        "fraud",
        "description",
        lambda row: row["fraudulent"] == "0",
        "Is this job advert a scam?",
        columns=("company_profile",),
        first_reported=60,
    ),
    "crypto": LabelledSet(
        "crypto_snapshots/snapshots.csv",
        "crypto",
        "symbol",
        lambda row: row["out_beat_cohort"] == "1",
        "Will this asset do worse than most crypto assets over the next year?",
        mask=True,
        columns=("volumeto_median_30d", "twitter_followers", "code_repo_stars"),
    ),
    "mergers": LabelledSet(
        "ma_yc_outcomes/companies.csv",
        "mergers",
        "id",
        lambda row: {"Acquired": True, "Public": True, "Inactive": False}.get(row["out_status"]),
        "Is this company more likely to shut down than to be acquired?",
        mask=True,
        columns=("team_size",),
    ),
}


def half(data: Path, name: str, reported: bool) -> list[Row]:
    labelled = SETS[name]
    with (data / labelled.file).open(encoding="utf-8", newline="") as table:
        return [
            row
            for at, row in enumerate(csv.DictReader(table))
            if (
                hashlib.sha256(row[labelled.group].encode()).digest()[0] % 2
                == labelled.reported_half
            )
            == reported
            and str(at) not in labelled.tuned_on.split()
        ]


def draw(data: Path, name: str, reported: bool, count: int) -> list[Row]:
    """Good and bad rows in turn, each with `outcome`. A longer draw begins with a shorter one."""
    labelled, rows = SETS[name], half(data, name, reported)
    random.Random(0).shuffle(rows)
    if name == "crypto":  # An asset's snapshots are not independent.
        rows = list({row["symbol"]: row for row in rows}.values())
    good = [row | {"outcome": "good"} for row in rows if labelled.favourable(row) is True]
    bad = [row | {"outcome": "bad"} for row in rows if labelled.favourable(row) is False]
    in_turn = [row for pair in zip(good, bad, strict=False) for row in pair]
    return in_turn[labelled.first_reported * reported :][:count]
