"""A backtest's figures as one HTML file that needs no network."""

from pathlib import Path
from typing import Any

from plotly.subplots import make_subplots

from council.calibration.performance import Table
from council.files import atomically

_SERIES = {
    "auroc": ("As it would have run", "#1c56b0"),
    "unfitted_auroc": ("Unfitted", "#8b95a1"),
    "over_cohort": ("Against the cohort's median", "#0b7261"),
    "over_bitcoin": ("Against Bitcoin", "#d9822b"),
    "share_favourable": ("Share favourable", "#0b7261"),
}


def write_plot(tables: dict[str, Table], target: Path) -> None:
    has_returns = any("over_cohort" in row for row in tables["verdicts"])
    shown = ("over_cohort", "over_bitcoin") if has_returns else ("share_favourable",)
    what = "Median excess return" if has_returns else "Favourable outcomes"
    titles = ("AUROC by date", f"{what}, by verdict", f"{what}, by action")
    figure = make_subplots(3, subplot_titles=titles, vertical_spacing=0.1)
    panels = {"date": ("auroc", "unfitted_auroc"), "verdict": shown, "action": shown}
    for place, (key, columns) in enumerate(panels.items(), 1):
        for column in columns:
            if rows := [row for row in tables[f"{key}s"] if column in row]:
                figure.add_scatter(
                    **_points(rows, key, column), showlegend=place < 3, row=place, col=1
                )
        figure.update_yaxes(tickformat=".2f" if key == "date" else ".0%", row=place)
    figure.add_hline(0.5, line_dash="dot", row=1)
    figure.update_xaxes(type="category")
    figure.update_layout(
        title="Backtest. Bars are 95% intervals over subjects.",
        template="plotly_white",
        scattermode="group",
        scattergap=0.7,
        height=1000,
    )
    with atomically(target) as scratch:
        figure.write_html(scratch, config={"displayModeBar": False})


def _points(rows: Table, key: str, column: str) -> dict[str, Any]:
    name, colour = _SERIES[column]
    return {
        "name": name,
        "legendgroup": name,
        "offsetgroup": name,
        "mode": "markers",
        "marker": {"color": colour, "size": 10},
        "x": [f"{row[key]}<br>{row['subjects']:,} subjects" for row in rows],
        "y": [row[column] for row in rows],
        "error_y": {
            "array": [row[f"{column}_high"] - row[column] for row in rows],
            "arrayminus": [row[column] - row[f"{column}_low"] for row in rows],
        },
    }
