"""Tests of table.py, on made-up rows and on those of the program named by BFLY_BENCH."""
# ruff: noqa: ANN002, ANN201

import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import table
from results import read_rows

DEFAULTS = dict(
    suite="solve", job="solve", type="c", method="auto", family="Gaussian", peer="peer",
    device="gpu", hardware="card", nrhs=1, threads="-", call_us=1, eta=1, launches="-", peer_ns=1,
    ratio=3, n=4, ns=1,
)  # fmt: skip


def run_table(*rows):
    lines = [DEFAULTS.keys(), *({**DEFAULTS, **row}.values() for row in rows)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.tsv")
        path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
        done = subprocess.run([sys.executable, table.__file__, path], capture_output=True)
    return (done.stdout + done.stderr).decode()


class TableTest(unittest.TestCase):
    def test_interpolation_is_log_log(self):
        low, high = table.TARGETS["c", 128].ns, table.TARGETS["c", 256].ns
        self.assertAlmostEqual(table.interpolated_ns("c", 128 * 2**0.5), (low * high) ** 0.5)
        self.assertTrue(math.isnan(table.interpolated_ns("c", 3)))
        self.assertTrue(math.isnan(table.interpolated_ns("d", 16)))

    def test_targets_are_met_or_missed(self):
        output = run_table(
            dict(n=32, ns=table.TARGETS["c", 32].ns), dict(n=64, ns=1.5 * table.TARGETS["c", 64].ns)
        )
        self.assertRegex(output, r"\| c \| 32 \|.*\| met \|")
        self.assertRegex(output, r"\| c \| 64 \|.*\| 1.50 times too slow \|")

    def test_cliffs_are_named(self):
        factors = {33: 1.9, 34: 2.1, 35: 3, 36: 1, 40: 2.5}
        rows = [dict(n=n, ns=f * table.interpolated_ns("c", n)) for n, f in factors.items()]
        self.assertIn("| ≤ 2 | 3 (c 35) | 2 of 5 | c 34-35, 40 |", run_table(*rows))

    def test_cpu_may_be_a_tenth_behind(self):
        output = run_table(dict(device="cpu", n=5, ratio=0.95), dict(device="cpu", n=7, ratio=0.8))
        self.assertIn("| ≤ 1.1 | 1.25 (c 7) | 1 of 2 | c 7 |", output)

    def test_every_cpu_goal_finds_its_rows_in_real_output(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.tsv")
            command = [os.environ["BFLY_BENCH"], "cpu", "-td", "-n32", "-c4", "-R1", "-o", path]
            subprocess.run([*command, "all"], check=True, capture_output=True)
            rows = read_rows([path])
            subprocess.run([*command, "-j16", "threads"], check=True, capture_output=True)
            rows += read_rows([path])
        for rule in table.RULES:
            if rule.device == "cpu":
                self.assertTrue(
                    any(rule.selects(r) and rule.figure(r) > 0 for r in rows), rule.name
                )

    def test_each_point_is_measured_once(self):
        options = [
            "cpu",
            "-td",
            "-n8,8",
            "-r8,n,1",
            "-mrbt,pivot",
            "-c4",
            "-R1",
            "solve",
            "inverse",
            "prbt",
        ]
        output = subprocess.check_output([os.environ["BFLY_BENCH"], *options], text=True)
        suites = [line.split()[0] for line in output.splitlines()]
        self.assertEqual([suites.count(name) for name in options[-3:]], [4, 2, 1])

    def test_a_bad_figure_gets_its_line(self):
        self.assertIn("line 3", run_table({}, dict(ns="fast")))


if __name__ == "__main__":
    unittest.main()
