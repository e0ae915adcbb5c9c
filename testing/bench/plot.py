#!/usr/bin/env python3
"""Draws bfly's speed-up over its peer against n, one panel for each device. Needs matplotlib."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from results import Row, headlines, peers_of, read_rows

TYPES = {
    "c": ("complex single", "#0072b2", "-"),
    "z": ("complex double", "#d55e00", "-"),
    "s": ("real single", "#009e73", "--"),
    "d": ("real double", "#cc79a7", "--"),
}


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    for letter, (label, colour, dashes) in TYPES.items():
        points = [(r.n, r.ratio) for r in rows if r.type == letter]
        if points:
            axes.plot(
                *zip(*points, strict=True),
                dashes,
                color=colour,
                label=label,
                marker=".",
                markersize=3,
            )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set(title=rows[0].hardware, xlabel="n", ylabel=f"speed-up over\n{peers_of(rows)}")
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="from bfly_bench --tsv")
    parser.add_argument("-o", "--output", type=Path, default="speedup.svg")
    arguments = parser.parse_args()
    rows = [r for r in headlines(read_rows(arguments.tsv)) if not math.isnan(r.ratio)]
    if not rows:
        parser.error("there is no row of the suite 'solve' with its defaults and a peer")

    # Text stays text, and the same rows give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bfly", "text.parse_math": False})
    machines = list(
        dict.fromkeys(r.hardware for r in sorted(rows, key=lambda r: r.device == "cpu"))
    )
    figure, panels = plt.subplots(
        ncols=len(machines), figsize=(5.5 * len(machines), 3.8), squeeze=False, layout="constrained"
    )
    for axes, machine in zip(panels[0], machines, strict=True):
        draw_panel(axes, [r for r in rows if r.hardware == machine])
    figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
