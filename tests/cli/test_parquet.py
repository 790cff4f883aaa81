import csv
import io
import subprocess
from pathlib import Path

import pandas as pd

from helpers import COUNCIL


def parquet(*arguments):
    command = [COUNCIL, *map(str, arguments), "--format", "parquet"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return pd.read_parquet(io.BytesIO(done.stdout))


def test_rows_can_be_parquet_and_carry_the_inputs_columns(cli, serve, starter, on_prefect):
    Path("in.csv").write_text("Owner;summary\n=Ann;Mend the roof.\nBo;Paint the hall.\n")
    scan = ("scan", "in.csv", "--pack", starter, "--endpoint", serve().url, "--keep", "owner")
    table = parquet(*scan)
    assert table["Owner"].tolist() == ["=Ann", "Bo"]
    assert table["conviction"].dtype == float
    printed = csv.DictReader(io.StringIO(cli(*scan, "--format", "csv").stdout))
    assert [row["Owner"] for row in printed] == ["'=Ann", "Bo"]
    assert "Did you mean" in cli(*scan, "--keep", "ownr", status=2).stderr

    stored = parquet("sql", "SELECT judged_at, conviction, 1 AS n, 2 AS n FROM verdicts")
    assert list(stored) == ["judged_at", "conviction", "n", "n_"]
    assert (len(stored), stored["judged_at"].dt.year.min() > 2024) == (4, True)
    assert list(parquet("sql", "SELECT verdict FROM verdicts WHERE false")) == ["verdict"]
