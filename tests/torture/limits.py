"""Extreme inputs, under caps on memory, processor time and descriptors; and determinism."""

import os
import resource
import shutil

from harness import SHORT, content, expect, forged, report, reset, run

MIB = 1 << 20
METHODS = "replay", "reconcile", "full"
REFUSED, DAMAGED = 3, 65


def measured(done):
    return f"{done.usage.ru_utime + done.usage.ru_stime:.1f} CPU s, {done.usage.ru_maxrss >> 10} MiB"


def chosen(shapes):
    return [shape for shape in shapes if shape[0] in os.environ.get("SHAPES", shape[0]).split()]


def below_limits():
    """A cap on processor time ends a run that has gone quadratic."""
    shapes = [("versions", 10**6), ("undone", 10**6), ("columns", 10**6), ("shared", 4 * 10**6)]
    for shape, count in chosen([*shapes, ("files", 100000), ("regions", 10000)]):
        count //= 20 if SHORT else 1
        root = forged(shape, count)
        for method in METHODS:
            reset()
            limits = {resource.RLIMIT_CPU: 5 if SHORT else 40, resource.RLIMIT_NOFILE: 1024}
            done = run(["rebuild", root, "--method", method, "--memory", "256M", "--threads", "2"], limits=limits)
            what = f"{count} {shape}, {method}"
            print(f"{what}: {measured(done)}", flush=True)
            if (shape, method) == ("columns", "replay"):
                expect(done.status == REFUSED and "replay's limit" in done.message, what, done.message)
                continue
            if not expect(done.status == 0, what, f"exit status {done.status}", done.message):
                continue
            expect(done.usage.ru_maxrss << 10 <= 256 * MIB, what, "is over its memory")
            # Each row has one cell in the index, and a replay deletes each value that the one row has had.
            cells = sum(file["cells"] for file in content()["manifest.json"]["files"] if "S.I" in file["path"])
            past = {"versions": count, "undone": count - 1}.get(shape, 1) if method == "replay" else 1
            expect(cells == (count if shape in ("shared", "files", "regions") else past), what, f"wrote {cells} cells")
        shutil.rmtree(root)


def past_limits():
    shapes = [("spread-row", 1536), ("huge-row", 4096), ("huge-cell", 257), ("many-cells", 16), ("versions", 6 * 10**6)]
    for shape, count in chosen(shapes[:1] if SHORT else shapes):
        root = forged(shape, count)
        reset()
        limits = {resource.RLIMIT_CPU: 20, resource.RLIMIT_AS: 3072 * MIB}
        done = run(["rebuild", root, "--method", "full", "--memory", "256M", "--threads", "2"], limits=limits)
        print(f"{shape} of {count}: exit {done.status}, {measured(done)}", flush=True)
        expect(done.status in (REFUSED, DAMAGED) and "limit" in done.message, shape, done.message)
        shutil.rmtree(root)


def determinism():
    root = forged("rows", 60000 if SHORT else 3 * 10**6)
    for method in METHODS:
        outputs = []
        for threads, memory in (1, "4G"), (2, "16M"), (7, "64M"), (3, "1G"):
            reset()
            done = run(["rebuild", root, "--method", method, "--threads", threads, "--memory", memory])
            outputs.append(content())
            expect(done.status == 0 and outputs[-1] == outputs[0], method, threads, memory, "differs", done.message)
        files = len(outputs[0]["manifest.json"]["files"])
        expect(SHORT or files > 1, method, "did not cut the region")
        report(f"determinism, {method}, {files} HFiles", ["same" if o == outputs[0] else "different" for o in outputs])
