"""Which of the crypto pack's signs foretold anything, on the assets that are for tuning.

uv run python benchmarks/crypto_signs.py DATA

Each AUROC is the mean over the dates, so that a good year counts for nothing. Under 0.5, more is worse.
"""

import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from council.calibration.metrics import auroc
from council.learning.encoding import FieldEncoder
from council.packs.loading import load_pack
from council.subjects.dataset import Dataset, ReadOptions
from labelled import half


def main(data: str) -> None:
    rows, pack = half(Path(data), "crypto", reported=False), load_pack("crypto")
    with ExitStack() as stack:
        subjects = list(Dataset(rows, pack, ReadOptions(), stack).subjects(datetime.now(UTC)))
    table = pd.DataFrame(rows)
    table["beat"] = table["out_beat_cohort"] == "1"
    table["survived"] = ~table["out_class"].isin(["untraded", "collapsed"])
    signs = {}
    for figure in FieldEncoder.of(pack, subjects).figures:
        known = table.assign(value=list(map(figure.of, subjects))).dropna(subset="value")
        thirds = known["value"].quantile([1 / 3, 2 / 3])
        signs[f"{figure.field} ({figure.kind})"] = {
            "rows": len(known),
            **{
                outcome: np.nanmean(
                    [auroc(day[outcome], day["value"]) for _, day in known.groupby("as_of")]
                )
                for outcome in ("beat", "survived")
            },
            "thirds at": ", ".join(f"{cut:.2g}" for cut in thirds),
        }
    print(pd.DataFrame(signs).T.sort_values("survived").to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
