#!/usr/bin/env python3
"""Makes each fuzz target's first inputs from the fixtures: seeds.py REKINDLE FOLDER"""

import gzip
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path("tests/fixtures")
REKINDLE, SEEDS = Path(sys.argv[1]).resolve(), Path(sys.argv[2])


def add(target, content):
    (SEEDS / target).mkdir(parents=True, exist_ok=True)
    (SEEDS / target / hashlib.sha1(content).hexdigest()).write_bytes(content)


def records(rows):
    def field(value):
        return value if isinstance(value, bytes) else str(value).encode()

    return b"".join(b"\t@".join(map(field, row)) + b"\n@@" for row in rows)


def unpack(archive, work):
    subprocess.run(["tar", "-C", work, "-xf", FIXTURES / archive], check=True)


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != ".crc")


def binary_files(work):
    for target in "wal", "hfile":
        unpack(f"{target}.tar.zst", work)
        for path in files_under(work / target):
            content = path.read_bytes()
            if target == "hfile" and content[-4096:].startswith(b"TRABLK"):
                content = content[:-4].rstrip(b"\0") + content[-4:]
            if path.suffix not in (".cells", ".refuse") and (target == "wal" or len(content) < 12000):
                add(target, content[:12000])


def trees(work):
    unpack("layout/layout.tar.zst", work)
    root = work / "layout/root"
    for folder in [*root.glob("data/*/*"), *root.glob(".hbase-snapshot/*")]:
        paths = [root / "hbase.version", *files_under(folder), *files_under(root / "archive")]
        add(
            "layout",
            records((p.relative_to(root), p.read_bytes()[: 8 if p.stat().st_size > 4000 else None]) for p in paths),
        )


def expressions(work):
    unpack("expressions.tar.zst", work)
    for dialect, name in enumerate(["5.2.tsv", "4.14.tsv"]):
        columns, rows = [], []
        for number, line in enumerate((work / name).read_text().split("\n")):
            kind, *fields = line.split("\t")
            if kind == "table":
                columns, rows = [], []
            elif kind in ("column", "row"):
                (columns if kind == "column" else rows).append(fields)
            elif kind in ("key", "filter") and number % 2 == dialect:
                use = (3 if number % 50 == 0 else 0) if kind == "key" else 2 if number % 10 < 2 else 1
                parts = [(use, dialect, "SELECT * FROM T WHERE " * (use == 2) + fields[0])]
                for column, value in zip(columns, rows[number % len(rows)], strict=False):
                    if re.search(rf"\b{column[0]}\b", fields[0]):
                        absent = value in ("-", "~")
                        flags = "n" * int(column[4]) + "d" * int(column[5]) + column[6][0] + "-" * absent
                        parts.append((*column[:4], flags, column[7], b"" if absent else bytes.fromhex(value)))
                add("sql", records(parts))


def listed_rows(path):
    """Each row's first timestamp, and its newest puts."""
    rows = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        key, family, qualifier, timestamp, kind, value = line.split("\t")
        if kind == "Put":
            _, cells = rows.setdefault(bytes.fromhex(key), (timestamp, {}))
            cells.setdefault((family, bytes.fromhex(qualifier)), bytes.fromhex(value))
    return rows


def as_records(kind, rows):
    return [
        (kind, key, time, *(part for column, value in cells.items() for part in (*column, value)))
        for key, (time, cells) in rows
    ]


def catalogs(case):
    """A seed for each of some indexes: its rows, its ancestors', and a little data."""
    rows = listed_rows(case / "before/SYSTEM.CATALOG.cells")
    names = {key: (key.split(b"\0") + [b""] * 4)[:5] for key in rows}
    parents = {key: cells.get(("0", b"DATA_TABLE_NAME")) for key, (_, cells) in rows.items()}
    indexes = [key for key in rows if parents[key] and not any(names[key][3:])]
    for index in indexes[:: 1 + len(indexes) // 12]:
        tables = {names[index][2], parents[index]}
        for _ in range(3):
            links = [
                k for k in rows if names[k][2] in tables and rows[k][1].get(("0", b"LINK_TYPE")) in (b"\x82", b"\x83")
            ]
            tables |= {names[key][4].split(b".")[-1] for key in links}
        chosen = [key for key in rows if names[key][2] in tables or key == b"\0SYSTEM\0CATALOG"]
        parts = as_records("c", [(key, rows[key]) for key in chosen])
        for path in sorted(case.glob("before/*.cells")):
            if path.stem.split(".")[-1].encode() in tables:
                parts += as_records("d", list(listed_rows(path).items())[: 2 + len(chosen) % 2])
        if len(records(parts)) < 16000:
            add("catalog", records(parts))
    for path in [] if rows else case.glob("root/data/default/*/.tabledesc/.tableinfo*"):
        data = listed_rows(case / f"before/{path.parent.parent.name}.cells")
        add("catalog", records([("t", path.read_bytes()), *as_records("d", list(data.items())[:3])]))


def marked_checksums(content):
    """Replaces the CRC32C that ends each block with a mark."""
    content, crc, at = bytearray(content), 0xFFFFFFFF, 12
    while at < len(content):
        crc ^= content[at]
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        at += 1
        if content[at : at + 4] == (crc ^ 0xFFFFFFFF).to_bytes(4, "big"):
            content[at : at + 4], crc, at = b"CRC!", 0xFFFFFFFF, at + 4
    return bytes(content)


def own_files(work):
    def run(*arguments):
        subprocess.run([REKINDLE, *arguments, "--quiet"], cwd=work, check=True, stdout=subprocess.DEVNULL)

    run("rebuild", "first/root", "-o", "out")
    add("records", (work / "out/manifest.json").read_bytes())
    run("archive", "first/root", "-o", "archive")
    for path in work.glob("archive/.rekindle/*.record"):
        record = {**json.loads(gzip.decompress(path.read_bytes())), "stored_size": 4}
        for stretch in record["stretches"]:
            stretch["spans"] = sorted(stretch["spans"], key=lambda span: -len(span["markers"]))[:3]
        add("records", json.dumps(record, separators=(",", ":")).encode())
    for case, width in ("first", "1"), ("first", "2000"), ("local", "500"), ("layouts", "1"):
        run("stats", f"{case}/root", "-o", "posts", "--width", width)
        for path in work.glob("posts/**/*.guideposts"):
            if path.stat().st_size < 12000:
                add("guideposts", marked_checksums(path.read_bytes()))


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    binary_files(work)
    trees(work)
    expressions(work)
    for path in files_under(FIXTURES / "saved-query"):
        add("query", path.read_bytes())
    for case in "first", "types", "layouts", "immutable", "views", "local", "expressions", "oldest", "column-groups":
        unpack(f"cases/{case}.tar.zst", work)
        catalogs(work / case)
    own_files(work)
