#!/usr/bin/env python3
"""Breaks a copy of the source in one way at a time, and shows that a real run then writes no "no factor".

Usage: scripts/deliberate_faults.py [NAME...]

It is run by hand, after a change to the search or the audit, and takes about half an hour on two cores.
Every job is of M521, M110503 or M132049, which are prime, so the sound program says "no factor" to each. That is checked first.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "build" / "deliberate-faults"

FORMS = "-d c -tf 521 48 50"
CLASSES = "-d c -tf 521 1 45"
SPAN = "-d c -tf 521 1 31"  # one chunk
OPENCL = "-d 11 -tf 521 1 36"  # one kernel alone takes these levels, so no other can stand in for it
STACKS = "-d c -tf 132049 49 50"
OPENCL_STACKS = "-d 11 -tf 132049 47 48"
ORBITS = "-d c -tf 110503 48 49"
OPENCL_ORBITS = "-d 11 -tf 110503 46 47"

# By the program's own rule, the shortest job with stacks or orbits would take PoCL hours. So the copy makes an exception
# for two exponents, and gives their stages up to as many primes in spots as a minute of an H100 has.
RULE = "constexpr u128 kLeastKForOrbits"
SCALING = [("src/search/search_space.cpp", RULE, "if (stage.number.exponent == 132049) return SpaceKind::kSmallForms;"
            " if (stage.number.exponent == 110503) return SpaceKind::kOrbits; " + RULE),
           ("src/daemon/ledger.cpp", "chunk.spot_share = ", "chunk.spot_share = stage_.number.exponent > 521 ? 0.02 : ")]
# These keep a fault from the self-test, which has other exponents.
IN_JOB = "grid_.step.y == 2 * 132049"
IN_JOBS_GRID = "patches.number().exponent == 132049"
IN_JOBS_KERNEL = "tile->step_y == 2 * 132049"

START = "const bool is_streamed ="  # of a chunk
ANSWER = "points += submitted_"  # in a worker
SURVIVORS = "return survivors_in_stack("
RING_ROW = "for (i64 row = 0; row < size.y; ++row)"


@dataclass(frozen=True)
class Fault:
    name: str
    job: str
    file: str
    sound: str
    broken: str


def losing_patches(percent: int) -> str:
    """Code that leaves so many of a job's patches untested, past the first 256."""
    patch = "(tile->first_point / tile->points + n % (1 << tile->patch_bits))"
    return f"if ({IN_JOBS_KERNEL} && {patch} % 100 < {percent} && (long)tile->first_point > 255l * tile->points) return 0; {SURVIVORS}"


FAULTS = [
    Fault("forms-dropped", FORMS, "src/search/forms.cpp",
          "if (is_among(each, levels) && rows.size() != 0)", "if (is_among(each, levels) && false)"),
    Fault("form-not-in-space", FORMS, "src/search/forms.cpp", "{Form::kOctic, Form::kCubic}", "{Form::kOctic}"),
    Fault("level-dropped", FORMS, "src/devices/chunk.cpp", "bits > lo; --bits", "bits > lo + 1; --bits"),
    Fault("ring-cut-short", FORMS, "src/search/form_rows.cpp",
          "level.first_k(), level.last_k()}", "level.first_k(), level.last_k() - level.last_k() / 1000}"),
    Fault("row-dropped", FORMS, "src/search/forms.cpp",
          "each.with_rows(rows)", "each.with_rows({rows.begin, rows.end - (rows.size() > 1)})"),
    Fault("wrong-coset", FORMS, "src/search/form.cpp",
          "kMersenneOctic[] = {{1, 0}, {5, 1}}", "kMersenneOctic[] = {{1, 0}, {5, 0}}"),
    Fault("class-skipped", CLASSES, "src/search/classes.cpp",
          "if (run.count != 0) all.runs", "if (run.count != 0 && run.first % kClassModulus != 0) all.runs"),
    Fault("class-not-in-space", CLASSES, "src/search/class_set.cpp",
          "if (subset == Subset::kWithoutForm)", "words_[0] &= ~u64{1}; if (subset == Subset::kWithoutForm)"),
    Fault("span-cut-short", SPAN, "src/search/classes.cpp", "{stage().number, least, greatest, count}",
          "{stage().number, least, greatest - (stage().number.exponent == 521), count - (stage().number.exponent == 521)}"),
    Fault("lane-skipped", SPAN, "src/engine/cpu/methods/span_sieve.cpp", "lane < step; ++lane", "lane < std::max(1U, step / 2); ++lane"),
    Fault("wrong-indexes", CLASSES, "src/devices/controller.cpp", "chunk.space->work(chunk.indexes, band.levels)",
          "chunk.space->work({0, chunk.indexes.size()}, band.levels)"),
    Fault("batch-not-sent", CLASSES, "src/devices/controller.cpp",
          "Batch& batch = result.batches", "if (band.levels.hi == 32) continue; Batch& batch = result.batches"),
    Fault("chunk-not-sent", CLASSES, "src/daemon/scheduler.cpp", START,
          "if (indexes.holds(4000000000) && indexes.size() > 1) {"
          " job.assignment().progress.done.add({indexes.begin, indexes.end - 1}); indexes.begin = indexes.end - 1; }" + START),
    Fault("twentieth-not-sent", CLASSES, "src/daemon/scheduler.cpp", START,
          "const u128 cut = indexes.end - indexes.size() / 20; job.assignment().progress.done.add({cut, indexes.end});"
          " indexes.end = cut;" + START),
    Fault("index-not-sent", CLASSES, "src/daemon/scheduler.cpp", START,
          "if (indexes.begin == 0) job.assignment().progress.done.add({0, ++indexes.begin});" + START),
    Fault("stage-ends-early", CLASSES, "src/daemon/job.cpp", "work_.range = assignment_.shard.value_or(space_->whole());",
          "work_.range = {0, space_->size() - 1};"),
    Fault("samples-lost", CLASSES, "src/devices/worker_main.cpp", ANSWER,
          "if (findings->covered > 100000)"
          " std::erase_if(findings->samples, [](const Sample& each) { return each.k % 13 < 2; });" + ANSWER),
    Fault("four-percent-lost", CLASSES, "src/devices/worker_main.cpp", ANSWER,
          "if (findings->covered > 100000)"
          " std::erase_if(findings->samples, [](const Sample& each) { return each.k % 101 < 4; });" + ANSWER),
    Fault("carry-lost", OPENCL, "kernels/arithmetic/montgomery.cl",
          "column >>= LIMB_BITS;", "column = column >> LIMB_BITS & 0x7fffffff;"),
    Fault("wrong-origin", OPENCL_STACKS, "kernels/origins.cl",
          "multiply_modulo(over_n, 2, p", "multiply_modulo(over_n, first + patch > 9000 && patch % 8 == 5 ? 4 : 2, p"),
    Fault("patch-skipped", OPENCL_STACKS, "kernels/stacks/sieve.cl", "n < words ? ~bits[n]", "n < words && patch != 37 ? ~bits[n]"),
    Fault("one-percent-of-patches", OPENCL_STACKS, "kernels/stacks/candidates.cl", SURVIVORS, losing_patches(1)),
    Fault("three-percent-of-patches", OPENCL_STACKS, "kernels/stacks/candidates.cl", SURVIVORS, losing_patches(3)),
    Fault("phase-shifted", STACKS, "src/engine/methods/stack_tables.cpp",
          "(root * lists + phase)", f"(root * lists + phase + ({IN_JOB} && line.prime == 193))"),
    Fault("ring-cells-wrong", STACKS, "src/engine/methods/stack_grid.cpp", RING_ROW, f"if (!({IN_JOBS_GRID} && cell / 64 == 5)) {RING_ROW}"),
    Fault("one-ring-cell-wrong", STACKS, "src/engine/methods/stack_grid.cpp", RING_ROW, f"if (!({IN_JOBS_GRID} && cell == 333)) {RING_ROW}"),
    Fault("cpu-stacks-drop-factors", STACKS, "src/engine/cpu/methods/method.cpp",
          "const u128 k = batch", "if (survivors.points && residue == 1) continue; const u128 k = batch"),
    Fault("stacks-drop-factors", OPENCL_STACKS, "kernels/testing.cl", "const ulong point = point_at(",
          "\n#if defined(FEW_PATCHES) && !FEW_PATCHES\nif (in_window(states[j], 8)) continue;\n#endif\n"
          "const ulong point = point_at("),
    Fault("offsets-cut-short", ORBITS, "src/search/orbits.cpp", "if (!meets_ring(triangle, offset, outer))",
          "if (!meets_ring(triangle, offset, number_.exponent == 110503 ? 0.95 * outer : outer))"),
    Fault("one-offset-dropped", ORBITS, "src/search/orbits.cpp", "  return all;\n}\n\n// The cubic's",
          "if (number_.exponent == 110503) all.erase(all.begin()); return all;\n}\n\n// The cubic's"),
    Fault("triangle-too-small", ORBITS, "src/engine/cpu/methods/orbit_listing.cpp", "hn::And(y <= x, x + x < p)",
          "hn::And(y <= x, x * real(exponent == 110503 ? 2.01 : 2) < p)"),
    Fault("orbits-ring-too-thin", ORBITS, "src/engine/methods/stack_grid.cpp", "outer_square = orbits.outer_square()",
          "outer_square = orbits.outer_square() * (p == 110503 ? 0.99 : 1)"),
    Fault("orbits-phase-shifted", ORBITS, "src/engine/methods/stack_tables.cpp",
          "(root * lists + phase)", "(root * lists + phase + (grid_.step.y == 110503 && line.prime == 193))"),
    Fault("one-percent-of-orbits", OPENCL_ORBITS, "kernels/orbits/listing.cl", "has_orbit && n != 0",
          "has_orbit && n != 0 && !(field->p == 110503 && (first_t + i) % 100 == 37)"),
    Fault("orbit-not-swept", OPENCL_ORBITS, "kernels/orbits/sweep.cl", "first + patch < count",
          "first + patch < count - (range.p == 110503)"),
    Fault("orbits-drop-factors", OPENCL_ORBITS, "kernels/testing.cl", "const ulong point = point_at(",
          "\n#ifdef STACK_WORDS\nif (in_window(states[j], 8)) continue;\n#endif\nconst ulong point = point_at("),
]


def build() -> None:
    subprocess.run(["cmake", "--build", COPY / "build", "--target", "mfaktd"], check=True, stdout=subprocess.DEVNULL)


def run(job: str) -> tuple[bool, int, str]:
    """Whether the run wrote a result, its exit status, and its first complaint."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mfakto.ini").write_text("Stages=0\n")
        done = subprocess.run([str(COPY / "build" / "mfaktd"), *job.split()], cwd=folder, capture_output=True, text=True,
                              env=os.environ | {"XDG_CACHE_HOME": folder, "OCL_ICD_VENDORS": "pocl.icd"}, check=False)
        wrote = "no factor for" in done.stdout or any(Path(folder).glob("results*"))
        return wrote, done.returncode, done.stderr.partition("\n")[0]


def is_refused(fault: Fault) -> bool:
    path = COPY / fault.file
    sound = path.read_text()
    if fault.sound not in sound:
        sys.exit(f"{fault.name}: {fault.file} lacks the text to patch")
    path.write_text(sound.replace(fault.sound, fault.broken, 1))
    try:
        build()
        wrote, status, complaint = run(fault.job)
    finally:
        path.write_text(sound)
    refused = not wrote and status != 0
    print(f"{fault.name:<25} {'refused' if refused else 'GOT THROUGH'}, exit {status}\n    {complaint}", flush=True)
    return refused


def main() -> None:
    names = sys.argv[1:]
    if unknown := set(names) - {fault.name for fault in FAULTS}:
        sys.exit(f"unknown: {' '.join(unknown)}; the faults are: {' '.join(fault.name for fault in FAULTS)}")
    faults = [fault for fault in FAULTS if not names or fault.name in names]

    shutil.rmtree(COPY, ignore_errors=True)
    for folder in ("cmake", "config", "kernels", "src"):
        shutil.copytree(ROOT / folder, COPY / folder)
    shutil.copy(ROOT / "CMakeLists.txt", COPY)
    for file, rule, exception in SCALING:
        (COPY / file).write_text((COPY / file).read_text().replace(rule, exception))
    subprocess.run(["cmake", "-S", COPY, "-B", COPY / "build", "-G", "Ninja", "--log-level=WARNING", "-DMFAKTD_TESTS=OFF"],
                   check=True, stdout=subprocess.DEVNULL)
    build()
    for job in sorted({fault.job for fault in faults}):
        if (outcome := run(job)) != (True, 0, ""):
            sys.exit(f"the sound program fails on {job}: {outcome}")
    refused = sum(map(is_refused, faults))
    print(f"{refused} of {len(faults)} faults were refused")
    sys.exit(0 if refused == len(faults) else 1)


if __name__ == "__main__":
    main()
