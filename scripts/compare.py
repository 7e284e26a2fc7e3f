#!/usr/bin/env python3
"""Benchmarks mfaktd beside mfaktc or mfakto in one run, and rewrites the table and the chart of docs/performance.md."""

import argparse
import html
import json
import math
import os
import pty
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# These take seconds or less, so a peer is timed on a queue of them.
SHORT_QUEUES = {"short-classes", "short-jobs"}
# Work above a billion, as an exponent and a lower bit level. mfaktd is timed on these by the clock.
MINUTE_QUEUES = {
    "1500M-queue": (1500000001, 73),
    "1500M-queue-72": (1500000001, 71),
    "1500M-queue-71": (1500000001, 70),
    "3500M-queue-71": (3500000011, 70),
}
QUEUES = SHORT_QUEUES | MINUTE_QUEUES.keys()
LEAST_QUEUE_SECONDS = 60.0
QUEUE_LENGTH = 800  # over three minutes of the shortest on an H200
NO_DOUBLES = "-no-doubles"
CURVE = ["100M", "wavefront", "300M", "500M", "900M", "1500M", "4000M"]
LEAST_PEER_SECONDS = 3.0
SHORT_JOB_SECONDS = 60  # below this, a peer's build for short classes is tried too
# A peer takes the first of two settings, so these go before its own.
PEER_SETTINGS = "ProgressFormat=CLASS %c %p\nPrintMode=0\nCheckpoints=0\nStages=0\nStopAfterFactor=0\n"
TABLE = re.compile(r"(<!-- table -->\n).*?(<!-- end of table -->)", re.DOTALL)
COLOURS = ["#1f6feb", "#3fb950", "#8b949e", "#d29922"]


@dataclass(frozen=True)
class Job:
    exponent: int
    lo: int
    hi: int

    def ghz_days(self) -> float:
        """PrimeNet's credit for one bit level above 64."""
        return 1680 / self.exponent * 0.016968 * 2.0 ** (self.hi - 48)

    @cache
    def and_next(self, count: int) -> list["Job"]:
        jobs = [self]
        exponent = self.exponent
        while len(jobs) <= count:
            exponent += 2
            if pow(2, exponent - 1, exponent) == 1 and all(exponent % each for each in range(3, math.isqrt(exponent) + 1, 2)):
                jobs.append(Job(exponent, self.lo, self.hi))
        return jobs


@dataclass(frozen=True)
class Peer:
    name: str
    program: Path
    short_program: Path

    @staticmethod
    def parse(text: str) -> "Peer":
        name, _, paths = text.partition("=")
        programs = [Path(path).resolve() for path in paths.split(",")]
        if not paths or len(programs) > 2 or not all(program.is_file() for program in programs):
            raise argparse.ArgumentTypeError(f"{text} is not NAME=PROGRAM or NAME=PROGRAM,PROGRAM")
        return Peer(name, programs[0], programs[-1])


@dataclass
class Row:
    name: str
    job: Job
    rates: list[float]  # mfaktd's, then each peer's


@contextmanager
def work_folder(peer: Path | None) -> Iterator[Path]:
    """An empty folder, or one with the peer's own settings and kernels."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in peer.parent.iterdir() if peer else []:
            if file.suffix == ".ini":
                (folder / file.name).write_bytes(PEER_SETTINGS.encode() + file.read_bytes())
            elif file.suffix in (".cl", ".h"):
                (folder / file.name).symlink_to(file)
        yield folder


def write_queue(folder: Path, first: Job) -> list[Job]:
    jobs = first.and_next(QUEUE_LENGTH)
    (folder / "worktodo.txt").write_text("".join(f"Factor=N/A,{job.exponent},{job.lo},{job.hi}\n" for job in jobs))
    return jobs


def count_results(folder: Path) -> int:
    results = folder / "results.json.txt"
    return results.read_bytes().count(b"\n") if results.exists() else 0


def rate_of(jobs: list[Job], seconds: float) -> float:
    """In GHz-days a day."""
    return sum(job.ghz_days() for job in jobs) / seconds * 86400


def own_queue_rate(mfaktd: Path, first: Job, doubles: bool) -> float:
    """From the start to the exit, with the compiles. The results' own times would not do: the audit holds each back."""
    with work_folder(None) as folder:
        (folder / "mfaktd.ini").write_text(f"UseDoubles={int(doubles)}\nStopAfterFactor=0\n")
        jobs = write_queue(folder, first)
        start = time.monotonic()
        with subprocess.Popen([mfaktd], cwd=folder, stdout=subprocess.DEVNULL) as program:
            time.sleep(LEAST_QUEUE_SECONDS)
            subprocess.run([mfaktd, "--stop-after-job"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds = time.monotonic() - start
        if program.returncode != 0:
            sys.exit(f"{mfaktd} failed on its queue")
        return rate_of(jobs[: count_results(folder)], seconds)


def peer_queue_rate(program: Path, first: Job) -> float:
    """From its first result on, which leaves out its start."""
    ends: list[tuple[float, int]] = []
    with work_folder(program) as folder:
        jobs = write_queue(folder, first)
        with subprocess.Popen([program], cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as peer:
            try:
                while not ends or ends[-1][0] - ends[0][0] < LEAST_PEER_SECONDS:
                    if peer.poll() is not None:
                        sys.exit(f"{program} ended before it could be timed")
                    time.sleep(0.005)
                    count = count_results(folder)
                    if count > (ends[-1][1] if ends else 0):
                        ends.append((time.monotonic(), count))
            finally:
                peer.kill()
    (start, before), (end, done) = ends[0], ends[-1]
    return rate_of(jobs[before:done], end - start)


def class_rate(program: Path, job: Job) -> float:
    """The rate at which the peer's first classes end. The rate that it prints has them in whole milliseconds."""
    reader, terminal = pty.openpty()  # on a pipe, its lines would wait in a buffer
    command = [str(program), "-tf", str(job.exponent), str(job.lo), str(job.hi)]
    ends: list[tuple[float, int]] = []
    with work_folder(program) as folder:
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=terminal) as peer:
            os.close(terminal)
            try:
                with open(reader, errors="replace") as lines:
                    while len(ends) < 2 or ends[-1][0] - ends[0][0] < LEAST_PEER_SECONDS:
                        if found := re.search(r"CLASS +([0-9]+) +([0-9.]+)", next(lines)):
                            ends.append((time.monotonic(), int(found[1])))
                            classes = 96 if float(found[2]) > int(found[1]) / 2 else 960  # by the percentage
            except (OSError, StopIteration):
                sys.exit(f"{' '.join(command)} ended before it could be timed")
            finally:
                peer.kill()
    (start, first), (end, last) = ends[0], ends[-1]
    return job.ghz_days() * (last - first) / classes / (end - start) * 86400


def peer_rate(peer: Peer, workload: str, job: Job) -> float:
    if workload in QUEUES:
        return peer_queue_rate(peer.short_program, job)
    rate = class_rate(peer.program, job)
    is_short = job.ghz_days() / rate * 86400 < SHORT_JOB_SECONDS
    return max(rate, class_rate(peer.short_program, job)) if is_short else rate


def perftest(mfaktd: Path, repeats: int, names: list[str]) -> tuple[str, list[Row]]:
    """The devices, and mfaktd's steady rate on the named workloads, or on all."""
    command = [str(mfaktd), "--perftest", str(repeats), "--json", *(["--workloads", ",".join(names)] if names else [])]
    with work_folder(None) as folder:
        report = json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
    print(json.dumps(report), file=sys.stderr)
    rows = [
        Row(each["name"], Job(each["exponent"], each["bitlo"], each["bithi"]), [each["ghz_days_per_day"]])
        for each in report["workloads"]
    ]
    return ", ".join(device["name"] for device in report["devices"]), rows


def measure(mfaktd: Path, peers: list[Peer], repeats: int, names: list[str]) -> tuple[str, list[Row]]:
    queues = {
        name + suffix: Job(exponent, lo, lo + 1)
        for suffix in ("", NO_DOUBLES)
        for name, (exponent, lo) in MINUTE_QUEUES.items()
    }
    # A queue needs some workload to be run first, which tunes the device.
    steady = {"wavefront" + NO_DOUBLES * name.endswith(NO_DOUBLES) if name in queues else name for name in names}
    device, rows = perftest(mfaktd, repeats, sorted(steady))
    rows = [row for row in rows if row.name not in queues and (row.name in names or not names)]
    rows += [Row(name, job, []) for name, job in queues.items() if name in names or not names]
    rows.sort(key=lambda row: row.name.endswith(NO_DOUBLES))
    peer_rates: dict[Job, list[float]] = {}
    for row in rows:
        workload = row.name.removesuffix(NO_DOUBLES)
        if row.name in queues:
            row.rates = [own_queue_rate(mfaktd, row.job, workload == row.name)]
        if row.job not in peer_rates:
            peer_rates[row.job] = [peer_rate(peer, workload, row.job) for peer in peers]
        row.rates += peer_rates[row.job]
        print(row, file=sys.stderr)
    return device, rows


def table(device: str, names: list[str], rows: list[Row]) -> str:
    lines = [
        f"GHz-days/day on one {device}:\n",
        f"| Workload | Job | {' | '.join(names)} | × {names[1]} |",
        "|---|---|" + "--:|" * (len(names) + 1),
    ]
    for row in rows:
        rates = " | ".join(f"{rate:,.0f}" for rate in row.rates)
        job = f"M{row.job.exponent}, {row.job.lo}–{row.job.hi}"
        lines.append(f"| {row.name} | {job} | {rates} | {row.rates[0] / row.rates[1]:.2f} |")
    return "\n".join(lines) + "\n"


def chart(device: str, names: list[str], rows: list[Row]) -> str:
    """The rate on long jobs by rising exponent, and then on the queues. mfaktd's points are labelled with its lead."""
    left, width, top, height = 80, 620, 70, 300
    shown = CURVE + list(MINUTE_QUEUES)
    by_name = {row.name: row for row in rows}
    usual, integer = ([by_name[name + suffix] for name in shown] for suffix in ("", NO_DOUBLES))
    curves = [(names[0], usual, 0), (f"{names[0]} without doubles", integer, 0)]
    curves += [(names[program], usual, program) for program in range(1, len(names))]
    fastest = max(row.rates[program] for _, points, program in curves for row in points)
    tick = 10 ** math.floor(math.log10(fastest / 1.5))

    def x_of(row: Row) -> float:
        return left + width * shown.index(row.name.removesuffix(NO_DOUBLES)) / (len(shown) - 1)

    def y_of(rate: float) -> float:
        return top + height * (1 - rate / fastest)

    def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{html.escape(words)}</text>'

    def line(points: list[tuple[float, float]], colour: str, thickness: int) -> str:
        places = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        return f'<polyline points="{places}" fill="none" stroke="{colour}" stroke-width="{thickness}"/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{top + height + 60}"'
        ' font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(left, 20, f"GHz-days/day on one {device}", 'font-size="14" font-weight="bold"'),
        text(left + width / 2, top + height + 52, "Exponent in millions, and bit level: long jobs, then queues"),
    ]
    for rate in range(0, int(fastest) + 1, tick):
        parts.append(line([(left, y_of(rate)), (left + width, y_of(rate))], "#d0d7de", 1))
        parts.append(text(left - 24, y_of(rate) + 4, f"{rate:,}", 'text-anchor="end"'))
    for row in usual:
        parts.append(text(x_of(row), top + height + 18, f"{row.job.exponent / 1e6:,.0f}"))
        parts.append(text(x_of(row), top + height + 33, f"{row.job.lo}–{row.job.hi}"))
    for place, (name, points, program) in enumerate(curves):
        colour, key = COLOURS[place % len(COLOURS)], left + 185 * place
        parts += [line([(key, 37), (key + 18, 37)], colour, 3), text(key + 24, 41, name, "")]
        for group in (points[: len(CURVE)], points[len(CURVE) :]):
            parts.append(line([(x_of(row), y_of(row.rates[program])) for row in group], colour, 3))
        if program == 0:
            parts += [text(x_of(row), y_of(row.rates[0]) - 9, f"{row.rates[0] / row.rates[1]:.1f}×") for row in points]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mfaktd", type=Path)
    parser.add_argument(
        "peers",
        type=Peer.parse,
        nargs="+",
        metavar="NAME=PROGRAM[,PROGRAM]",
        help="a peer, with its ini beside it; the second program is a build for short classes",
    )
    parser.add_argument("--docs", type=Path, default=Path(__file__).parent.parent / "docs")
    parser.add_argument("--repeats", type=int, default=20, help="the N of --perftest")
    parser.add_argument("--workloads", nargs="+", default=[], help="print only these rows, and rewrite nothing")
    arguments = parser.parse_args()
    page = arguments.docs / "performance.md"
    old = page.read_text(encoding="utf-8")

    device, rows = measure(arguments.mfaktd.resolve(), arguments.peers, arguments.repeats, arguments.workloads)
    names = ["mfaktd", *(peer.name for peer in arguments.peers)]
    new = table(device, names, rows)
    print(new)
    if arguments.workloads:
        return
    page.write_text(TABLE.sub(lambda found: found[1] + new + found[2], old), encoding="utf-8")
    (arguments.docs / "performance.svg").write_text(chart(device, names, rows), encoding="utf-8")


if __name__ == "__main__":
    main()
