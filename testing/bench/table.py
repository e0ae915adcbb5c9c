#!/usr/bin/env python3
"""Prints the benchmark's results against the speed targets, as Markdown.

targets.tsv gives, for each type and n, nanoseconds per system on an H100 (the floor that its memory
and arithmetic set, and the target), and the target ratio to OpenBLAS on one CPU thread.
"""

import argparse
import csv
import math
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from results import Row, headlines, read_rows


class Target(NamedTuple):
    floor_ns: float
    ns: float
    cpu_ratio: float


def read_targets() -> dict[tuple[str, float], Target]:
    lines = Path(__file__).with_name("targets.tsv").read_text().splitlines()
    records = csv.reader(lines[1:], delimiter="\t")
    return {(letter, float(n)): Target(*map(float, rest)) for letter, n, *rest in records}


TARGETS = read_targets()


def interpolated_ns(letter: str, n: float) -> float:
    """The targets' log-log interpolation; NaN outside the listed types and sizes."""
    points = sorted((size, t.ns) for (listed, size), t in TARGETS.items() if listed == letter)
    for (n0, ns0), (n1, ns1) in pairwise(points):
        if n0 <= n <= n1:
            return ns0 * math.pow(ns1 / ns0, math.log(n / n0, n1 / n0))
    return math.nan


class Rule(NamedTuple):
    """On the rows that it selects, a figure must be at least, or at most, the limit."""

    device: str
    name: str
    selects: Callable[[Row], bool]
    limit: float
    at_most: bool = False
    figure: Callable[[Row], float] = lambda r: r.ratio


def has_many_columns(r: Row) -> bool:
    return r.job == "invert" or (r.job == "solve" and r.nrhs > 1 and r.nrhs in (8, r.n))


def is_trigonometry(r: Row) -> bool:
    return r.job in ("sin", "cos", "sincos")


# fmt: off
RULES = [
    Rule("gpu", "No cliffs: time over the interpolated target", lambda r: r.is_headline, 2, True,
         lambda r: r.ns / interpolated_ns(r.type, r.n)),
    Rule("gpu", "Speed-up at every n", lambda r: r.is_headline, 1),
    Rule("gpu", "Speed-up of real types, n ≤ 128",
         lambda r: r.is_headline and r.type in "sd" and r.n <= 128, 2),
    Rule("gpu", "Speed-up of nrhs = 8, nrhs = n and the inverse, n ≤ 64",
         lambda r: has_many_columns(r) and r.n <= 64, 1.5),
    Rule("gpu", "Speed-up of `PIVOT`, n ≤ 128",
         lambda r: r.suite == "solve" and r.method == "pivot" and r.n <= 128, 1),
    Rule("gpu", "Speed-up when every system falls back, n ≤ 128",
         lambda r: r.family == "permutation" and r.n <= 128, 0.5),
    Rule("gpu", "Time with 1% falling back over time with none, n ≤ 128",
         lambda r: r.family == "1%permuted" and r.n <= 128, 1.2, True, lambda r: 1 / r.ratio),
    Rule("gpu", "100 systems, n ≤ 32: microseconds",
         lambda r: r.suite == "small" and r.n <= 32, 25, True, lambda r: r.call_us),
    Rule("gpu", "100 systems, n ≤ 32: launches",
         lambda r: r.suite == "small" and r.n <= 32, 2, True, lambda r: r.launches),
    Rule("gpu", "Pinned host memory: share of the copy rate", lambda r: r.job == "pinned", 0.7),
    Rule("gpu", "`prbt`, n from 8 to 512: share of the copy rate",
         lambda r: r.job == "prbt" and 8 <= r.n <= 512, 0.8),
    Rule("gpu", "Utilities but double trigonometry: share of the copy rate",
         lambda r: r.suite == "utilities" and not (r.type == "d" and is_trigonometry(r)), 0.9),
    Rule("cpu", "No cliffs: time over OpenBLAS's", lambda r: r.is_headline, 1.1, True,
         lambda r: 1 / r.ratio),
    Rule("cpu", "Speed-up of nrhs = 8, nrhs = n and the inverse, n ≤ 32",
         lambda r: has_many_columns(r) and r.n <= 32, 2),
    Rule("cpu", "One system: time over OpenBLAS's", lambda r: r.job == "one-by-one", 4, True,
         lambda r: 1 / r.ratio),
    Rule("cpu", "Gain from 2 threads, n = 32",
         lambda r: (r.suite, r.n, r.threads) == ("threads", 32, 2), 1.8),
    Rule("cpu", "Gain from 16 threads, n = 32",
         lambda r: (r.suite, r.n, r.threads) == ("threads", 32, 16), 12),
    Rule("cpu", "Speed-up of trigonometry", is_trigonometry, 2),
]
# fmt: on


def figure(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(shortfall: float) -> str:
    """For the factor by which bfly would have to get faster."""
    if math.isnan(shortfall):
        return "-"
    return "met" if shortfall <= 1 else f"{shortfall:.2f} times too slow"


def print_table(headings: list[str], lines: Iterable[list[str]]) -> None:
    for cells in [headings, ["---"] * len(headings), *lines]:
        print("| " + " | ".join(cells) + " |")
    print()


def target_line(r: Row) -> list[str]:
    target = TARGETS[r.type, r.n]
    if r.device == "gpu":
        goals = [figure(target.floor_ns), figure(target.ns), verdict(r.ns / target.ns)]
    else:
        goals = [figure(target.cpu_ratio), verdict(target.cpu_ratio / r.ratio)]
    return [r.type, *map(figure, (r.n, r.ns, r.peer_ns, r.ratio, r.eta)), *goals]


def print_targets(rows: list[Row]) -> None:
    listed = [r for r in rows if r.is_headline and (r.type, r.n) in TARGETS]
    if not listed:
        return
    on_gpu = listed[0].device == "gpu"
    peer = "cuBLAS, ns" if on_gpu else "OpenBLAS, ns"
    goals = ["H100 floor, ns", "H100 target, ns"] if on_gpu else ["target speed-up"]
    headings = ["type", "n", "bfly, ns", peer, "speed-up", "worst eta / eps", *goals, "target"]
    print_table(headings, map(target_line, listed))


def spans(sizes: Iterable[float]) -> str:
    """1, 2, 3, 7 as "1-3, 7"."""
    parts = []
    for _, run in groupby(enumerate(sorted(set(sizes))), lambda pair: pair[1] - pair[0]):
        first, *rest = (f"{n:g}" for _, n in run)
        parts.append(f"{first}-{rest[-1]}" if rest else first)
    return ", ".join(parts)


def describe(rows: list[Row]) -> str:
    """The types and sizes of the rows, or the names of utilities."""
    parts = [f"{r.type} {r.job}".removeprefix("- ") for r in rows if math.isnan(r.n)]
    for letter in "czsd":
        if sizes := [r.n for r in rows if r.type == letter and not math.isnan(r.n)]:
            parts.append(f"{letter} {spans(sizes)}")
    return "; ".join(parts) or "none"


def rule_lines(rows: list[Row]) -> Iterable[list[str]]:
    for rule in RULES:
        selected = [r for r in rows if r.device == rule.device and rule.selects(r)]
        measured = [r for r in selected if not math.isnan(rule.figure(r))]
        if not measured:
            continue
        sign = 1 if rule.at_most else -1
        worst = max(measured, key=lambda r: sign * rule.figure(r))
        missed = [r for r in measured if sign * rule.figure(r) > sign * rule.limit]
        yield [
            rule.name,
            f"{'≤' if rule.at_most else '≥'} {rule.limit:g}",
            f"{figure(rule.figure(worst))} ({describe([worst])})",
            f"{len(measured) - len(missed)} of {len(measured)}",
            describe(missed),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="from bfly_bench --tsv")
    every = read_rows(parser.parse_args().tsv)
    rows = headlines(every) + [r for r in every if not r.is_headline]
    for machine in dict.fromkeys(r.hardware for r in every):
        print(f"### {machine}\n")
        own = [r for r in rows if r.hardware == machine]
        print_targets(own)
        print_table(["goal", "limit", "worst", "rows met", "missed at"], rule_lines(own))


if __name__ == "__main__":
    main()
