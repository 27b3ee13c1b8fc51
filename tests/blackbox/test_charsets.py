"""Character sets, collations and the folding of names, against each server's own answers."""

import subprocess
from collections import defaultdict

import pytest

UNKNOWN = "3F"  # '?'
ALL, HIGH, DIGITS, GB_BYTES = range(256), range(0x80, 0x100), range(0x30, 0x3A), range(0x81, 0xFF)
UNICODE = {"utf8", "utf8mb3", "utf8mb4", "ucs2", "utf16", "utf16le", "utf32"}


@pytest.fixture(scope="module")
def query(server):
    with server.connect() as connection, connection.cursor() as sql:

        def run(statement):
            sql.execute(statement)
            return sql.fetchall()

        run("CREATE DATABASE charsets")
        run("USE charsets")
        run("SET sql_mode = '', sql_log_bin = 0, group_concat_max_len = 1 << 30, max_error_count = 0")
        run("CREATE TABLE bytes (n INT PRIMARY KEY, b VARBINARY(1)) ENGINE = MEMORY")
        run("INSERT INTO bytes VALUES " + ", ".join(f"({n}, x'{n:02x}')" for n in ALL))
        yield run
        run("DROP DATABASE charsets")


@pytest.fixture(scope="module")
def ask(tool, flavor):
    def run(questions):
        text = "\n".join(questions)
        done = subprocess.run([tool("charset_probe"), flavor], input=text, capture_output=True, text=True, check=True)
        assert done.stdout.count("\n") == len(questions)
        return done.stdout.splitlines()

    return run


@pytest.fixture(scope="module")
def longest_character(query):
    return dict(query("SELECT character_set_name, maxlen FROM information_schema.character_sets"))


@pytest.fixture(scope="module")
def collations(query, flavor):
    if flavor == "mariadb":  # Only this view has the UCA 14.0.0 collations under their full names.
        name, view = "full_collation_name", "collation_character_set_applicability"
    else:
        name, view = "collation_name", "collations"
    return query(f"SELECT {name}, id, character_set_name FROM information_schema.{view}")


def codes(*choices):
    """A derived table whose column `x` has each string with one byte from each of `choices`."""
    tables = ", ".join(
        f"(SELECT b FROM bytes WHERE n IN ({', '.join(map(str, choice))})) t{i}" for i, choice in enumerate(choices)
    )
    return f"(SELECT CONCAT({', '.join(f't{i}.b' for i in range(len(choices)))}) x FROM {tables}) codes"


def fetch_words(query, words, source):
    """Rows of words as one string, which is many times faster than row by row."""
    ((text,),) = query(f"SELECT GROUP_CONCAT(CONCAT_WS(' ', {words})) FROM {source}")
    return [row.split(" ") for row in text.split(",")]


def wrong_codes(query, ask, charset, source, collation=None):
    text = f"CONVERT(x USING {charset})" + (f" COLLATE {collation}" if collation else "")
    is_character = f"HEX({text}) = HEX(x) AND CHAR_LENGTH({text}) = 1"
    rows = fetch_words(query, f"HEX(x), IF({is_character}, HEX(CONVERT({text} USING utf8mb4)), '-')", source)
    choice = f"collation {collation}" if collation else f"set {charset}"
    wrong = []
    for (code, shown), answer in zip(rows, ask([choice, *(f"convert {code}" for code, _ in rows)])[1:]):
        converted, length, well_formed = answer.split()
        is_one = int(length) * 2 == len(code)
        if shown in ("-", ""):  # The server refuses it or drops it: no character may be made up.
            right = not is_one or converted == UNKNOWN
        elif "EDA080" <= shown <= "EDBFBF":  # A surrogate, which the server passes on as ill-formed UTF-8.
            right = is_one and converted == UNKNOWN and well_formed == "0"
        else:
            right = is_one and converted == shown and (well_formed == "1" or shown == UNKNOWN)
        if not right:
            wrong.append(f"{collation or charset} {code}: the server has {shown}, rowtap {answer}")
    return wrong


def test_every_set_and_collation_is_known(ask, longest_character, collations):
    questions = [(f"set {charset.upper()}", charset) for charset in longest_character]
    for name, number, charset in collations:
        questions += [(f"collation {name}", charset), (f"id {number}", charset)]
    expected = {
        question: f"{'utf8mb3' if charset == 'utf8' else charset} {longest_character[charset]}"
        for question, charset in questions
    }
    assert dict(zip(expected, ask(list(expected)))) == expected


def test_single_bytes_convert_as_on_the_server_in_every_collation(query, ask, collations):
    wrong = [
        line
        for name, _, charset in collations
        if charset not in {*UNICODE, "binary"}
        for line in wrong_codes(query, ask, charset, codes(ALL), name)
    ]
    assert wrong[:20] == []


def test_multibyte_codes_convert_as_on_the_server(query, ask, longest_character, full):
    gb_leads = GB_BYTES if full else [0x81, 0x82, 0x83, 0x84, 0x8F, 0x90, 0x95, 0xE3, 0xFE]
    by_length = {
        2: [codes(HIGH, ALL)],
        3: [codes(HIGH, ALL), codes([0x8F], HIGH, HIGH)],
        4: [codes(HIGH, ALL), *(codes([lead], DIGITS, GB_BYTES, DIGITS) for lead in gb_leads)],
    }
    wrong = [
        line
        for charset, length in longest_character.items()
        if charset not in UNICODE
        for source in by_length.get(length, [])
        for line in wrong_codes(query, ask, charset, source)
    ]
    assert wrong[:20] == []


def test_unicode_forms_convert_as_on_the_server(query, ask, full):
    low = ALL if full else [0x00, 0x20, 0x7F, 0x80, 0xBF, 0xC0, 0xFE, 0xFF]
    halves, edges = range(0xD7, 0xE1), [0x00, 0x7F, 0x80, 0xBF, 0xC0, 0xFF]
    sources = {
        "ucs2": [codes(ALL, low)],
        "utf16": [codes(ALL, low), codes(halves, edges, halves, edges)],
        "utf16le": [codes(low, ALL), codes(edges, halves, edges, halves)],
        "utf32": [codes([0], [0], ALL, low), codes([0, 1, 0xFF], range(0x13), edges, edges)],
        "utf8mb4": [
            codes(ALL),
            codes(HIGH, low),
            codes(range(0xE0, 0xF0), ALL, edges),
            codes(range(0xF0, 0xF9), range(0x7F, 0xC1), edges, edges),
        ],
    }
    wrong = [
        line for charset in sources for source in sources[charset] for line in wrong_codes(query, ask, charset, source)
    ]
    assert wrong[:20] == []


def test_names_fold_as_on_the_server(query, ask):
    text = "CONVERT(CONVERT(x USING ucs2) USING utf8) COLLATE utf8_general_ci"
    rows = fetch_words(
        query,
        f"HEX({text}), HEX(LOWER({text})), HEX(WEIGHT_STRING({text}))",
        codes([n for n in ALL if not 0xD8 <= n <= 0xDF], ALL),
    )
    assert len(rows) == 0x10000 - 0x800
    lowered = ask([f"lower {character}" for character, _, _ in rows])
    assert [(row, ours) for row, ours in zip(rows, lowered) if row[1] != ours] == []

    by_weight, by_key = defaultdict(list), defaultdict(list)
    for (character, _, weight), key in zip(rows, ask([f"key {character}" for character, _, _ in rows])):
        by_weight[weight].append(character)
        by_key[key].append(character)
    assert set(map(tuple, by_weight.values())) ^ set(map(tuple, by_key.values())) == set()
