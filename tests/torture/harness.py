"""What the parts of the torture share: inputs, runs under the shim, and comparing outputs."""

import json
import os
import random
import re
import resource
import shutil
import subprocess
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
REKINDLE = os.environ.get("REKINDLE", str(BUILD / "rekindle"))
TOOLS = BUILD / "tests/torture"
CASES = Path("tests/fixtures/cases").resolve()
# "all" leaves no operation out, "sites" takes one for each call stack, and "short" samples those. "usual" is "all", but
# "sites" for the allocations of scenarios that mostly repeat another's.
DEPTH = os.environ.get("DEPTH", "usual")
SHORT = DEPTH == "short"
dice = random.Random(int(os.environ.get("SEED", "1")))

scratch = tempfile.TemporaryDirectory(prefix="rekindle-torture-")
WORK = Path(scratch.name).resolve()
OUT, SPILL, LOG = WORK / "place/out", WORK / "spill", WORK / "operations"
SPILL.mkdir()

Operation = namedtuple("Operation", "number call stack path")
failures, sites_done = [], set()


def expect(condition, *what):
    if not condition:
        failures.append(what)
        print("FAILED:", *(str(part).strip()[:1500] for part in what), flush=True)
    return condition


def report(title, outcomes):
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(Counter(outcomes).items()))
    expect(outcomes or DEPTH == "sites", title, "nothing was run")
    print(f"{title}: {len(outcomes)} runs: {counts}", flush=True)


def case(name):
    if not (WORK / name).exists():
        subprocess.run(["tar", "-C", WORK, "-xf", CASES / f"{name}.tar.zst"], check=True)
    return WORK / name / "root"


def forged(shape, count, codec="NONE"):
    root = WORK / f"{shape}-{count}-{codec}"
    if not root.exists():
        subprocess.run([TOOLS / "forge", root, shape, str(count), codec], check=True)
    return root


def start(arguments, environment=None, limits=None, umask=0o022):
    def restrict():
        for limit, value in (limits or {}).items():
            resource.setrlimit(limit, (value, value))

    return subprocess.Popen(
        [REKINDLE, *map(str, arguments), "-o", OUT, "--temp-dir", SPILL],
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        umask=umask,
        preexec_fn=restrict if limits else None,
    )


def finish(process):
    """Adds `message`, and `usage` of resources. A signal's status is as a shell shows it."""
    with process.stderr:
        process.message = process.stderr.read()
    _, status, process.usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    process.status = 128 - process.returncode if process.returncode < 0 else process.returncode
    return process


def run(arguments, environment=None, limits=None, umask=0o022):
    return finish(start(arguments, environment, limits, umask))


def shim(library, fault="none", at=0, leaks=False):
    preload = f"{TOOLS / library}.so" + " liblsan.so.0" * leaks
    return {"LD_PRELOAD": preload, "FAULT": str(fault), "FAULT_AT": str(at), "FAULT_LOG": str(LOG)}


def logged():
    lines = [line.split("\t") for line in LOG.read_text().splitlines()]
    return [Operation(int(number), *rest) for number, *rest in lines]


def choose(part, operations, few, repetitive=False):
    if DEPTH in ("sites", "short") or (DEPTH == "usual" and repetitive):
        sites = {(part, o.call, o.stack): o for o in dice.sample(operations, len(operations))}
        operations = sorted(o for site, o in sites.items() if DEPTH != "sites" or site not in sites_done)
        sites_done.update(sites)
    return sorted(dice.sample(operations, min(few, len(operations)))) if SHORT else operations


def content(folder=OUT):
    """Every file's bytes, less the time of the run."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    if "manifest.json" in files:
        files["manifest.json"] = {**json.loads(files["manifest.json"]), "created": None}
        files["load.sh"] = re.sub(rb"(?im)^.*created.*$", b"", files.get("load.sh", b""))
    return files


def reset(earlier=None):
    shutil.rmtree(OUT.parent, ignore_errors=True)
    OUT.parent.mkdir()
    if earlier:
        shutil.copytree(earlier, OUT)


def earlier_output():
    """The output of some other run, for a new one to replace."""
    earlier = WORK / "earlier"
    if not earlier.exists():
        reset()
        assert run(["rebuild", forged("rows", 10), "--method", "full"]).status == 0
        OUT.rename(earlier)
    return earlier


def leftovers():
    return [path.name for path in [*OUT.parent.iterdir(), *SPILL.iterdir()] if path != OUT]
