"""Reads the TSV files that bfly_bench writes."""

import csv
import math
import sys
from dataclasses import dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """The columns that the scripts use. A figure that does not apply is NaN."""

    suite: str
    job: str
    type: str
    method: str
    family: str
    peer: str
    device: str
    hardware: str
    n: float
    nrhs: float
    count: float
    threads: float
    ns: float
    ratio: float

    @property
    def is_headline(self) -> bool:
        """Whether this is the default solve, with one right-hand side and one thread."""
        setting = (self.suite, self.method, self.family, self.nrhs)
        return setting == ("solve", "auto", "Gaussian", 1) and not self.threads > 1


def _parse(record: dict[str, str]) -> Row:
    texts = {f.name: record[f.name] for f in fields(Row) if f.type is str}
    numbers = {f.name: _number(record[f.name]) for f in fields(Row) if f.type is float}
    return Row(**{**texts, **numbers})  # type: ignore[arg-type]


def _number(text: str) -> float:
    return math.nan if text == "-" else float(text)


def read_rows(paths: list[Path]) -> list[Row]:
    """The rows of all the files. Exits with a message if one is not the benchmark's."""
    rows: list[Row] = []
    for path in paths:
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            sys.exit(f"{path}: {error}")
        reader = csv.DictReader(lines, delimiter="\t", restval="")
        try:
            rows.extend(_parse(record) for record in reader)
        except KeyError as error:
            sys.exit(f"{path}: no column {error}: is this a TSV file from bfly_bench?")
        except ValueError as error:
            sys.exit(f"{path}: line {reader.line_num}: {error}")
    return rows


def headlines(rows: list[Row]) -> list[Row]:
    """The headline rows in order of size. Of two for the same point, the later counts."""
    latest = {(r.hardware, "czsd".index(r.type), r.n): r for r in rows if r.is_headline}
    return [latest[point] for point in sorted(latest)]


def peers_of(rows: list[Row]) -> str:
    """Names the libraries that are the peers of these rows. Each row has the fastest that ran."""
    names = sorted({row.peer.split()[0] for row in rows})
    if len(names) < 2:
        return "".join(names)
    return f"the best of {', '.join(names[:-1])} and {names[-1]}"
