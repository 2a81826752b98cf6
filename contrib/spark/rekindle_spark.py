#!/usr/bin/env python3
"""Runs rekindle's rebuild, verify or stats on Spark. docs/spark.md is the manual.

rekindle itself runs beside the driver, and asks for one job at a time. This file only starts its tasks and carries
their records, which it does not look into.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import IO, NoReturn

from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext

PROTOCOL = ("rekindle-job", 1)
PARCEL_HEADER = ">II"  # the reduce task's number and the size, which is 0 at the end
ARCHIVE = "rekindle-package"
FAILURE_MARK = "rekindle task failed: "

Parcel = tuple[int, bytes]  # Spark cannot send an alias made by `type` to its executors


def find_program() -> str:
    """The launcher in this machine's copy of the tarball."""
    for launcher in Path(SparkFiles.get(ARCHIVE)).glob("*/bin/rekindle"):
        return str(launcher.absolute())
    raise FileNotFoundError("the package has no bin/rekindle; give the one that `make tarball` writes")


@dataclass(frozen=True)
class Job:
    """What executors are sent."""

    arguments: list[str]

    @contextlib.contextmanager
    def task(self, side: str, number: int) -> Iterator[subprocess.Popen[bytes]]:
        """Runs one attempt, and raises if it fails, so that Spark makes another."""
        context = TaskContext.get()
        command = [find_program(), "task", f"--{side}={number}", f"--threads={context.cpus()}"]
        command += ["--temp-dir", SparkFiles.getRootDirectory(), *self.arguments]
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
            try:
                with contextlib.suppress(BrokenPipeError):  # its status says why it stopped reading
                    yield process
                process.communicate()
            finally:
                process.kill()
                process.wait()
            if process.returncode:
                log.seek(0)
                said = " ".join(log.read().decode(errors="replace").split())
                raise RuntimeError(f"{FAILURE_MARK}{side} {number} ended with status {process.returncode}: {said}")

    def map(self, number: int) -> Iterator[Parcel]:
        with self.task("map", number) as process:
            assert process.stdout
            yield from read_parcels(process.stdout)

    def reduce(self, number: int, parcels: Iterable[Parcel]) -> list[None]:
        with self.task("reduce", number) as process:
            assert process.stdin
            for receiver, content in parcels:
                process.stdin.write(struct.pack(PARCEL_HEADER, receiver, len(content)))
                process.stdin.write(content)
            process.stdin.write(struct.pack(PARCEL_HEADER, 0, 0))
        return []


def read_parcels(stream: IO[bytes]) -> Iterator[Parcel]:
    header_size = struct.calcsize(PARCEL_HEADER)
    while len(header := stream.read(header_size)) == header_size:
        receiver, size = struct.unpack(PARCEL_HEADER, header)
        if size:
            yield receiver, stream.read(size)


def run_job(spark: SparkContext, job: Job, maps: int, reduces: int) -> None:
    # With as many slices as numbers, each task gets its own.
    parcels = spark.parallelize(range(maps), max(maps, 1)).flatMap(job.map)
    if reduces:
        parcels = parcels.partitionBy(reduces, int).mapPartitionsWithIndex(job.reduce)
    parcels.count()


def explain(failure: Exception) -> str:
    """A task's own words if there are any, or else the first lines of Spark's."""
    lines = str(failure).splitlines()
    own = [line.split(FAILURE_MARK)[1] for line in lines if line.startswith(f"RuntimeError: {FAILURE_MARK}")]
    return own[0] if own else " ".join(lines[:2])


def serve(spark: SparkContext, channel: IO[str], task_options: list[str]) -> None:
    """Answers requests until rekindle ends."""
    while line := channel.readline():
        request = json.loads(line)
        error = None
        try:
            if (request["format"], request["version"]) != PROTOCOL:
                raise ValueError("rekindle_spark.py and the package are of different releases")
            spark.setJobDescription(request["title"])
            run_job(spark, Job(task_options + request["arguments"]), request["maps"], request["reduces"])
        except Exception as failure:  # rekindle reports it, and clears up
            error = explain(failure)
        channel.write(json.dumps({"error": error}) + "\n")
        channel.flush()


def coordinate(spark: SparkContext, options: argparse.Namespace, work: str) -> int:
    ours, theirs = socket.socketpair()
    command = [find_program(), options.command, f"--scheduler={theirs.fileno()}", "--work", work, *options.arguments]
    process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
    theirs.close()
    try:
        with ours, ours.makefile("rw", encoding="utf-8") as channel:
            serve(spark, channel, ["--memory", options.task_memory])
    except ConnectionError:
        pass  # its status says why
    except BaseException:
        process.terminate()
        raise
    finally:
        status = process.wait()
    return status if status >= 0 else 128 - status


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(os.EX_USAGE, f"{self.format_usage()}{self.prog}: {message}\n")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(description="Runs rekindle on Spark.", allow_abbrev=False)
    parser.add_argument("--package", required=True, metavar="TARBALL", help="rekindle's portable tarball")
    parser.add_argument(
        "--work", required=True, metavar="DIR", help="a folder that every node mounts, on OUT's file system"
    )
    parser.add_argument("--task-memory", default="1G", metavar="SIZE", help="each task's --memory (default: 1G)")
    parser.add_argument("command", choices=["rebuild", "verify", "stats"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="as on one machine")
    options = parser.parse_args()
    if "://" not in options.package:
        if not os.path.isfile(options.package):
            parser.error(f"--package: {options.package} is not a file")
        options.package = Path(options.package).absolute().as_uri()
    if not os.path.isdir(options.work):
        parser.error(f"--work: {options.work} is not a folder")
    return options


def interrupt(number: int, _frame: FrameType | None) -> NoReturn:
    sys.exit(128 + number)


def main() -> int:
    options = parse_arguments()
    # Parcels are compressed already.
    settings = SparkConf().setAppName(f"rekindle {options.command}").set("spark.shuffle.compress", "false")
    with contextlib.ExitStack() as stack:
        # Spark stops before the folder goes, so that no task writes there afterwards.
        work = tempfile.mkdtemp(prefix="rekindle-work-", dir=options.work)
        stack.callback(shutil.rmtree, work, ignore_errors=True)
        os.chmod(work, os.stat(options.work).st_mode & 0o2770)  # tasks may run as another user of the group
        spark = stack.enter_context(SparkContext(conf=settings))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)
        spark.addArchive(f"{options.package}#{ARCHIVE}")
        return coordinate(spark, options, work)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as failure:  # Python's own status would be 1, which means that verify found a difference
        print(f"rekindle_spark.py: {explain(failure)}", file=sys.stderr)
        sys.exit(os.EX_IOERR)
