#!/usr/bin/env python3
"""Estimates each arithmetic's cost on AMD's and Intel's GPUs, and rewrites the tables of docs/dev/other-gpus.md.

It needs no card, only clang-19, rocm-device-libs and ocloc. It fails if a kernel does not compile, or spills to memory.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True  # the import below would leave a folder among the scripts
from gpu_compilers import KINDS, STANDARD, TARGETS, CompileError, Kernel, Target, run

ROOT = Path(__file__).resolve().parent.parent
TABLE = re.compile(r"(<!-- table -->\n).*?(<!-- end of table -->)", re.DOTALL)
SWEEPS = ("classes", "tiles", "stacks", "stacks-of-four", "large-stacks", "orbits")
COLUMNS = ["Kernel", "Cycles a test", "Instructions a squaring", *KINDS, "Registers", "Spills", "Occupancy"]

Recipe = dict[str, Any]  # as tests/opencl/kernel_recipes.cpp prints it
Program = dict[str, Kernel]


def read_recipes(build: Path) -> Recipe:
    subprocess.run(["cmake", "--build", build, "--target", "kernel_recipes"], check=True, stdout=sys.stderr)
    recipes: Recipe = json.loads(subprocess.check_output([build / "kernel_recipes"]))
    return recipes


def probe(name: str, doublings: list[bool], target: Target) -> str:
    """A kernel that makes one test. The squarings are written out, because a compiler may refuse to unroll them."""
    squarings = "".join(f"  s = square(s, {int(doubled)});\n" for doubled in doublings)
    return f"""
kernel {target.probe_attributes} void {name}(global uint4* data, uint start, ulong window) {{
  State s = begin(data[get_local_id(0)].xyz, start);
{squarings}  data[get_local_id(0)].w = in_window(s, window);
}}
"""


def compile_part(target: Target, label: str, part: Recipe, group: int, probes: str = "") -> Program:
    try:
        program = target.compile(part["source"] + probes, part["options"], group)
    except CompileError as error:
        raise CompileError(f"{label} on {target.name}: {error}") from None
    for name, kernel in program.items():
        if kernel.memory_bytes > 0:
            raise CompileError(f"{label} on {target.name}: {name} spills {kernel.memory_bytes} bytes to memory")
        if probes and not kernel.is_straight:
            raise CompileError(f"{label} on {target.name}: a loop or a call in {name} defeats the count")
    return program


def compile_arithmetic(target: Target, arithmetic: Recipe, group: int) -> dict[str, Kernel]:
    """Its two probes, and its sweep for each method."""
    probes = probe("whole", arithmetic["doublings"], target) + probe("no_squarings", [], target)
    kernels = compile_part(target, arithmetic["name"], arithmetic["alone"], group, probes)
    added = kernels["whole"].instructions.total() - kernels["no_squarings"].instructions.total()
    if added < len(arithmetic["doublings"]):
        raise CompileError(f"{arithmetic['name']} on {target.name}: the compiler dropped the squarings")
    for method in SWEEPS:
        kernels[method] = compile_part(target, f"{arithmetic['name']} for the {method}", arithmetic[method], group)["sweep"]
    return kernels


def check_ptx(arithmetic: Recipe) -> None:
    """A driver for NVIDIA's cards may be built on a newer Clang, which has stricter rules for inline assembly."""
    part = arithmetic["orbits"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sweep.cl").write_text(part["source"])
        command = ["clang-19", "-target", "nvptx64-nvidia-nvcl", "-fsyntax-only", "-DUSE_PTX", *STANDARD]
        run([*command, *part["options"].split(), "sweep.cl"], Path(folder))


def of_each(values: list[Any]) -> str:
    """Each sweep's figure, or one if they all agree."""
    return ", ".join(map(str, values if len(set(values)) > 1 else values[:1]))


def table(target: Target, results: list[tuple[Recipe, Program]]) -> str:
    least = min((kernels["whole"].cycles for arithmetic, kernels in results if arithmetic["takes_job"]), default=0)
    rows = [COLUMNS, ["---"] + ["--:"] * (len(COLUMNS) - 1)]
    for arithmetic, kernels in results:
        whole, sweeps = kernels["whole"], [kernels[method] for method in SWEEPS]
        added = [whole.instructions[kind] - kernels["no_squarings"].instructions[kind] for kind in KINDS]
        counts = [round(count / len(arithmetic["doublings"])) for count in [sum(added), *added]]
        cycles = f"{whole.cycles:,.0f}"
        rows.append(
            [
                f"`{arithmetic['name']}`",
                f"({cycles})" if not arithmetic["takes_job"] else f"**{cycles}**" if whole.cycles == least else cycles,
                *(str(count or "") for count in counts),
                of_each([sweep.registers for sweep in sweeps]),
                of_each([sweep.register_spills for sweep in sweeps]),
                of_each([sweep.occupancy for sweep in sweeps]),
            ]
        )
    return f"### {target.name}: {target.cards}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def estimate(recipes: Recipe, jobs: int) -> str:
    group = recipes["group"]
    pool = ThreadPoolExecutor(jobs)
    try:
        helpers = [
            pool.submit(compile_part, target, name, recipes[name], group)
            for target in TARGETS
            for name in ("roots", "origins", "listing")
        ]
        checks = [pool.submit(check_ptx, arithmetic) for arithmetic in recipes["arithmetics"]]
        pending: dict[Target, list[tuple[Recipe, Future[Program]]]] = {
            target: [
                (arithmetic, pool.submit(compile_arithmetic, target, arithmetic, group))
                for arithmetic in recipes["arithmetics"]
                if target.has_doubles or not arithmetic["needs_doubles"]
            ]
            for target in TARGETS
        }
        for check in checks:
            check.result()
        for each in helpers:
            each.result()
        tables = [table(target, [(each, work.result()) for each, work in rows]) for target, rows in pending.items()]
    finally:
        pool.shutdown(cancel_futures=True)
    return "\n".join([f"Estimated, not measured, for {recipes['job']}.\n", *tables])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build folder, with the tests")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="compilers to run at once")
    parser.add_argument("--kernels", nargs="+", default=[], help="print only these, and leave the manual as it is")
    arguments = parser.parse_args()
    try:
        recipes = read_recipes(arguments.build.resolve())
        if unknown := set(arguments.kernels) - {each["name"] for each in recipes["arithmetics"]}:
            parser.error(f"there is no kernel {' or '.join(sorted(unknown))}")
        if arguments.kernels:
            recipes["arithmetics"] = [each for each in recipes["arithmetics"] if each["name"] in arguments.kernels]
        tables = estimate(recipes, max(arguments.jobs, 1))
    except (CompileError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    print(tables, end="")
    if not arguments.kernels:
        page = ROOT / "docs" / "dev" / "other-gpus.md"
        text, count = TABLE.subn(lambda found: found[1] + tables + found[2], page.read_text())
        if count != 1:
            sys.exit(f"{page} has no place for the tables")
        page.write_text(text)


if __name__ == "__main__":
    main()
