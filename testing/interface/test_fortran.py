"""Fails if bfly.f90 and bfly.h differ in a constant, a structure, a default or a function.

    test_fortran.py CC GFORTRAN

gfortran writes the module's types and interfaces as C, so the two can be compared as text.
"""
# ruff: noqa: ANN001, ANN002, ANN201

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
HEADER = re.sub(r"/\*.*?\*/", "", (INCLUDE / "bfly.h").read_text(), flags=re.DOTALL)
MODULE = (INCLUDE / "bfly.f90").read_text()
HANDLES = re.findall(r"typedef struct \w+ (\w+);", HEADER)
ENUMS = re.findall(r"typedef enum {[^}]*} (\w+);", HEADER)
SYNONYMS = dict.fromkeys([*ENUMS, "bfly_status"], "int") | dict.fromkeys(HANDLES, "pointer")
SYNONYMS |= {"int16_t": "short", "int64_t": "long", "uint64_t": "long", "size_t": "long"}


def run(*command, files):
    """What a compiler prints, or the program that it makes."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        output = subprocess.check_output(command, cwd=folder, text=True)
        program = Path(folder, "a.out")
        return subprocess.check_output(program, text=True) if program.exists() else output


def module_as_c():
    source = MODULE.replace("type(*)", "character(c_char)")  # gfortran has no C for the former
    return run(GFORTRAN, "-fsyntax-only", "-fc-prototypes", "m.f90", files={"m.f90": source})


def variables(declaration):
    """The names in a declaration such as `const int *a, b[2]`, each with how it is passed."""
    base, names = re.sub(r"\bconst\b|\[.*?\]", "", declaration).split(maxsplit=1)
    return [
        (name.strip("* ").lower(), "pointer" if "*" in name else SYNONYMS.get(base, base))
        for name in names.split(",")
    ]


def structures(source):
    return {
        name: [field for line in body.split(";")[:-1] for field in variables(line)]
        for body, name in re.findall(r"typedef struct \w* ?{([^}]*)} (\w+);", source)
        if name not in HANDLES
    }


def functions(source, prefix):
    return {
        name: [variables(part)[0] for part in [result + name, *arguments.split(",")] if " " in part]
        for result, name, arguments in re.findall(
            rf"^{prefix}([\w *]+?)(bfly_\w+) ?\(([^)]*)\);", source, flags=re.MULTILINE
        )
    }


def printed_by_c(statements):
    body = "".join(f"{line};\n" for line in statements)
    source = f"#include <bfly.h>\n#include <stdio.h>\nint main(void) {{\n{body}}}\n"
    return run(CC, f"-I{INCLUDE}", "p.c", files={"p.c": source}).split()


def printed_by_fortran(statements):
    body = "".join(f"{line}\n" for line in statements)
    unlinked = MODULE[: MODULE.index("\ncontains")].replace("private ::", "!")
    source = f"{unlinked}\nend module\nuse bfly\nimplicit none\n{body}end\n"
    return run(GFORTRAN, "p.f90", files={"p.f90": source}).split()


class Module(unittest.TestCase):
    maxDiff = None

    def assert_same_integers(self, in_c, in_fortran, c_setup=(), fortran_setup=()):
        c = [*c_setup, *(f'printf("%ld\\n", (long)({each}))' for each in in_c)]
        fortran = [*fortran_setup, *(f"print *, {each}" for each in in_fortran)]
        self.assertEqual(
            dict(zip(in_c, printed_by_c(c), strict=True)),
            dict(zip(in_c, printed_by_fortran(fortran), strict=True)),
        )

    def test_constants(self):
        enums = " ".join(re.findall(r"enum {([^}]*)}", HEADER))
        names = sorted(set(re.findall(r"BFLY_\w+", enums)))
        self.assertIn("BFLY_SINGULAR", names)
        self.assert_same_integers(names, names)

    def test_structures(self):
        self.assertIn("bfly_options", structures(HEADER))
        self.assertEqual(structures(HEADER), structures(module_as_c()))
        names = list(structures(HEADER))
        self.assert_same_integers(
            [f"sizeof({name})" for name in names],
            [f"c_sizeof(a_{name})" for name in names],
            fortran_setup=[f"type({name}) :: a_{name}" for name in names],
        )

    def test_functions(self):
        in_c = functions(HEADER, "BFLY_API (?!const char)")  # text goes through a wrapper
        self.assertIn("bfly_solve", in_c)
        self.assertEqual(in_c, functions(module_as_c(), ""))

    def test_defaults(self):
        words = range(int(*printed_by_c(['printf("%zu", sizeof(bfly_options) / sizeof(int))'])))
        self.assert_same_integers(
            ["sizeof(bfly_call)", *(f"u.word[{i}]" for i in words)],
            ["transfer(bfly_call(), 0_c_size_t)", f"transfer(bfly_options(), [0], {len(words)})"],
            ["static union { bfly_options options; int word[64]; } u = {BFLY_OPTIONS_INIT}"],
        )


if __name__ == "__main__":
    CC, GFORTRAN = sys.argv[1:]
    unittest.main(argv=sys.argv[:1])
