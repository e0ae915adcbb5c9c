#!/usr/bin/env python3
"""Draws the GPU's speed-up over its best peer at each shape of the sweep. Needs matplotlib."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from results import Row, read_rows
from table import TYPES

SLOW = 1 / 1.5  # a speed-up below this is outlined
DEEPEST = 8  # the speed-up, or its inverse, that gets the full colour


def draw_panel(axes: Axes, rows: list[Row], orders: list[float], columns: list[float]) -> None:
    for row in rows:
        x, y = orders.index(row.n), columns.index(row.nrhs)
        shade = 0.5 + 0.3 * max(-1, min(1, math.log(row.ratio, DEEPEST)))
        axes.add_patch(
            Rectangle(
                (x - 0.47, y - 0.47),
                0.94,
                0.94,
                facecolor=plt.get_cmap("RdBu")(shade),
                edgecolor="black" if row.ratio < SLOW else "none",
            )
        )
        label = f"{row.ratio:.{0 if row.ratio >= 9.95 else 1 if row.ratio >= 0.1 else 2}f}"
        axes.text(x, y, label, ha="center", va="center")
    axes.set(xlim=(-0.5, len(orders) - 0.5), ylim=(-0.5, len(columns) - 0.5))
    axes.set_xticks(range(len(orders)), [f"{n:.0f}" for n in orders])
    axes.set_yticks(range(len(columns)), [f"{nrhs:.0f}" for nrhs in columns])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="from bfly_bench --tsv")
    parser.add_argument("-o", "--output", type=Path, default="shapes.svg")
    arguments = parser.parse_args()
    wanted = ("sweep", "gpu", "auto")
    rows = [r for r in read_rows(arguments.tsv) if (r.suite, r.device, r.method) == wanted]
    rows = [r for r in rows if r.ratio > 0]
    if not rows:
        parser.error("there is no row of the suite 'sweep' on a GPU with a peer")
    columns, counts = sorted({r.nrhs for r in rows}), sorted({r.count for r in rows})
    orders = [sorted({r.n for r in rows if r.count == count}) for count in counts]

    # Text stays text, and the same rows give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bfly", "font.size": 8})
    figure, panels = plt.subplots(
        len(TYPES),
        len(counts),
        figsize=(10, 6.5),
        width_ratios=[len(each) for each in orders],
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for line, (letter, name) in zip(panels, TYPES.items(), strict=True):
        for axes, count, its_orders in zip(line, counts, orders, strict=True):
            own = [r for r in rows if (r.type, r.count) == (letter, count)]
            draw_panel(axes, own, its_orders, columns)
        line[0].set_ylabel(f"{name}\nright-hand sides")
    for top, bottom, count in zip(panels[0], panels[-1], counts, strict=True):
        top.set_title("1 system" if count == 1 else f"{count:,.0f} systems", fontsize=8)
        bottom.set_xlabel("n")
    figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
