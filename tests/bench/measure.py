"""Running and timing commands."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
RUNS = int(os.environ.get("RUNS", "7"))
FULL = ["--method", "full"]
REPLAY = ["--method", "replay", "--overlap", "1ms", "--no-stats"]
RECONCILE = ["--method", "reconcile"]


@dataclass
class Cost:
    seconds: float
    cpu: float = 0
    peak: int = 0

    def __add__(self, other):
        return Cost(self.seconds + other.seconds, self.cpu + other.cpu)


def time_once(command, status):
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(ending)
    require(process.returncode == status, f"exit status {process.returncode} from {command}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def require(holds, fault):
    if not holds:
        sys.exit(f"bench: {fault}")


def row(*fields):
    print("| " + " | ".join(str(field) for field in fields) + " |", flush=True)


def heading(*fields):
    print()
    row(*fields)
    print("|" + "-|" * len(fields))


def duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


@dataclass
class Bench:
    build: Path
    work: Path
    rows: int

    @property
    def out(self):
        return self.work / "out"

    @property
    def binary(self):
        return self.build / "rekindle"

    def time(self, *command, status=0, runs=RUNS):
        """The median run. Each starts without an output folder, and with its inputs cached if they fit."""
        costs = []
        os.sync()
        for _ in range(runs):
            shutil.rmtree(self.out, ignore_errors=True)
            costs.append(time_once(command, status))
        return Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.peak for cost in costs),
        )

    def rekindle(self, *arguments, **options):
        return self.time(self.binary, *arguments, **options)

    def rebuild(self, root, *arguments, **options):
        return self.rekindle("rebuild", root, "-o", self.out, *arguments, **options)

    def outcome(self):
        return json.loads((self.out / "manifest.json").read_text())["indexes"][0]

    def require_repair(self, root, *arguments):
        self.show(self.binary, "verify", root, "--with", self.out, "--quiet", *arguments)

    def cell_bytes(self, folder):
        """The size of the HFiles' cells before any encoding, from their metadata."""
        command = [self.binary, "hfile", "dump", "--metadata", "--raw", "--json", folder]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        files = [json.loads(line).get("metadata") for line in lines]
        return sum(f["cells"] * (8 + f["hfile.AVG_KEY_LEN"] + f["hfile.AVG_VALUE_LEN"]) for f in files if f)

    def generate(self, *settings):
        root = self.work / "root"
        shutil.rmtree(root, ignore_errors=True)
        self.show(self.build / "generate", root, f"rows={self.rows}", f"changes={self.rows // 4}", *settings)
        return root

    @staticmethod
    def show(*command):
        require(subprocess.run(command, check=False).returncode == 0, f"{command} failed")
