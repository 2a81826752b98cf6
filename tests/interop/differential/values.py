"""Random columns, and random values for them as SQL literals."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

WHOLE_BITS = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63}
WHOLE_BITS |= {"UNSIGNED_TINYINT": 7, "UNSIGNED_SMALLINT": 15, "UNSIGNED_INT": 31, "UNSIGNED_LONG": 63}
KINDS = {
    "whole": list(WHOLE_BITS),
    "real": ["FLOAT", "DOUBLE", "UNSIGNED_FLOAT", "UNSIGNED_DOUBLE"],
    "decimal": ["DECIMAL", "DECIMAL(9,2)", "DECIMAL(20,6)"],
    "date": ["DATE", "TIME", "UNSIGNED_DATE", "UNSIGNED_TIME"],
    "timestamp": ["TIMESTAMP", "UNSIGNED_TIMESTAMP"],
    "boolean": ["BOOLEAN"],
    "text": ["VARCHAR", "VARCHAR(40)", "CHAR(1)", "CHAR(6)"],
    "binary": ["BINARY(4)", "VARBINARY"],
}
SCALARS = [name for names in KINDS.values() for name in names]
# Those that a literal can fill.
ARRAYS = [
    f"{name} ARRAY" for name in ("INTEGER", "BIGINT", "DOUBLE", "DECIMAL", "BOOLEAN", "DATE", "TIME", "TIMESTAMP")
]
ARRAYS += ["VARCHAR ARRAY", "CHAR(6) ARRAY"]
WORDS = ["a", "A", "ab", "north", "North", " x y ", "~", "10", "-2.50", "a_b%", "2024-02-29", "00ff", "b.c@d.org"]
FOREIGN_WORDS = ["é", "Straße", "日本", "İı", "ΟΔΟΣ Σ", "a😀b", "ǆ ﬁ", "two\\nlines"]
REALS = ["0", "0.1", "1", "1.5", "2.5", "100", "0.0000001", "123456.789", "200000000000000000000000"]
EPOCH = datetime(1970, 1, 1)


@dataclass
class Column:
    name: str  # with its family, if it has one
    type: str
    in_key: bool = False
    nullable: bool = True
    descending: bool = False
    default: str = ""

    def __post_init__(self) -> None:
        if self.descending and self.type.startswith("DECIMAL("):
            self.type = "DECIMAL"  # Phoenix does not invert some literals for a column with a scale

    @property
    def kind(self) -> str:
        return next((kind for kind, names in KINDS.items() if self.type in names), "array")

    def definition(self) -> str:
        default = f" DEFAULT {self.default}" if self.default else ""
        return f"{self.name} {self.type}{'' if self.nullable else ' NOT NULL'}{default}"


def time_text(millis: int, nanos: int = 0) -> str:
    text = (EPOCH + timedelta(milliseconds=millis)).isoformat(" ", "milliseconds")
    return text + (f"{nanos:06}" if nanos else "")


def random_time(random: Random, unsigned: bool) -> int:
    millis = random.randrange(0 if unsigned else -(2 * 10**12), 4 * 10**12)
    return millis - millis % random.choice([1, 1, 1000, 1800_000, 43200_000])


def random_text(random: Random, type_name: str) -> str:
    if type_name.startswith("CHAR"):
        return random.choice(WORDS)[: int(type_name[5:-1])].rstrip() or "z"
    return "".join(random.choices(WORDS + FOREIGN_WORDS, k=random.choice([1, 1, 2, 3])))


def random_decimal(random: Random, type_name: str) -> str:
    precision, scale = map(int, type_name[8:-1].split(",")) if "(" in type_name else (30, random.randrange(12))
    digits = str(random.randrange(10 ** random.randint(1, precision))).zfill(scale + 1)
    return digits[:-scale] + "." + digits[-scale:] if scale and random.random() < 0.8 else digits[: precision - scale]


def literal(random: Random, type_name: str) -> str:
    """A value of that type that is not NULL."""
    unsigned = type_name.startswith("UNSIGNED_")
    sign = "" if unsigned or random.random() < 0.7 else "-"
    kind = Column("", type_name).kind
    if kind == "array":
        element = type_name.removesuffix(" ARRAY")
        items = [literal(random, element) for _ in range(random.randint(1, 3))]
        if element == "VARCHAR" and random.random() < 0.3:
            items.insert(random.randint(1, len(items)), "NULL")
        return "ARRAY[" + ",".join(items) + "]"
    if kind == "whole":
        limit = 2 ** WHOLE_BITS[type_name]
        return sign + str(random.choice([0, 1, 2, 3, 100, limit - 1, random.randrange(limit), random.randrange(100)]))
    if kind == "real":
        number = random.choice([*REALS, f"{random.random() * 1000:.9f}"])
        return (sign if number != "0" else "") + number + "e0"
    if kind == "decimal":
        return sign + random_decimal(random, type_name)
    if kind == "date":
        return f"{type_name.removeprefix('UNSIGNED_')} '{time_text(random_time(random, unsigned))}'"
    if kind == "timestamp":
        return f"TIMESTAMP '{time_text(random_time(random, unsigned), random.choice([0, random.randrange(10**6)]))}'"
    if kind == "boolean":
        return random.choice(["TRUE", "FALSE"])
    if kind == "text":
        return f"'{random_text(random, type_name)}'"
    rest = [random.choice([0, 0xFF, random.randrange(256)]) for _ in range(random.randrange(4))]
    return f"DECODE('{bytes([random.randrange(1, 256), *rest]).hex()}','HEX')"
