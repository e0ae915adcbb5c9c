"""Solves with an installed wheel, and fails if it needs a library that a bare machine lacks."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import bfly

# What the manylinux standard lets a wheel expect, as far as bfly uses it.
EVERYWHERE = re.compile(r"(ld-linux|libc|libm|libdl|libpthread|librt|libgcc_s|libstdc\+\+)[-.]")

rng = np.random.default_rng(0)
for n in (3, 32, 600):
    a, b = rng.standard_normal((4, n, n)), rng.standard_normal((4, n, 2))
    np.testing.assert_allclose(a @ bfly.solve(a, b), b, rtol=0, atol=1e-8)

site = Path(bfly.__file__).resolve().parents[1]
listing = subprocess.check_output(["ldd", bfly._core.__file__], text=True)
linked = [Path(name).resolve() for name in re.findall(r"=> (\S+)", listing)]
needed = [path for path in linked if not EVERYWHERE.match(path.name)]
if not needed or not all(path.is_relative_to(site) for path in needed):
    sys.exit(f"the wheel does not bring all that it needs:\n{listing}")
print("solved with NumPy and", ", ".join(path.name for path in needed))
