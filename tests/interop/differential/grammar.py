"""Random SQL expressions of a wanted kind, over some columns.

In a template, {text} is any expression of that kind, {text_column} a column, {text_nullable} a column that can be NULL,
and {text_constant} a literal.
"""

import re
from random import Random

from values import KINDS, Column, literal

CHOICES = {
    "compare": ["=", "<>", "<", "<=", ">", ">="],
    "not": ["", "", "NOT"],
    "quantifier": ["ANY", "ALL"],
    "delimiters": ["', '", "'-','none'"],
    "round": ["ROUND", "FLOOR", "CEIL", "TRUNC"],
    "unit": ["'DAY'", "'HOUR'", "'MINUTE',15", "'SECOND'", "'WEEK'", "'MONTH'", "'YEAR'", "'MILLISECOND'"],
    "field": ["YEAR", "MONTH", "DAYOFMONTH", "DAYOFWEEK", "DAYOFYEAR", "WEEK"],
    "clock": ["HOUR", "MINUTE", "SECOND"],
    "small": ["1", "2", "3", "5", "10"],
    "signed": ["0", "1", "2", "4", "-1", "-3", "30"],
    "operator": ["+", "-", "*"],
    "like": ["'a%'", "'%b%'", "'_'", "'%'", "'north'", "'N_rth%'", "'a\\_b\\%'", "'%é'", "'__%_'", "'a\\_%'"],
    "regex": ["'[a-z]+'", "'[^0-9]'", "'(a|b)(.)'", "'^.'", "'.$'", "'[0-9]{2}'", "'(?i)NOR?'", "'[@.](.*?)[.]'"],
    "wild_regex": ["'\\\\d+'", "'\\\\s*'", "'\\\\bn'", "'\\\\p{Alpha}\\\\W'", "'(?s)o.l'", "'(?<=a).'", "'(.)\\\\1'"],
    "number_type": [name for kind in ("whole", "real", "decimal") for name in KINDS[kind]],
    "time_type": KINDS["date"] + KINDS["timestamp"],
}

# Phoenix evaluates these without an error on any row, and the same way in a query as in its index maintainer.
TAME = {
    "text": [
        "UPPER({text})",
        "LOWER({text})",
        "TRIM({text})",
        "LTRIM({text})",
        "RTRIM({text})",
        "REVERSE({text})",
        "SUBSTR({text},1,{small})",
        "({text} || '-' || {text})",
        "COALESCE({text},'none')",
        "REGEXP_SUBSTR({text},{regex})",
        "REGEXP_REPLACE({text},{regex},'#')",
        "TO_CHAR({date_column},'yyyy-MM-dd')",
        "ENCODE({whole_column},'BASE62')",
        "CASE WHEN {boolean} THEN 'yes' ELSE 'no' END",
    ],
    "whole": [
        "({whole} {operator} {whole})",
        "({whole} / {small})",
        "({whole} % {small})",
        "LENGTH({text})",
        "INSTR({text},'a')",
        "SIGN({decimal})",
        "{clock}({date})",
        "{field}({date})",
        "COALESCE({whole_column},{small})",
        "ARRAY_LENGTH({array_column})",
    ],
    "real": ["({real_column} {operator} {real_column})", "({real_column} / {small})"],
    "decimal": ["({decimal_column} {operator} {small})", "{round}({decimal},{small})", "CAST({whole} AS DECIMAL)"],
    "date": ["{round}({date_column},{unit})", "({date_column} + {small})", "TRUNC({timestamp_column},'DAY')"],
    "boolean": [
        "{whole_column} {compare} {small}",
        "{decimal_column} {compare} 12.5",
        "{text_column} {compare} 'a'",
        "{date_column} {compare} DATE '2020-01-01'",
        "{any_nullable} IS {not} NULL",
        "{whole_column} IN (0,1,100)",
        "{text_column} LIKE 'a%'",
    ],
}

# These are the same in 5.2's maintainer and its rebuild. A 4.14 rebuild is a query, which gives other results.
MAINTAINED = {
    "text": ["SUBSTR({text},{signed})", "LPAD({text},{small},'ab')", "({text} || {whole})", "({decimal} || {real})"],
    "whole": ["{field}({timestamp_column})", "CASE WHEN {boolean} THEN {whole} END"],
    "decimal": ["({date_column} - {date_column})", "TO_NUMBER({date})", "{round}({real_column})"],
}

# Anything that Phoenix's compiler may accept.
WILD = {
    "text": [
        "SUBSTR({text},{signed},{signed})",
        "SUBSTR({text},{whole},{whole})",
        "LPAD({text},{signed})",
        "LPAD({text},{small},{text_constant})",
        "({number} || {boolean_column})",
        "REGEXP_SUBSTR({text},{wild_regex},{signed})",
        "REGEXP_REPLACE({text},{wild_regex})",
        "REGEXP_REPLACE({text},{regex},'<$0$1>')",
        "TO_CHAR({time})",
        "ARRAY_TO_STRING({array_column},{delimiters})",
        "TO_CHAR({whole},'#000')",
        "CAST({text} AS CHAR(3))",
        "CAST({text} AS VARCHAR)",
    ],
    "whole": ["({whole} / {whole})", "({whole} % {whole})", "INSTR({text},{text})", "OCTET_LENGTH({binary})"]
    + ["GET_BYTE({binary},{small})", "GET_BIT({binary},{small})", "(-{whole})", "SIGN({number})"],
    "real": ["SQRT({number})", "({real} / {real})", "({real} {operator} {whole})"],
    "decimal": [
        "({number} {operator} {number} {operator} {number})",
        "({number} / {number})",
        "{round}({number},{signed})",
        "ABS({number})",
        "TO_NUMBER({text})",
        "CAST({any} AS {number_type})",
        "CAST({number} AS {number_type})",
        "{array_column}[{small}]",
    ],
    "date": [
        "({date} + {number})",
        "({date} - {number})",
        "TO_DATE({text})",
        "TO_DATE(TO_CHAR({time},'d/M/yyyy'),'d/M/yyyy')",
    ],
    "timestamp": ["({time} + {number})", "({time} - {time})", "{round}({time},{unit})", "CAST({time} AS {time_type})"]
    + ["CAST({whole} AS {time_type})", "TO_TIMESTAMP(TO_CHAR({time}))"],
    "binary": ["MD5({any})", "DECODE({text},'HEX')", "CAST({any} AS VARBINARY)"],
    "boolean": [
        "{number} {compare} {number}",
        "{number} {compare} {number_constant}",
        "{text} {compare} {text}",
        "{text} {compare} {text_constant}",
        "{time} {compare} {time}",
        "{time} {compare} {time_constant}",
        "{binary} {compare} {binary}",
        "{boolean_column} {compare} {boolean_constant}",
        "{number} {not} IN ({number_constant},1,2)",
        "{text} {not} IN ({text_constant},'a','ab')",
        "{text} {not} LIKE {like}",
        "{text} {not} ILIKE {like}",
        "{any} IS {not} NULL",
        "{text} {compare} {quantifier}({array_column})",
        "{number} {compare} {quantifier}({array_column})",
        "({boolean} AND {boolean})",
        "({boolean} OR {boolean})",
        "NOT ({boolean})",
    ],
}
for kind_name in KINDS:
    WILD[kind_name] += [
        template.replace("@", kind_name)
        for template in ("COALESCE({@},{@})", "INVERT({@})", "CASE WHEN {boolean} THEN ({@}) ELSE ({@_constant}) END")
        if (kind_name, template) != ("boolean", "INVERT({@})")
    ]

GROUPS = {"number": ["whole", "real", "decimal"], "time": ["date", "timestamp"], "any": list(KINDS)}


class Impossible(Exception):
    """The table does not allow the expression, as when it has no column of a kind that is needed."""


class Grammar:
    def __init__(self, random: Random, columns: list[Column], *rules: dict[str, list[str]]) -> None:
        self.random, self.columns, self.rules = random, columns, rules

    def expression(self, kind: str, depth: int) -> str:
        """Tries until the table has the columns for one."""
        for _ in range(200):
            try:
                return self.expand(kind, depth)
            except Impossible:
                continue
        raise Impossible(kind)

    def expand(self, symbol: str, depth: int) -> str:
        if symbol in CHOICES:
            return self.random.choice(CHOICES[symbol])
        kind, _, form = symbol.partition("_")
        kind = self.random.choice(GROUPS.get(kind, [kind]))
        if form == "constant":
            return literal(self.random, self.random.choice(KINDS[kind]))
        templates = [template for rules in self.rules for template in rules.get(kind, [])]
        if form or not templates or (depth <= 0 and kind != "boolean") or depth < -1:
            allowed = [c for c in self.columns if form != "nullable" or (c.nullable and not c.default)]
            names = [column.name for column in allowed if column.kind == kind]
            if not names:
                raise Impossible(kind)
            return self.random.choice(names)
        template = self.random.choice(templates)
        return re.sub(r"\{([a-z_]+)\}", lambda hole: self.expand(hole[1], depth - self.random.randint(1, 2)), template)
