"""Tests of table.py, on made-up rows and on those of the program named by BFLY_BENCH."""
# ruff: noqa: ANN001, ANN002, ANN201

import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import table
from results import read_rows

DEFAULTS = dict(
    suite="solve", job="solve", type="c", method="auto", family="Gaussian", peer="peer",
    device="gpu", hardware="card", nrhs=1, count=1, threads="-", ratio=3, n=4, ns=1,
)  # fmt: skip
GPU_SOLVES = [dict(type=t, n=n, ns=100 * n) for t in table.TYPES for n in table.SIZES]
PAGE = "Before.\n\n<!-- table: gpu-solves -->\n| old |\n| --- |\n\nAfter.\n\n| other |\n"


class TableTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tsv, self.page = Path(folder.name, "rows.tsv"), Path(folder.name, "page.md")

    def refresh(self, rows):
        """Returns the page and the error message."""
        lines = [DEFAULTS.keys(), *({**DEFAULTS, **row}.values() for row in rows)]
        self.tsv.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
        self.page.write_text(PAGE)
        command = [sys.executable, "-B", table.__file__, self.tsv, "--into", self.page]
        errors = subprocess.run(command, capture_output=True, text=True).stderr
        return self.page.read_text(encoding="utf-8"), errors

    def bench(self, *options):
        command = [os.environ["BFLY_BENCH"], "cpu", "-c4", "-R1", "-d2", "-o", self.tsv, *options]
        subprocess.run(command, check=True, capture_output=True)
        return read_rows([self.tsv])

    def test_only_the_marked_table_changes(self):
        page, _ = self.refresh([*GPU_SOLVES, dict(type="s", n=16, method="pivot", ns=7)])
        self.assertRegex(page, r"^Before.\n\n<!-- table: gpu-solves -->\n\| n \|")
        self.assertIn("\n| 16 | 1,600 (3.0", page)
        self.assertRegex(page, r"\| 512 .*\n\nAfter.\n\n\| other \|\n$")
        self.assertNotIn("old", page)

    def test_the_best_peer_is_named(self):
        rows = [{**row, "peer": "cuBLAS getrf+getrs"} for row in GPU_SOLVES]
        page, _ = self.refresh([*rows, dict(n=8, ns=2, peer="cuSolverDx gesv")])
        self.assertRegex(page, r"\n\| 8 \| 800 [^|†]* \| 800 [^|†]* \| 2.00 \(3.0.†\) \|")
        summary = table.markdown("summary", read_rows([self.tsv]))
        self.assertIn("| card, over the best of cuBLAS and cuSolverDx | 3.0 |", summary)

    def test_a_missing_figure_leaves_the_page_alone(self):
        page, errors = self.refresh(GPU_SOLVES[1:])
        self.assertEqual(page, PAGE)
        self.assertIn("gpu-solves lacks", errors)

    def test_a_bad_figure_gets_its_line(self):
        self.assertIn("line 3", self.refresh([{}, dict(ns="fast")])[1])

    def test_tables_find_their_rows_in_real_output(self):
        rows = self.bench("-tc", "-n4,8,16,32,64", "columns", "inverse", "factored", "fallback")
        rows += self.bench("-tc", "-n4,8,16,32,64", "small")
        self.assertNotIn(table.ABSENT, table.markdown("cpu-jobs", rows))

    def test_files_are_timed_under_a_harmless_name(self):
        header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2, 3), }\n"
        entries = struct.pack("<6d", 2, 1, 3, 1, 3, 4)
        array = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + entries
        folder = self.tsv.parent
        with self.assertRaises(subprocess.CalledProcessError):
            self.bench("--workloads", folder, "files")
        (folder / "=a\tb.npy").write_bytes(array)
        rows = self.bench("--workloads", folder, "files")
        self.assertEqual({(r.family, r.n) for r in rows}, {("_a_b", 2)})

    def test_each_point_is_measured_once(self):
        suites = ["solve", "inverse", "prbt"]
        rows = self.bench("-td", "-n8,8", "-r8,n,1", "-mrbt,pivot", *suites)
        self.assertEqual([sum(r.suite == suite for r in rows) for suite in suites], [4, 2, 1])


if __name__ == "__main__":
    unittest.main()
