"""Signals, rivals and permissions."""

import os
import signal
import stat
from pathlib import Path

from faults import scenarios
from harness import OUT, SHORT, SPILL, content, dice, expect, finish, leftovers, report, reset, run, shim, start

LOCKED = 75
SIGNALS = signal.SIGKILL, signal.SIGTERM, signal.SIGINT


def moments(scenario, count):
    """An operation, a signal and a pause each. Half are anywhere, and half where the output is touched."""
    operations = scenario.operations("calls")
    writing = [operation for operation in operations if operation.path.startswith(str(OUT.parent))]
    locking = next(operation for operation in operations if operation.call == "flock")
    return [(locking, signal.SIGTERM, 200000)] + [
        (dice.choice(writing if i % 2 else operations), dice.choice(SIGNALS), dice.choice([0, 300, 20000]))
        for i in range(count)
    ]


def kills():
    for scenario in scenarios()[:4]:
        scenario.arguments[-1] = "2"
        outcomes = []
        for operation, sent, pause in moments(scenario, 6 if SHORT else 50):
            what = scenario.name, sent.name, operation
            done = scenario.run({**shim("calls", sent.value, operation.number), "FAULT_PAUSE": str(pause)})
            expect(done.status in (0, 128 + sent), *what, f"exit status {done.status}", done.message)
            expect(sent == signal.SIGKILL or not leftovers(), *what, "left", leftovers())
            scenario.judge_output(done, *what)
            again = run(scenario.arguments)
            expect(again.status == 0 and content() == scenario.wanted, *what, "the next run failed", again.message)
            # A temporary file has a name for an instant, before anything is written to it.
            for path in SPILL.iterdir():
                expect(not path.stat().st_size, *what, "left data in", path)
                path.unlink()
            expect(not leftovers(), *what, "the next run left", leftovers())
            outcomes.append(sent.name if done.status else "finished first")
        report(f"kills, {scenario.name}", outcomes)


def paused(scenario, operation, umask):
    reset(scenario.earlier)
    process = start(scenario.arguments, shim("calls", signal.SIGSTOP.value, operation.number), umask=umask)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


def resumed(process):
    os.kill(process.pid, signal.SIGCONT)
    return finish(process)


def rivals():
    """Pauses a run as it writes, to start a second one and to look at what it has open."""
    for scenario in scenarios()[:4]:
        outcomes = []
        writes = [o for o in scenario.operations("calls") if o.call in ("pwrite", "renameat2")]
        for operation in [writes[0], writes[-1], *dice.sample(writes, 0 if SHORT else 5)]:
            what = scenario.name, operation
            first = paused(scenario, operation, umask=0o027)
            second = run(scenario.arguments)
            opened = [link for link in Path(f"/proc/{first.pid}/fd").iterdir() if str(SPILL) in os.readlink(link)]
            expect(all(stat.S_IMODE(link.stat().st_mode) == 0o600 for link in opened), *what, "shares a temporary file")
            expect(opened or str(SPILL) not in operation.path, *what, "has no temporary file to look at")
            expect(second.status == LOCKED, *what, f"the second run's status is {second.status}", second.message)
            expect(resumed(first).status == 0 and content() == scenario.wanted, *what, "the first run was disturbed")
            loose = [path for path in [OUT, *OUT.rglob("*")] if path.stat().st_mode & 0o027]
            expect(not loose, *what, "ignores the umask", loose)
            outcomes.append(f"exit {second.status}")
        if scenario.earlier:
            first = paused(scenario, writes[0], umask=0o022)
            (OUT / "notes.txt").write_text("not rekindle's")
            theirs = content()
            expect(resumed(first).status == 64 and content() == theirs, scenario.name, "replaced a stranger's file")
        report(f"rivals, {scenario.name}", outcomes)
