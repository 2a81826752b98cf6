"""Fails each operation of a run in turn."""

import os
import re
import resource
from pathlib import Path

from harness import (
    CASES,
    OUT,
    SHORT,
    SPILL,
    case,
    choose,
    content,
    earlier_output,
    expect,
    forged,
    leftovers,
    logged,
    report,
    reset,
    run,
    shim,
)

IO_ERROR = 74
WRITES = ("pwrite", "mkdir", "mkostemp", "close")


def scenarios():
    """Between them they use every library that allocates."""
    every = {
        "replay": ["rebuild", case("first"), "--method", "replay", "--overlap", "1ms"],
        "stats": ["stats", case("stats"), "--table", "ST.READINGS", "--width", "700"],
        "archive": ["archive", case("first")],
        "spilling": ["rebuild", forged("rows", 60000), "--method", "full", "--memory", "16M"],
        "expressions": ["rebuild", case("expressions"), "--method", "reconcile"],
        "tar": ["rebuild", CASES / "first.tar.zst"],
    }
    for codec in "GZ", "SNAPPY", "LZ4", "LZO", "BZIP2", "ZSTD", "BROTLI":
        every[codec] = ["rebuild", forged("regions", 2, codec), "--method", "full"]
    names = os.environ.get("SCENARIOS", "replay stats archive spilling" if SHORT else " ".join(every)).split()
    return [Scenario(name, [*every[name], "--threads", "1"]) for name in names]


class Scenario:
    def __init__(self, name, arguments):
        self.name, self.arguments = name, arguments
        self.earlier = None if name == "archive" else earlier_output()
        self.before = content(self.earlier) if self.earlier else {}
        reset()
        done = run(arguments)
        assert done.status == 0, done.message
        self.wanted = content()

    def run(self, environment, limits=None):
        reset(self.earlier)
        return run(self.arguments, environment, limits)

    def operations(self, library):
        assert self.run(shim(library)).status == 0
        return logged()

    def judge_output(self, done, *what):
        found = content()
        if done.status == 0:
            expect(found == self.wanted, *what, "succeeded with another output")
        elif self.earlier:
            expect(found in (self.before, self.wanted), *what, "left a mixed output")
        else:
            # An archive grows file by file, and hides those that are not whole.
            shown = [name for name in found if not name.startswith(".")]
            expect(all(found[name] == self.wanted.get(name) for name in shown), *what, "left a wrong segment")
            again = run(self.arguments)
            expect(
                again.status == 0 and content() == self.wanted, *what, "was not mended by the next run", again.message
            )

    def judge(self, done, named, *what):
        what = self.name, *what
        if expect(done.status in (0, IO_ERROR), *what, f"exit status {done.status}", done.message) and done.status:
            expect(re.search(named, done.message), *what, f"the message lacks {named}:", done.message)
        self.judge_output(done, *what)
        return "unharmed" if done.status == 0 else f"exit {done.status}"


def named(operation):
    """A message may name the folder above a file, or the output for a part of it."""
    if operation.path.startswith(str(OUT.parent)):
        return re.escape(str(OUT.parent))
    if operation.path.startswith(str(SPILL)):
        return re.escape(str(SPILL)) + "|temporary file"
    return re.escape(Path(operation.path).name)


def allocations():
    for scenario in scenarios():
        outcomes = []
        repetitive = scenario.name not in ("replay", "stats", "archive")
        for operation in choose("allocations", scenario.operations("allocations"), 25, repetitive):
            done = scenario.run(shim("allocations", "fail", operation.number))
            outcomes.append(scenario.judge(done, "out of memory while", operation))
        report(f"allocations, {scenario.name}", outcomes)


def calls():
    for scenario in scenarios():
        outcomes = []
        for operation in choose("calls", scenario.operations("calls"), 25):
            done = scenario.run(shim("calls", "fail", operation.number, leaks=True))
            if not logged():
                continue
            # Threads may number their calls differently from run to run.
            operation = logged()[0]
            outcomes.append(scenario.judge(done, named(operation), operation))
            if operation.call in ("pwrite", "fsync", "renameat2", "close"):
                expect(done.status, scenario.name, operation, "went unnoticed")
            if operation.call not in ("remove", "unlink", "open", "flock", "fstat", "lstat"):
                expect(not leftovers(), scenario.name, operation, "left", leftovers())
            for path in SPILL.iterdir():
                path.unlink()
        report(f"calls, {scenario.name}", outcomes)


def full_disk():
    for scenario in scenarios():
        outcomes = []
        for operation in choose("full", [o for o in scenario.operations("calls") if o.call in WRITES], 3):
            done = scenario.run(shim("calls", "full", operation.number, leaks=True))
            outcomes.append(scenario.judge(done, "No space left", operation))
            expect(not leftovers(), scenario.name, operation, "left", leftovers())
        # The kernel's own refusal, after a short write.
        done = scenario.run({}, {resource.RLIMIT_FSIZE: 1000})
        outcomes.append(scenario.judge(done, "File too large", "a limit on files' size"))
        report(f"full disk, {scenario.name}", outcomes)


def changing_inputs():
    for scenario in scenarios():
        root, outcomes = scenario.arguments[1], []
        if not root.is_dir():
            continue
        reads = [
            o for o in scenario.operations("calls") if o.call in ("open", "pread") and root in Path(o.path).parents
        ]
        for operation in choose("changing", [o for o in reads if Path(o.path).is_file()], 4):
            path = Path(operation.path)
            original = path.read_bytes()
            # A file that shrinks before it is opened is a damaged one.
            for fault in ["vanish"] + ["shrink"] * (operation.call == "pread"):
                done = scenario.run(shim("calls", fault, operation.number, leaks=True))
                found = content()
                if (
                    fault == "vanish"
                    and found != scenario.wanted
                    and (not done.status or scenario.earlier and found != scenario.before)
                ):
                    # Indexes that do not need the file are still written. tests/unit/damage.c judges the outputs of
                    # runs that never had it.
                    again = scenario.run({})
                    expect((again.status, content()) == (done.status, found), scenario.name, fault, operation)
                    path.write_bytes(original)
                    outcomes.append("as if never there")
                    continue
                path.write_bytes(original)
                if done.status in (1, 3, 65) and fault == "vanish":
                    scenario.judge_output(done, scenario.name, fault, operation)
                    outcomes.append(f"exit {done.status}")
                else:
                    outcomes.append(scenario.judge(done, named(operation), fault, operation))
        report(f"changing inputs, {scenario.name}", outcomes)
