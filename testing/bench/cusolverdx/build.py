#!/usr/bin/env python3
"""Builds kernels on NVIDIA's cuSolverDx for an H100. bfly_bench times them among its peers if the
variable BFLY_CUSOLVERDX names their folder. It needs no GPU, but nvcc 13, that toolkit's libraries
on the loader's path, and libmathdx.so.0 from `pip install nvidia-libmathdx-cu13==0.5.0.7`."""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
ARCHITECTURE = 90
SCALARS = {"s": ("float", 4), "d": ("double", 8), "c": ("float2", 8), "z": ("double2", 16)}

# From libcusolverdx.h and libcommondx.h.
SIZE, TYPE, PRECISION, SM, EXECUTION, BLOCK_DIM, API, FUNCTION, ARRANGEMENT, FILL_MODE = range(10)
LEADING_DIMENSION, BATCHES_PER_BLOCK = 13, 14
FUNCTIONS = {"posv": 11, "gesv": 13}
SINGLE, DOUBLE = 5, 6
SYMBOL_NAME, TARGET_SM = 0, 1
ANY_INPUT = 10  # of nvJitLink.h


class Kernel(NamedTuple):
    """A line of tunings.txt."""

    function: str
    type: str
    n: int
    systems: int
    threads: int
    padding: int

    @property
    def name(self) -> str:
        return f"{self.function}_{self.type}{self.n}"

    @property
    def lone(self) -> bool:
        return self.systems == self.threads

    @property
    def shared_bytes(self) -> int:
        """For the layout of kernel.cu."""
        padding = self.padding * (2 if self.lone else self.n)
        elements = self.systems * (self.n * self.n + self.n + padding) + 3
        integers = 0 if self.lone else self.systems * (1 + self.n * (self.function == "gesv"))
        return elements * SCALARS[self.type][1] + 4 * integers

    def operators(self) -> dict[int, list[int]]:
        chosen = {
            SIZE: [self.n, self.n, 1],
            TYPE: [self.type in "cz"],
            PRECISION: [SINGLE if self.type in "sc" else DOUBLE],
            SM: [10 * ARCHITECTURE],
            EXECUTION: [not self.lone],
            API: [0],
            FUNCTION: [FUNCTIONS[self.function]],
            ARRANGEMENT: [0, 0],
        }
        if self.function == "posv":
            chosen[FILL_MODE] = [1]
        if not self.lone:
            chosen[LEADING_DIMENSION] = [self.n + self.padding, self.n]
            chosen[BATCHES_PER_BLOCK] = [self.systems]
            chosen[BLOCK_DIM] = [self.threads, 1, 1]
        return chosen


class Library:
    """Functions that return 0 for success."""

    def __init__(self, path: Path | str) -> None:
        self.functions = ctypes.CDLL(str(path))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.functions, name)(*arguments):
            raise OSError(f"{name} failed with status {status}")

    def fetch(self, name: str, handle: object, *, takes_size: bool = True) -> bytes:
        size = ctypes.c_size_t()
        self.call(name + "Size", handle, ctypes.byref(size))
        contents = ctypes.create_string_buffer(size.value)
        self.call(name, handle, *([size] if takes_size else []), contents)
        return contents.raw


def generate(dx: Library, kernel: Kernel) -> list[bytes]:
    """cuSolverDx's function solve(), and the code that it calls."""
    integer = ctypes.c_longlong
    solver, code = integer(), integer()
    dx.call("cusolverdxCreateDescriptor", ctypes.byref(solver))
    for operator, values in kernel.operators().items():
        if len(values) == 1:
            dx.call("cusolverdxSetOperatorInt64", solver, operator, integer(values[0]))
        else:
            length, array = ctypes.c_size_t(len(values)), (integer * len(values))(*values)
            dx.call("cusolverdxSetOperatorInt64s", solver, operator, length, array)
    dx.call("cusolverdxSetOptionStr", solver, SYMBOL_NAME, b"solve")
    dx.call("commondxCreateCode", ctypes.byref(code))
    dx.call("commondxSetCodeOptionInt64", code, TARGET_SM, integer(10 * ARCHITECTURE))
    dx.call("cusolverdxFinalizeCode", code, solver)
    return [
        dx.fetch("commondxGetCodeLTOIR", code),
        dx.fetch("cusolverdxGetUniversalFATBIN", solver),
    ]


def compile_caller(kernel: Kernel) -> bytes:
    macros = {
        "SCALAR": SCALARS[kernel.type][0],
        "ORDER": kernel.n,
        "DEFINITE": int(kernel.function == "posv"),
        "SYSTEMS": kernel.systems,
        "THREADS": kernel.threads,
        "PADDING": kernel.padding,
    }
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "kernel.ltoir")
        options = [f"-arch=sm_{ARCHITECTURE}", "-dlto", "-rdc=true", "-ltoir", f"-o={output}"]
        options += [f"-D{name}={value}" for name, value in macros.items()]
        subprocess.run(["nvcc", *options, HERE / "kernel.cu"], check=True)
        return output.read_bytes()


def link(parts: list[bytes]) -> bytes:
    linker, handle = Library("libnvJitLink.so.13"), ctypes.c_void_p()
    options = [b"-arch=sm_%d" % ARCHITECTURE, b"-lto", b"-O3", b"-kernels-used=peer"]
    array = (ctypes.c_char_p * len(options))(*options)
    linker.call("nvJitLinkCreate", ctypes.byref(handle), len(options), array)
    for part in parts:
        linker.call(
            "nvJitLinkAddData", handle, ANY_INPUT, part, ctypes.c_size_t(len(part)), b"part"
        )
    linker.call("nvJitLinkComplete", handle)
    cubin = linker.fetch("nvJitLinkGetLinkedCubin", handle, takes_size=False)
    linker.call("nvJitLinkDestroy", ctypes.byref(handle))
    return cubin


def build(library: Path, folder: Path, kernel: Kernel) -> str:
    """Returns the kernel's line of the index."""
    cubin = link([compile_caller(kernel), *generate(Library(library), kernel)])
    (folder / f"{kernel.name}.cubin").write_bytes(cubin)
    return f"{kernel.name} {kernel.systems} {kernel.threads} {kernel.shared_bytes}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmathdx.so.0")
    parser.add_argument("folder", type=Path, help="for the kernels")
    parser.add_argument("--tunings", type=Path, default=HERE / "tunings.txt")
    parser.add_argument("--jobs", type=int, help="kernels to build at once")
    arguments = parser.parse_args()
    try:
        lines = [
            line.partition("#")[0].split() for line in arguments.tunings.read_text().split("\n")
        ]
        kernels = [Kernel(line[0], line[1], *map(int, line[2:])) for line in lines if line]
        arguments.folder.mkdir(parents=True, exist_ok=True)
        job = partial(build, arguments.library.resolve(), arguments.folder)
        with ProcessPoolExecutor(arguments.jobs) as pool:
            (arguments.folder / "index").write_text("".join(pool.map(job, kernels)))
    except (OSError, ValueError, TypeError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
