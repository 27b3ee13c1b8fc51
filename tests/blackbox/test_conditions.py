"""Seeded random conditions must choose the rows that the server's own WHERE does."""

import random
import subprocess
from dataclasses import dataclass

ORDERS = ["=", "<>", "!=", "<", "<=", ">", ">=", "<=>"]
PATTERNS = [
    "'%'",
    "''",
    "'_'",
    "'a%'",
    "'%b'",
    "'%a%b%'",
    "'_b%'",
    "'__'",
    r"'%\%'",
    r"'a\_b'",
    "'a|_%' ESCAPE '|'",
    "'%é'",
]


@dataclass
class Column:
    type: str
    kind: str
    values: list[str]
    # Literals that the column can't hold.
    others: list[str]


def quoted(*texts):
    return [f"'{text}'" for text in texts]


NINES = "9" * 35 + "." + "9" * 29
TEXTS = quoted("", "a", "A", "ab", "a_b", "axb", "100%", "é", "éb", "😀", "it''s", r"a\\b", "aab", "abab")
MOMENTS = quoted("2024-02-29 00:00:00", "2024-02-29 12:00:00.5", "2024-02-29 12:00:00.500001", "1999-12-31 23:59:59")
DAYS = quoted("2024-02-29", "2024-3-1", "2000-01-01")
COLUMNS = {
    "tiny": Column(
        "TINYINT", "number", ["-128", "-1", "0", "1", "127"], ["TRUE", "FALSE", "0.5", "-0.0", "300", "'1'"]
    ),
    "big": Column(
        "BIGINT",
        "number",
        ["-9223372036854775808", "0", "9007199254740992", "9007199254740993", "9223372036854775807"],
        ["9223372036854775808", "-9223372036854775809", "9007199254740992.5", "+007"],
    ),
    "huge": Column(
        "BIGINT UNSIGNED", "number", ["0", "1", str(2**63), str(2**64 - 2), str(2**64 - 1)], ["-1", str(2**64)]
    ),
    "price": Column(
        "DECIMAL(8,2)", "number", ["-10.50", "-0.01", "0", "0.1", "1", "999999.99"], [".1", "0.100", "-10.501"]
    ),
    "wide": Column(
        "DECIMAL(65,30)", "number", [NINES + "9", NINES + "8", "-" + NINES, "0." + "0" * 29 + "1", "1"], ["0"]
    ),
    "ratio": Column("DOUBLE", "number", ["0", "0.1", "-1e300", "1", "5e-324"], ["1e-1", "0.30000000000000004"]),
    "single": Column("FLOAT", "number", ["0.1", "0.5", "1", "-3"], ["0.10000000149011612e0", "2"]),
    "bits": Column("BIT(9)", "bits", ["0", "1", "256", "511"], ["2", "512"]),
    "year": Column("YEAR", "year", ["1901", "2024", "2155"], ["2000"]),
    "day": Column("DATE", "moment", DAYS, quoted("1000-01-01", "2024-02-29 00:00:00")),
    "moment": Column(
        "DATETIME(6)", "moment", [*MOMENTS, "'9999-12-31 23:59:59.999999'"], [*DAYS, "'2024-02-29T12:00:00'"]
    ),
    "stamp": Column("TIMESTAMP(6) NULL", "moment", MOMENTS, DAYS),
    "span": Column(
        "TIME(3)", "span", quoted("-838:59:59", "-00:00:00.5", "00:00:00", "9:05:00", "100:00:00.25"), ["'9:05'"]
    ),
    "word": Column("VARCHAR(9) COLLATE utf8mb4_bin", "text", TEXTS, quoted("b", "B")),
    "Odd name": Column("TEXT COLLATE utf8mb4_bin", "text", TEXTS, ['"ab"']),
    "state": Column("ENUM('new','ab','é') COLLATE utf8mb4_bin", "text", quoted("new", "ab", "é"), quoted("b", "gone")),
    "tags": Column("SET('b','a') COLLATE utf8mb4_bin", "text", quoted("", "a", "b", "b,a"), quoted("a,b")),
    "raw": Column("VARBINARY(9)", "bytes", [*TEXTS, "x'00ff'", "0x61", "'a '"], ["x'ff'"]),
}


def random_predicate(chance, spelt_out):
    name = chance.choice(list(COLUMNS))
    column = COLUMNS[name]
    subject = f"`{name}`" if " " in name else chance.choice([name, name.upper(), f"`{name}`"])
    negation = chance.choice(["", "NOT "])

    def literal():
        return chance.choice(column.values + column.others)

    peer = chance.choice([other for other in COLUMNS if COLUMNS[other].kind == column.kind])
    listed = [literal(), chance.choice([literal(), "NULL"]), literal()]
    low, high = literal(), literal()
    forms = [
        f"{subject} {chance.choice(ORDERS)} {literal()}",
        f"{literal()}{chance.choice(ORDERS)}{subject}",
        f"{subject} {chance.choice(ORDERS)} `{peer}`",
        f"{subject} IS {negation}NULL",
        f"{subject} <=> NULL",
        f"({negation}({' OR '.join(f'{subject} = {item}' for item in listed)}))"
        if spelt_out
        else f"{subject} {negation}IN ({', '.join(listed)})",
        f"({negation}({subject} >= {low} AND {subject} <= {high}))"
        if spelt_out
        else f"{subject} {negation}BETWEEN {low} AND {high}",
    ]
    if column.kind in ("text", "bytes"):
        forms += [f"{subject} {negation}LIKE {chance.choice(PATTERNS)}"] * 3
    if column.kind == "number":
        truth = f"({subject} <> 0)" if spelt_out else subject
        forms += [truth, f"{truth} IS {negation}{chance.choice(['TRUE', 'FALSE'])}"]
    return chance.choice(forms)


def random_condition(chance, depth, spelt_out):
    if depth == 0:
        return random_predicate(chance, spelt_out)
    one, other = (random_condition(chance, inner, spelt_out) for inner in (depth - 1, chance.randrange(depth)))
    return chance.choice(
        [f"{one} AND {other}", f"{one} or {other}", f"NOT {one}", f"NOT ({one}) AND ({other})", f"({one}) IS NOT FALSE"]
    )


def test_conditions_choose_the_rows_that_where_does(scene, tool, full):
    chance = random.Random(1)
    definitions = ", ".join(f"`{name}` {column.type}" for name, column in COLUMNS.items())
    rows = [[str(number)] + [chance.choice([*c.values, "NULL"]) for c in COLUMNS.values()] for number in range(60)]
    seeds = range(10_000 if full else 2_000)
    conditions = [random_condition(random.Random(seed), seed % 4, spelt_out=False) for seed in seeds]
    with scene.server.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"USE {scene.db}")
        cursor.execute("SET NAMES utf8mb4 COLLATE utf8mb4_bin, time_zone = '+00:00'")
        cursor.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})")
        cursor.execute("INSERT INTO t VALUES " + ", ".join(f"({', '.join(row)})" for row in rows))
        connection.commit()
        expected = []
        for seed in seeds:
            # MySQL's IN and BETWEEN convert mixed types to one that loses digits or signs; 5.7 rounds a bare number.
            condition = random_condition(random.Random(seed), seed % 4, spelt_out=scene.server.flavor != "mariadb")
            cursor.execute(f"SELECT id FROM t WHERE {condition} ORDER BY id")
            expected.append([str(number) for (number,) in cursor.fetchall()])
    probe = subprocess.run(
        [tool("condition_probe"), *scene.files()],
        input="\n".join(conditions),
        capture_output=True,
        text=True,
        check=True,
    )
    answers = [line.split() for line in probe.stdout.split("\n")[:-1]]
    wrong = [case for case in zip(conditions, answers, expected, strict=True) if case[1] != case[2]]
    assert not wrong, [case[0] for case in sorted(wrong, key=lambda case: len(case[0]))[:20]]
    assert sum(0 < len(ids) < len(rows) for ids in expected) > len(conditions) / 2
