#!/usr/bin/env python3
"""Turns what testing/bench/measure wrote into the Markdown tables of docs/performance.md."""

import argparse
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from results import Row, peers_of, read_rows

Table = Iterator[list[str]]  # the headings, then the lines

TYPES = {"s": "real single", "d": "real double", "c": "complex single", "z": "complex double"}
SIZES = (4, 8, 10, 16, 22, 32, 54, 64, 89, 128, 256, 512)
JOB_SIZES = (4, 8, 16, 32, 64)
AS_GENERAL = "bfly, as general"
IN_KERNEL_TYPES = {4: "sc", 8: "sdcz", 16: "sc", 32: "sdcz", 64: "sdcz"}
ABSENT = "?"

JOBS: dict[str, dict[str, object]] = {
    "8 right-hand sides": {"suite": "columns", "nrhs": 8},
    "Inverse": {"suite": "inverse"},
    "Factor": {"suite": "factored", "job": "factor"},
    "Checked solve from factors": {"suite": "factored", "job": "re-solve"},
    "Every system falls back": {"suite": "fallback", "family": "permutation"},
}
GPU_JOBS = JOBS | {"A batch of 100": {"suite": "small"}}
CPU_JOBS = JOBS | {"One system a call": {"suite": "small"}}
COPIES: dict[str, dict[str, object]] = {
    "One call on pinned host memory": {"job": "pinned"},
    "One call on pageable host memory": {"job": "pageable"},
    "The butterfly transform, `prbt`": {"job": "prbt"},
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def find(rows: list[Row], **columns: object) -> Row | None:
    """The last row that has these values, and a peer."""
    for row in reversed(rows):
        if row.ratio > 0 and all(getattr(row, name) == value for name, value in columns.items()):
            return row
    return None


def ratio(rows: list[Row], **columns: object) -> str:
    row = find(rows, **columns)
    return f"{row.ratio:.{1 if row.ratio >= 1 else 2}f}" if row else ABSENT


def timed(rows: list[Row], **columns: object) -> str:
    """The time and the speed-up, with a dagger if that is over cuSolverDx."""
    row = find(rows, **columns)
    if not row:
        return ABSENT
    mark = "†" if peers_of([row]) == "cuSolverDx" else ""
    return f"{figure(row.ns)} ({ratio([row])}×{mark})"  # noqa: RUF001


def solves(device: str, rows: list[Row]) -> Table:
    yield ["n", *TYPES.values()]
    for n in SIZES:
        yield [str(n), *(timed(rows, is_headline=True, device=device, type=t, n=n) for t in TYPES)]


def in_kernel(rows: list[Row]) -> Table:
    rows = [r for r in rows if (r.suite, r.job, r.family) == ("in-kernel", "solve", "Gaussian")]
    yield ["n", *TYPES.values()]
    for n, types in IN_KERNEL_TYPES.items():
        yield [str(n), *(timed(rows, type=t, n=n) if t in types else "" for t in TYPES)]


def equaliser(rows: list[Row]) -> Table:
    yield ["Users", "8", "16"]
    yield ["Fused", *(timed(rows, suite="in-kernel", job="equaliser", n=n) for n in (8, 16))]


def jobs(device: str, listed: dict[str, dict[str, object]], rows: list[Row]) -> Table:
    yield ["n", *map(str, JOB_SIZES)]
    for name, job in listed.items():
        yield [name, *(ratio(rows, device=device, type="c", n=n, **job) for n in JOB_SIZES)]


def cpu_definite(rows: list[Row]) -> Table:
    def cell(letter: str, n: int) -> str:
        point = {"suite": "definite", "device": "cpu", "type": letter, "n": n, "nrhs": 1}
        peers = "OpenBLAS posv", "bfly, as general"
        return ", ".join(ratio(rows, peer=peer, **point) for peer in peers)

    sizes = (4, 8, 16, 32, 64, 128, 256, 512)
    yield ["n", *map(str, sizes)]
    for letter, name in TYPES.items():
        yield [name, *(cell(letter, n) for n in sizes)]


def cpu_shared(rows: list[Row]) -> Table:
    sizes = (256, 1024, 2048)
    shared = [row for row in rows if row.threads > 1]
    yield ["n", *map(str, sizes)]
    for name, job in (
        ("One right-hand side", {"suite": "solve", "nrhs": 1}),
        ("4,096 right-hand sides", {"suite": "columns", "nrhs": 4096}),
        ("Inverse", {"suite": "inverse"}),
    ):
        yield [name, *(ratio(shared, type="d", n=n, **job) for n in sizes)]


def definite_solves(rows: list[Row]) -> Table:
    rows = [r for r in rows if (r.suite, r.device, r.nrhs) == ("definite", "gpu", 1)]

    def cell(letter: str, n: int) -> str:
        row = find([r for r in rows if r.peer != AS_GENERAL], type=letter, n=n)
        gain = ratio(rows, type=letter, n=n, peer=AS_GENERAL)
        return timed([row] if row else []).replace(")", f", {gain}×)")  # noqa: RUF001

    yield ["n", *TYPES.values()]
    for n in (*JOB_SIZES, 128, 256, 512):
        yield [str(n), *(cell(letter, n) for letter in TYPES)]


def definite_jobs(rows: list[Row]) -> Table:
    yield ["n", *map(str, JOB_SIZES)]
    for name, device, nrhs, peer in (
        ("GPU, 14 right-hand sides, over cuSOLVER", "gpu", 14, "cuSOLVER potrf+potrs"),
        ("The same, over the general solve", "gpu", 14, AS_GENERAL),
    ):
        job = {"suite": "definite", "device": device, "type": "c", "nrhs": nrhs, "peer": peer}
        yield [name, *(ratio(rows, n=n, **job) for n in JOB_SIZES)]


def chemistry(rows: list[Row]) -> Table:
    points = [(device, n) for device in ("gpu", "cpu") for n in (10, 54)]
    yield ["Job", *(f"{device.upper()}, n = {n}" for device, n in points)]
    for name, job in ("Solve", "solve"), ("Factor", "factor"), ("Solve from factors", "re-solve"):
        yield [name, *(ratio(rows, suite="chemistry", job=job, device=d, n=n) for d, n in points)]


def utilities(rows: list[Row]) -> Table:
    names = ("sin", "cos", "sincos", "conj_mul_div", "hash", "hash_offsets")
    yield ["Function", *(f"`{name}`" for name in names)]
    for device, peer in ("gpu", "GPU, over a copy"), ("cpu", "CPU, over a plain loop"):
        yield [peer, *(ratio(rows, device=device, job=name) for name in names)]


def summary(rows: list[Row]) -> Table:
    sizes = (4, 8, 16, 32, 64, 128, 512)
    yield ["n", *map(str, sizes)]
    for device in "gpu", "cpu":
        found = [find(rows, is_headline=True, device=device, type="c", n=n) for n in sizes]
        present = [row for row in found if row]
        card = present[0].hardware if present else ABSENT
        name = f"{card if device == 'gpu' else 'One CPU core'}, over {peers_of(present)}"
        yield [name, *(ratio([row] if row else []) for row in found)]


TABLES = {
    "summary": summary,
    "gpu-solves": partial(solves, "gpu"),
    "gpu-jobs": partial(jobs, "gpu", GPU_JOBS),
    "gpu-copies": partial(jobs, "gpu", COPIES),
    "cpu-solves": partial(solves, "cpu"),
    "cpu-jobs": partial(jobs, "cpu", CPU_JOBS),
    "cpu-definite": cpu_definite,
    "cpu-shared": cpu_shared,
    "definite-solves": definite_solves,
    "definite-jobs": definite_jobs,
    "chemistry": chemistry,
    "utilities": utilities,
    "in-kernel": in_kernel,
    "equaliser": equaliser,
}


def markdown(name: str, rows: list[Row]) -> str:
    headings, *lines = TABLES[name](rows)
    rule = ["---"] + ["--:"] * (len(headings) - 1)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (headings, rule, *lines))


def refreshed(page: Path, rows: list[Row]) -> str:
    """The page, with a new table under each line `<!-- table: NAME -->`."""

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name not in TABLES:
            sys.exit(f"{page}: there is no table called {name}")
        table = markdown(name, rows)
        if ABSENT in table:
            sys.exit(f"{page}: the table {name} lacks measurements:\n{table}")
        return f"<!-- table: {name} -->\n{table}"

    return re.sub(r"<!-- table: (\S+) -->\n(\|.*\n)*", replace, page.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="from bfly_bench --tsv")
    parser.add_argument("--into", type=Path, nargs="+", help="pages to refresh; by default, print")
    arguments = parser.parse_args()
    rows = read_rows(arguments.tsv)
    if not arguments.into:
        print("\n".join(f"<!-- table: {name} -->\n{markdown(name, rows)}" for name in TABLES))
        return
    try:
        for page, text in [(page, refreshed(page, rows)) for page in arguments.into]:
            page.write_text(text, encoding="utf-8")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
