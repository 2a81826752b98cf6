"""Prints tables, rows and expressions for the lab's ExpressionOracle: those of picked.txt, then random ones.

usage: questions.py SEED EXPRESSIONS_PER_TABLE
"""

import sys
from pathlib import Path
from random import Random

from grammar import MAINTAINED, TAME, WILD, Grammar
from values import KINDS, SCALARS, Column, literal

ROWS = 16
OPTIONS = ["STORE_NULLS=true", "IMMUTABLE_ROWS=true, IMMUTABLE_STORAGE_SCHEME=SINGLE_CELL_ARRAY_WITH_OFFSETS"]


def named(type_name: str) -> str:
    """DECIMAL(9,2) is held by the column C_DECIMAL_9_2."""
    return "C_" + type_name.translate(str.maketrans("(, ", "___", ")"))


def columns_of(random: Random) -> list[Column]:
    keys = [Column("ID", "INTEGER", True, False)]
    for kind, names in KINDS.items():
        if kind != "binary":
            keys.append(Column(f"K_{kind.upper()}", random.choice(names), True, False, random.random() < 0.6))
    keys.append(Column("K_TAIL", "VARCHAR", True, True, random.random() < 0.6))
    others = [Column(named(name), name) for name in [*SCALARS, "VARCHAR ARRAY", "INTEGER ARRAY", "CHAR(6) ARRAY"]]
    defaults = [Column("D_TEXT", "CHAR(6)", default="'d'"), Column("D_WHOLE", "SMALLINT", default="-7")]
    return [*keys, *others, *defaults, Column("B.RARE", "VARCHAR")]


def print_table(random: Random, name: str, columns: list[Column], options: str) -> None:
    order = ", ".join(column.name + " DESC" * column.descending for column in columns if column.in_key)
    definitions = ", ".join(column.definition() for column in columns)
    print(f"table\tCREATE TABLE {name} ({definitions} CONSTRAINT PK PRIMARY KEY ({order})) {options}")
    for _ in range(ROWS):
        given = [column for column in columns if column.in_key or random.random() < 0.85]
        values = ["NULL" if c.nullable and random.random() < 0.1 else literal(random, c.type) for c in given]
        print(f"row\tUPSERT INTO {name} ({', '.join(c.name for c in given)}) VALUES ({', '.join(values)})")


def main(seed: int, count: int) -> None:
    random = Random(seed)
    for number, options in enumerate(OPTIONS):
        columns = columns_of(random)
        print_table(random, f"T{number}", columns, options)
        for line in Path(__file__).with_name("picked.txt").read_text().splitlines():
            print(f"key\t{line}\nfilter\t{line}")
        grammar = Grammar(random, columns, TAME, MAINTAINED, WILD, WILD)
        for _ in range(count):
            kind = random.choice([*KINDS, "text", "boolean", "boolean", "decimal"])
            verb = "filter" if kind == "boolean" and random.random() < 0.5 else "key"
            print(f"{verb}\t{grammar.expression(kind, random.randint(1, 3))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
