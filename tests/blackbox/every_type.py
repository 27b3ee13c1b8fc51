"""Tables with every type of column, and every operation on them, for the tests of the peers' formats."""

from scene import Scene

SHAPES = (
    "POINT(1 2)",
    "LINESTRING(0 0,1.5 -2.25,100000000 0.0001)",
    "POLYGON((0 0,9 0,9 9,0 0),(5 1,8 1,8 4,5 1))",
    "MULTIPOINT((1 2),(3 4))",
    "MULTILINESTRING((0 0,1 1),(2 2,3 3))",
    "MULTIPOLYGON(((0 0,9 0,9 9,0 0)),((10 10,19 10,19 19,10 10)))",
    "GEOMETRYCOLLECTION(POINT(1 2),LINESTRING(0 0,1 1))",
    "GEOMETRYCOLLECTION()",
)
TEXTS = ("''", "'plain'", r"""'a "b" \\ \n\t\0 é 漢 😀'""")
BYTES = ("''", "x'00ff80'", "x'225c0a'")

# A column's type, and a literal for each row. The other rows hold NULL. The second literal also serves as a default.
COLUMNS: dict[str, tuple[str, ...]] = {
    "tiny": ("TINYINT", "-128", "127", "0"),
    "tiny_u": ("TINYINT UNSIGNED", "0", "255"),
    "flag": ("TINYINT(1)", "0", "1", "7"),
    "small": ("SMALLINT", "-32768", "32767"),
    "small_u": ("SMALLINT UNSIGNED", "0", "65535"),
    "medium": ("MEDIUMINT", "-8388608", "8388607"),
    "medium_u": ("MEDIUMINT UNSIGNED", "0", "16777215"),
    "whole": ("INT", "-2147483648", "2147483647"),
    "whole_u": ("INT UNSIGNED", "0", "4294967295"),
    "filled": ("INT(5) ZEROFILL", "0", "42"),
    "big": ("BIGINT", "-9223372036854775808", "9223372036854775807"),
    "big_u": ("BIGINT UNSIGNED", "0", "9223372036854775807", "128"),
    "single": ("FLOAT", "0", "1.1", "-3.40282e38", "1e-7"),
    "single_md": ("FLOAT(7,3)", "0", "1.1", "-1234.567"),
    "twice": ("DOUBLE", "0", "0.1", "-1.7976931348623157e308", "12345678901234.5", "1e-300"),
    "twice_md": ("DOUBLE(12,4)", "0", "1.1"),
    "price": ("DECIMAL(8,2)", "0", "19.99", "-0.01", "1.28", "-1.28", "-1.29", "12", "-999999.99"),
    "units": ("DECIMAL(19,0)", "0", "9999999999999999999", "-9223372036854775808", "9223372036854775808", "-256"),
    "wide": ("DECIMAL(38,10)", "0", "9" * 28 + "." + "9" * 10, "-1844674407.3709551616", "0.0000000001"),
    "widest": ("DECIMAL(65,30)", "0", "9" * 35 + "." + "9" * 30, "-" + "9" * 35 + "." + "9" * 30, "-1"),
    "bit1": ("BIT(1)", "0", "b'1'"),
    "bit10": ("BIT(10)", "0", "b'1000000001'", "1"),
    "bit64": ("BIT(64)", "0", "x'ff00000000000001'", "258"),
    "yr": ("YEAR", "1901", "2155"),
    "dt": ("DATE", "'1600-02-29'", "'2024-02-29'", "'1969-12-31'", "'9999-12-31'"),
    "tm": ("TIME", "'00:00:00'", "'23:59:59'"),
    "tm6": ("TIME(6)", "'00:00:00.000001'", "'12:34:56.789'"),
    "at0": ("DATETIME", "'1600-01-01 00:00:00'", "'2024-02-29 12:00:01'", "'9999-12-31 23:59:59'"),
    "at3": ("DATETIME(3)", "'1969-12-31 23:59:59.999'", "'2024-02-29 12:00:01.12'"),
    "at4": ("DATETIME(4)", "'1969-12-31 23:59:59.9999'", "'2024-02-29 12:00:01.12'"),
    "at6": ("DATETIME(6)", "'1900-01-01 00:00:00.000001'", "'2024-02-29 12:00:01.123456'"),
    "ts0": ("TIMESTAMP", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'"),
    "ts3": ("TIMESTAMP(3)", "'2024-07-01 00:00:00'", "'2024-02-29 12:00:01.12'"),
    "ts6": ("TIMESTAMP(6)", "'2024-07-01 00:00:00.000001'", "'2024-02-29 12:00:01.1'"),
    "fixed": ("CHAR(30)", *TEXTS),
    "varying": ("VARCHAR(300)", *TEXTS),
    "latin": ("VARCHAR(20) CHARACTER SET latin1", "''", "'plain'", "'é€'"),
    "chinese": ("VARCHAR(20) CHARACTER SET gbk", "''", "'plain'", "'漢字'"),
    "prose": ("TEXT", *TEXTS),
    "long_prose": ("LONGTEXT", "REPEAT('é\"', 40000)", "'x'"),
    "padded": ("BINARY(4)", "''", "'abcd'", "x'00ff80'"),
    "bytes": ("VARBINARY(20)", "''", "'abc'", *BYTES),
    "lump": ("BLOB", *BYTES),
    "color": ("ENUM('red','dark green','é')", "'red'", "'dark green'", "'é'"),
    "tags": ("SET('a','b c','d')", "''", "'a,d'", "'b c'"),
    "doc": (
        "JSON",
        "'null'",
        """'{"a": [1, 2.5, "x, y: z", true], "bb": {"c": null}}'""",
        r"""'"q\\", \\\\"'""",
        "'[]'",
        """'[{}, "é😀", -7, 18446744073709551615]'""",
    ),
    "spot": ("POINT", "POINT(0, 0)", "POINT(1.5, -2)", "ST_GeomFromText('POINT(3 4)', 3857)"),
    "shape": ("GEOMETRY", *(f"ST_GeomFromText('{shape}')" for shape in SHAPES)),
    "line": ("LINESTRING", "ST_GeomFromText('LINESTRING(0 0,1 1)', 3857)", f"ST_GeomFromText('{SHAPES[1]}')"),
}
ROWS = max(map(len, COLUMNS.values()))  # so the last row is all NULL
WITHOUT_DEFAULT = ("TEXT", "LONGTEXT", "BLOB", "JSON", "POINT", "GEOMETRY", "LINESTRING")
SESSION = ("SET time_zone = '+00:00'",)


def _literals(row: int) -> dict[str, str]:
    return {f"`{name}`": column[row + 1] if row + 1 < len(column) else "NULL" for name, column in COLUMNS.items()}


def _insert(table: str, first_id: int, rows: range) -> str:
    values = ", ".join(f"({first_id + row}, {', '.join(_literals(row).values())})" for row in rows)
    return f"INSERT INTO {table} VALUES {values}"


def create(scene: Scene, prefix: str) -> None:
    """PREFIX_types and PREFIX_defaults have every type, PREFIX_pairs has a key of two columns, PREFIX_heap has none."""
    nullable = ", ".join(f"`{name}` {kind} NULL" for name, (kind, *_) in COLUMNS.items())
    strict = ", ".join(
        f"`{name}` {kind} NOT NULL" + ("" if kind in WITHOUT_DEFAULT else f" DEFAULT {second}")
        for name, (kind, _, second, *_) in COLUMNS.items()
    )
    scene.sql(
        *SESSION,
        f"CREATE TABLE {prefix}_types (id INT PRIMARY KEY, {nullable})",
        f"CREATE TABLE {prefix}_defaults (id INT PRIMARY KEY, {strict})",
        f"CREATE TABLE {prefix}_pairs (id INT, Code VARCHAR(9), n INT, PRIMARY KEY (Code, id))",
        f"CREATE TABLE {prefix}_heap (id INT, n INT)",
        _insert(f"{prefix}_types", 1, range(ROWS)),
        _insert(f"{prefix}_defaults", 1, range(2)),
        f"INSERT INTO {prefix}_pairs VALUES (1, 'a', 1), (2, 'b', 2)",
        f"INSERT INTO {prefix}_heap VALUES (1, 1), (2, NULL)",
    )


def change(scene: Scene, prefix: str) -> None:
    """Each value is inserted, is the old and the new side of an update, and is deleted."""
    types = f"{prefix}_types"

    def update(row: int) -> str:
        assignments = ", ".join(f"{name} = {literal}" for name, literal in _literals((row + 1) % ROWS).items())
        return f"UPDATE {types} SET {assignments} WHERE id = {101 + row}"

    scene.sql(
        *SESSION,
        _insert(types, 101, range(ROWS)),
        _insert(f"{prefix}_defaults", 101, range(2)),
        *map(update, range(ROWS)),
        "BEGIN",
        f"UPDATE {types} SET whole = 5 WHERE id < 100",
        f"UPDATE {prefix}_pairs SET n = NULL WHERE id = 1",
        f"UPDATE {prefix}_pairs SET Code = 'B', n = 3 WHERE id = 2",
        f"UPDATE {prefix}_heap SET id = id + 10",
        f"DELETE FROM {types} WHERE id < 100",
        "COMMIT",
        f"UPDATE {types} SET id = id + 100 WHERE id < 103",
        f"DELETE FROM {prefix}_heap WHERE n IS NULL",
        f"DELETE FROM {prefix}_pairs WHERE id = 1",
    )
