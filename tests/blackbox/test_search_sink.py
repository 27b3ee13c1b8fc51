"""What a pipe makes of rows and statements in real OpenSearch and Elasticsearch servers."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pytest
from scene import Scene
from search_pipe import CHECKPOINT, SearchPipe, rule
from search_servers import LARGEST_REQUEST, PASSWORD, SHORT_FORM, VERSIONS, SearchServer

from service import Service, read_lines


def servers(*short_form: str, among: str = "") -> list[Any]:
    names = [name for name in VERSIONS if name.startswith(among)]
    return [pytest.param(name, marks=() if name in short_form else pytest.mark.full_only) for name in names]


TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(50))"
on_mysql = pytest.mark.flavors("mysql-8.4")
on_both_products = pytest.mark.parametrize("pipe", servers(*SHORT_FORM), indirect=True)
# For what does not depend on the server.
on_one_server = pytest.mark.parametrize("pipe", ["opensearch-3"], indirect=True)


@pytest.fixture(params=servers("opensearch-3"))
def pipe(
    request: pytest.FixtureRequest, search_server: Callable[[str], SearchServer], scene: Scene, service: Service
) -> SearchPipe:
    return SearchPipe(scene, service, search_server(request.param))


def shape(text: str) -> list[object]:
    """Well-known text, whatever its spaces, its way to write numbers, and its brackets around points."""
    words = re.findall(r"[A-Z]+|-?[\d.]+(?:e[-+]?\d+)?|[,()]", text)
    words = [word for word in words if not (text.startswith("MULTIPOINT") and word in "()")]
    return [float(word) if word[-1].isdigit() else word for word in words]


def same(value: Any) -> Any:
    return value


# A type, two values, how to select one, and how to turn that into a document's value.
TYPES: list[tuple[str, str, str, str, Callable[[Any], Any]]] = [
    ("TINYINT", "-128", "127", "{}", same),
    ("INT UNSIGNED", "0", "4294967295", "{}", same),
    ("BIGINT", "-9223372036854775808", "9223372036854775807", "{}", same),
    ("BIGINT UNSIGNED", "18446744073709551614", "18446744073709551615", "{}", same),
    ("BIT(64)", "1", "18446744073709551615", "CAST({} AS UNSIGNED)", same),
    ("YEAR", "0", "2155", "{} + 0", same),
    ("FLOAT", "0.1", "-3e38", "{}", same),
    ("DOUBLE", "5e-324", "-1.7976931348623157e308", "{}", same),
    ("DECIMAL(8,2)", "9.5", "10", "CAST({} AS CHAR)", same),
    ("DECIMAL(65,30)", f"{'9' * 35}.{'9' * 30}", f"{'9' * 35}.{'9' * 29}8", "CAST({} AS CHAR)", same),
    ("DATE", "'0000-00-00'", "'9999-12-31'", "CAST({} AS CHAR)", same),
    ("DATETIME(6)", "'2024-02-30 01:02:03'", "'2024-02-29 12:00:00.000120'", "REPLACE({}, ' ', 'T')", same),
    ("DATETIME", "'2024-00-00'", "'1000-01-01'", "REPLACE({}, ' ', 'T')", same),
    ("TIMESTAMP(3) NULL", "0", "'2038-01-19 03:14:07.5'", "CONCAT(REPLACE({}, ' ', 'T'), 'Z')", same),
    ("TIME(1)", "'-838:59:59'", "'-00:00:00.1'", "CAST({} AS CHAR)", same),
    ("VARCHAR(40)", "''", r"""'Red "fox"\n\0 \\ 😀'""", "{}", same),
    ("MEDIUMTEXT", "REPEAT('x', 40000)", "'é'", "{}", same),
    ("ENUM('a b','c')", "'a b'", "'c'", "{}", same),
    ("SET('x','y','z')", "''", "'x,z'", "{}", lambda labels: labels.split(",") if labels else []),
    ("VARBINARY(9)", "''", "x'00ff0a'", "{}", lambda value: base64.b64encode(value).decode()),
    ("POINT", "POINT(13.4, 52.5)", "POINT(1e-7, -5000.25)", "ST_AsText({})", same),
    (
        "GEOMETRY",
        "ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2),POLYGON((0 0,9 0,9 9,0 0),(5 1,7 1,7 2,5 1)))')",
        "ST_GeomFromText('MULTIPOLYGON(((0 0,9 9,9 0,0 9,0 0)),((500 1,700 1,700 2,500 1)))')",
        "ST_AsText({})",
        same,
    ),
    ("GEOMETRY", *(f"ST_GeomFromText('{text}')" for text in ("MULTIPOINT(1 2,3 4)", "MULTILINESTRING((1 2,3 4))")),
     "ST_AsText({})", same),
]  # fmt: skip


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
@pytest.mark.short_flavors("mysql-8.4")
@on_both_products
def test_every_type_is_exact_and_can_be_searched(pipe: SearchPipe) -> None:
    lax = ("SET sql_mode = 'ALLOW_INVALID_DATES'", "SET time_zone = '+00:00'")
    pipe.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {', '.join(f'c{i} {kind[0]}' for i, kind in enumerate(TYPES))})")
    pipe.start()
    inserts = [f"INSERT INTO t VALUES ({row}, {', '.join(kind[row] for kind in TYPES)})" for row in (1, 2)]
    found = pipe.after(*lax, *inserts, "INSERT INTO t (id) VALUES (3)")

    for i, (kind, *_, selector, convert) in enumerate(TYPES):
        for row, value in pipe.sql(*lax, f"SELECT id, {selector.format(f'c{i}')} FROM t"):
            ours, theirs = found[str(row)].pop(f"c{i}"), value if value is None else convert(value)
            assert shape(ours) == shape(theirs) if theirs and "AsText" in selector else ours == theirs, kind
    assert found == {str(row): {"id": row} for row in (1, 2, 3)}
    assert pipe.verify()[-1] == "4 compared, 0 missing, 0 stale, 0 extra"  # So a snapshot writes the same.

    def ids(kind: str, field: str, condition: object) -> list[str]:
        return sorted(pipe.server.documents(pipe.index, {kind: {field: condition}}))

    assert ids("term", "c3", "18446744073709551614") == ["1"]
    assert ids("term", "c6", 0.1) == ["1"]
    assert ids("range", "c8", {"gt": "9.50"}) == ["2"]
    assert ids("term", "c9.exact", TYPES[9][2]) == ["2"]
    for date in ("c10", "c11", "c12", "c13"):
        assert ids("range", date, {"gte": "0000-01-01"}) == ["2"] and ids("term", "_ignored", date) == ["1"]
    assert ids("range", "c11", {"gte": "2024-02-29T12:00:00Z", "lte": "2024-02-29T12:00:00.001Z"}) == ["2"]
    assert ids("match", "c15", "FOX") == ids("term", "c18", "z") == ["2"]
    near = {"geo_distance": {"distance": "1km", "c20": {"lat": 52.5, "lon": 13.4}}}
    assert list(pipe.server.documents(pipe.index, near)) == ["1"]


@on_mysql
def test_json_is_embedded_and_odd_names_fit(pipe: SearchPipe) -> None:
    pipe.sql(
        'CREATE TABLE t (id INT PRIMARY KEY, j JSON, `a.b` INT, a INT, _id INT, _source TEXT, `"q\\` INT, p POINT)'
    )
    pipe.start()
    documents = [
        '{"a": 1, "a.b": [], "": {"_id": 2}}',
        '{"a": "text"}',
        "[1, [2, {}], null]",
        "null",
        '"x\\\\n"',
        "1e308",
    ]
    values = [f"'{text}'" for text in documents] + ["JSON_ARRAY(12345678901234567890.123456789)", "NULL"]
    place = "ST_GeomFromText('POINT(52.5 13.4)', 4326)"  # The latitude comes first.
    pipe.settle(*(f"INSERT INTO t VALUES ({i}, {value}, 1, 2, 3, 'x', 4, {place})" for i, value in enumerate(values)))
    for row, text in pipe.sql("SELECT id, j FROM t"):
        stored = json.loads(pipe.server.exchange("GET", f"/{pipe.index}/_source/{row}")[1], parse_float=Decimal)
        others = {"id": row, "a_b": 1, "a": 2, "_id_": 3, "_source_": "x", '"q\\': 4, "p": "POINT (13.4 52.5)"}
        assert stored == others | ({} if text is None else {"j": json.loads(text, parse_float=Decimal)})
    assert pipe.verify()[-1] == "9 compared, 0 missing, 0 stale, 0 extra"
    pipe.stops("`a.b` and `a_b`", "ALTER TABLE t ADD a_b INT", "UPDATE t SET a = 5")


@on_mysql
@on_one_server
def test_ids_never_collide(pipe: SearchPipe) -> None:
    pipe.sql(
        "CREATE TABLE t (id VARCHAR(700) COLLATE utf8mb4_bin PRIMARY KEY)",
        "CREATE TABLE pair (a VARCHAR(9), b VARCHAR(9), c BINARY(2), PRIMARY KEY (a, b, c))",
    )
    pipe.start()

    def hashed(key: str) -> str:
        return "sha256~" + hashlib.sha256(key.encode()).hexdigest()

    plain, odd = ["x" * 512, "a:b/c %"], ["", "x" * 513, "é" * 257, hashed("")]
    found = pipe.after(*(f"INSERT INTO t VALUES ('{key}')" for key in plain + odd))
    assert found == {key: {"id": key} for key in plain} | {hashed(key): {"id": key} for key in odd}
    assert list(pipe.after("DELETE FROM t WHERE id <> 'a:b/c %'")) == ["a:b/c %"]
    pairs = pipe.after("INSERT INTO pair VALUES ('a:b', 'c', x'ff'), ('a', 'b:c', x'ff')", index=f"{pipe.db}.pair")
    assert sorted(pairs) == ["a%3Ab:c:ff00", "a:b%3Ac:ff00"]


@on_mysql
def test_documents_follow_rows(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "INSERT INTO t VALUES (1, 'EU'), (2, 'us'), (3, 'us')")
    by_region = rule("t", index="DB-{v}", id="row-{id}", index_settings='{"number_of_shards": 2}')
    pipe.start("snapshot = true" + rule("t") + by_region)
    for statements in (
        [],
        ["UPDATE t SET id = id + 1 ORDER BY id DESC"],
        ["UPDATE t SET v = 'EU' WHERE id = 3", "DELETE FROM t WHERE id = 2"],
        ["BEGIN", "DELETE FROM t", "INSERT INTO t VALUES (3, 'us'), (9, 'a/b')", "COMMIT"],
        ["TRUNCATE t", "INSERT INTO t VALUES (7, 'EU')"],
    ):
        assert pipe.after(*statements) == pipe.rows()
        for region, index in {"EU": "eu", "us": "us", "a/b": "a_b"}.items():
            rows = {name: row for name, row in pipe.rows(prefix="row-").items() if row["v"] == region}
            assert pipe.server.documents(f"{pipe.db}-{index}") == rows
    assert len(pipe.server.call("GET", f"/{pipe.db}-eu/_search_shards")["shards"]) == 2
    assert pipe.verify()[-1].endswith("0 missing, 0 stale, 0 extra")
    pipe.stops("the column `v` is NULL", "INSERT INTO t VALUES (8, NULL)")


@on_mysql
def test_mappings_are_extended_and_overridden(pipe: SearchPipe) -> None:
    pipe.server.call(
        "PUT", f"/{pipe.index}", {"mappings": {"dynamic": "strict", "properties": {"id": {"type": "short"}}}}
    )
    pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT, j JSON, k JSON, m TEXT, d DATE)")
    mapping = {
        "V": "keyword",
        "j": '{"properties": {"n": {"type": "integer"}}}',
        "k": "text",
        "m": '{"enabled": false}',
    }
    pipe.start(rule("t", mapping=mapping, zero_dates="null"))
    row = """INSERT INTO t VALUES (1, 'A b', '{"n": 5}', '[1]', '{\r\n"a": 1}', '2023-02-00')"""
    found = pipe.after("SET sql_mode = ''", row)
    assert found == {"1": {"id": 1, "v": "A b", "j": {"n": 5}, "k": "[1]", "m": {"a": 1}, "d": None}}
    assert "`id` as short, not long" in pipe.service.log

    pipe.settle("ALTER TABLE t ADD born DATETIME", "UPDATE t SET born = '2020-01-02 03:04:05'")
    for query in ({"term": {"v": "A b"}}, {"range": {"j.n": {"gt": 4}}}, {"range": {"born": {"gte": "2020-01-02"}}}):
        assert list(pipe.server.documents(pipe.index, query)) == ["1"]
    assert pipe.server.fields(pipe.index)["born"]["type"] == "date"

    pipe.stops(
        "the column `m` is mapped as object, but holds no valid JSON", """UPDATE t SET m = '{}}\n{"delete":{}'"""
    )
    pipe.service.stop()
    for wrong, words in (
        ({"v": "long"}, "`v` can't be mapped as long"),
        ({"more": "nonsense"}, "`more` can't be mapped"),
    ):
        pipe.sql("ALTER TABLE t ADD more INT" if "more" in wrong else "DO 1", "UPDATE t SET m = '1', v = UUID()")
        pipe.start(rule("t", mapping=wrong))
        pipe.stops(words)
        pipe.service.stop()


@on_mysql
@on_both_products
def test_a_conflict_names_the_column_and_hides_the_value(pipe: SearchPipe) -> None:
    pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT, Size INT, tag LONGTEXT)")
    keyword = rule("t", mapping={"tag": "keyword"})
    pipe.start(keyword)
    pipe.settle("INSERT INTO t VALUES (1, 'a', 1, '')", "ALTER TABLE t MODIFY Size VARCHAR(20)")
    rows = "(2, 'b', NULL, ''), (3, 'c', '[v] private', ''), (4, 'd', NULL, '')"
    problem = pipe.stops("the column `Size` does not fit", f"INSERT INTO t VALUES {rows}")
    assert "id = 3" in problem and pipe.index in problem and "private" not in pipe.service.log
    assert pipe.server.document(pipe.index, 2) == pipe.rows()["2"]

    pipe.service.stop()
    pipe.start('dead_letter = "dead.jsonl"' + keyword)
    rows = f"(5, 'e', NULL, REPEAT('x', 40000)), (6, REPEAT('x', {LARGEST_REQUEST}), NULL, ''), (7, 'g', NULL, '')"
    assert sorted(pipe.after(f"INSERT INTO t VALUES {rows}")) == ["1", "2", "4", "7"]
    letters = {each["change"]["after"]["id"]: each["reason"] for each in read_lines(pipe.service.home / "dead.jsonl")}
    assert list(letters) == [3, 5, 6] and "`tag`" in letters[5] and "max_content_length" in letters[6]


@on_mysql
def test_tables_that_share_an_index_lose_only_their_own(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "CREATE TABLE t2 LIKE t", "CREATE TABLE t3 LIKE t")
    pipe.start(rule("t*", index="all", id="{table}:{pk}"))
    many = ",".join(f"({row}, 'v')" for row in range(4500))
    pipe.settle(f"INSERT INTO t VALUES {many}", "INSERT INTO t2 VALUES (1, 'b')", "INSERT INTO t3 VALUES (1, 'c')")
    pipe.server.call("PUT", "/all/_doc/a-stranger", {"id": 0})
    pipe.server.call("PUT", f"/all/_doc/t:7?version={1 << 60}&version_type=external", {"id": 7})
    stranger = {"a-stranger": {"id": 0}}
    found = pipe.after("TRUNCATE t", "INSERT INTO t VALUES (7, 'new')", index="all")
    assert found == stranger | pipe.rows("t", "t:") | pipe.rows("t2", "t2:") | pipe.rows("t3", "t3:")
    assert pipe.after("DROP TABLE t2", "RENAME TABLE t3 TO t4", index="all") == stranger | pipe.rows("t", "t:")
    assert pipe.verify(status=1)[:-1] == ["missing all/t4:1"]
    create = (f"CREATE DATABASE {pipe.db}", f"USE {pipe.db}", "CREATE TABLE mark (id INT PRIMARY KEY)")
    assert pipe.after(f"DROP DATABASE {pipe.db}", *create, index="all") == stranger


@on_mysql
@on_one_server
def test_renames_and_tables_whose_ids_could_collide(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "CREATE TABLE t2 LIKE t", "CREATE TABLE kept LIKE t", "CREATE TABLE guarded LIKE t")
    rules = rule("t*", index="all") + rule("kept", on_truncate="keep") + rule("guarded", on_drop="stop")
    pipe.start('dead_letter = "dead.jsonl"' + rules)
    pipe.settle(*(f"INSERT INTO {table} VALUES (1, 'a')" for table in ("t", "kept", "guarded")))
    rows = pipe.rows()
    assert pipe.after("TRUNCATE t2", index="all") == rows
    assert pipe.after("TRUNCATE kept", index=f"{pipe.db}.kept") == rows
    copy = ("CREATE TABLE _t_gho LIKE t", "INSERT INTO _t_gho SELECT * FROM t")
    assert pipe.after(*copy, "RENAME TABLE t TO _t_del, _t_gho TO t", "DROP TABLE _t_del", index="all") == rows
    assert pipe.after("RENAME TABLE t TO t3", "INSERT INTO t3 VALUES (2, 'b')", index="all") == pipe.rows("t3")

    pipe.stops(f"its ids in the index all could be those of {pipe.db}.t3", "INSERT INTO t2 VALUES (1, 'other')")
    pipe.service.command("pipe", "skip", "search")
    pipe.stops('on_drop = "stop"', "DROP TABLE guarded")
    assert pipe.server.documents("all") == pipe.rows("t3") and pipe.server.documents(f"{pipe.db}.guarded") == rows


@on_mysql
@on_one_server
def test_another_pipes_documents_are_spared(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "CREATE TABLE u LIKE t")
    own = pipe.section(rule("t", index="all")).replace("include", f'exclude = ["{pipe.db}.u"]\ninclude')
    pipe.service.configure(pipe.scene.url, own + pipe.section('index = "all"', name="other", tables="u")).start()
    pipe.sql("INSERT INTO u VALUES (2, 'b')")
    pipe.service.wait_until(lambda: pipe.server.document("all", 2), "the other pipe")
    pipe.settle("INSERT INTO t VALUES (1, 'a')")
    assert "the pipe with the checkpoint other has written" in pipe.service.log
    assert any(line.startswith("skipped extra documents") for line in pipe.verify("--pipe", "search", "--repair"))
    pipe.stops("can't be told from those of the pipe with the checkpoint rowtap-checkpoints/other", "TRUNCATE t")
    assert sorted(pipe.server.documents("all")) == ["1", "2"]


@on_mysql
@on_one_server
def test_rows_without_a_key_or_a_column(pipe: SearchPipe) -> None:
    pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, w INT)", "CREATE TABLE n (id INT)", "CREATE TABLE u (id INT)")
    pipe.start(rule("u", id="{id}", id_is_unique=True))
    changes = (
        "INSERT INTO u VALUES (1), (2)",
        "UPDATE u SET id = 3 WHERE id = 1",
        "INSERT INTO t VALUES (1,1,1), (2,2,2)",
    )
    assert pipe.after(*changes, index=f"{pipe.db}.u") == pipe.rows("u")
    minimal = "SET binlog_row_image = 'MINIMAL'"
    assert pipe.after(minimal, "DELETE FROM t WHERE id = 1", "UPDATE t SET v = 5, w = 6") == pipe.rows()
    pipe.stops("without the column `w`", minimal, "UPDATE t SET v = 7")
    pipe.service.command("pipe", "skip", "search")
    pipe.settle("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, v)", "UPDATE t SET w = 8")
    assert "are made in another way now" in pipe.service.log
    pipe.stops("has no primary key", "INSERT INTO n VALUES (1)")


@on_mysql
def test_a_lost_index_stops_the_pipe_or_is_filled_again(pipe: SearchPipe) -> None:
    pipe.sql(TABLE)
    pipe.start()
    pipe.settle("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    pipe.server.call("DELETE", f"/{pipe.index}")
    pipe.stops("emptied or replaced", "INSERT INTO t VALUES (3, 'c')")
    assert f"the index {pipe.index} was deleted" in pipe.service.log
    pipe.service.command("pipe", "snapshot", "search")
    assert pipe.after() == pipe.rows()

    pipe.service.stop()
    pipe.server.call("DELETE", "/rowtap-checkpoints")
    pipe.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'unlogged'")
    pipe.start('recover = "snapshot"')
    assert pipe.after() == pipe.rows()


@on_mysql
@on_both_products
def test_an_index_that_is_restored_in_place_is_noticed(pipe: SearchPipe) -> None:
    pipe.sql(TABLE)
    pipe.start()
    pipe.settle("INSERT INTO t VALUES (1, 'a')")
    store = f"/_snapshot/{pipe.db}"
    pipe.server.call("PUT", store, {"type": "fs", "settings": {"location": pipe.db}})
    pipe.server.call("PUT", f"{store}/old?wait_for_completion=true", {"indices": pipe.index})
    pipe.settle("INSERT INTO t VALUES (2, 'b')")
    pipe.server.call("POST", f"/{pipe.index}/_close")
    pipe.server.call("POST", f"{store}/old/_restore?wait_for_completion=true", {"indices": pipe.index})
    pipe.stops("emptied or replaced")


@on_mysql
@on_one_server
def test_ids_that_change_their_form(pipe: SearchPipe) -> None:
    pipe.sql("CREATE TABLE t (id DECIMAL(4,1) PRIMARY KEY)")
    pipe.start(rule("t", index="all", id="t-old:{pk}"))
    pipe.settle("INSERT INTO t VALUES (1)", "ALTER TABLE t MODIFY id DECIMAL(4,2)", "INSERT INTO t VALUES (2)")
    assert "are made in another way now" in pipe.service.log
    pipe.service.stop()
    pipe.server.call("PUT", "/all/_doc/t-stranger", {"id": 0})
    pipe.start(rule("t", index="all", id="t-new:{pk}"))
    assert len(pipe.after("INSERT INTO t VALUES (3)", index="all")) == 4
    assert list(pipe.after("TRUNCATE t", index="all")) == ["t-stranger"]


@on_mysql
@on_one_server
def test_two_names_of_one_index_are_refused(pipe: SearchPipe) -> None:
    pipe.sql(TABLE)
    pipe.server.call("PUT", "/all", {"aliases": {"in-eu": {}, "in-us": {}}})
    pipe.start(rule("t", index="in-{v}"))
    rows = pipe.after("INSERT INTO t VALUES (1, 'eu')", index="all")
    pipe.stops("are names of one index", "UPDATE t SET v = 'us'")
    assert pipe.server.documents("all") == rows != {}


@on_mysql
@on_one_server
def test_a_table_that_is_renamed_out_of_the_pipe_loses_its_documents(pipe: SearchPipe) -> None:
    pipe.sql(TABLE)
    section = pipe.section(rule("t*", index="all")).replace("include", f'exclude = ["{pipe.db}.t_old"]\ninclude')
    pipe.service.configure(pipe.scene.url, section).start()
    assert pipe.after("INSERT INTO t VALUES (1, 'a')", index="all") == pipe.rows()
    assert pipe.after("RENAME TABLE t TO t_old", index="all") == {}


@on_mysql
@on_one_server
def test_a_row_gets_its_document_when_its_null_is_filled(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "INSERT INTO t VALUES (1, NULL), (2, NULL)")
    pipe.start(rule("t", index="in-{v}"))
    assert pipe.after("DELETE FROM t WHERE id = 2", "UPDATE t SET v = 'eu'", index="in-eu") == pipe.rows()


@on_mysql
@on_one_server
def test_every_shape_is_found(pipe: SearchPipe) -> None:
    ring = "((0 0,2 0,2 2,0 2,0 0))"
    shapes = ["POINT(1 1)", "MULTIPOINT(1 1,3 4)", "LINESTRING(0 0,2 2)", "MULTILINESTRING((0 0,2 2))"]
    shapes += [f"POLYGON{ring}", f"MULTIPOLYGON({ring})", "GEOMETRYCOLLECTION(MULTIPOINT(1 1,3 4),POINT(5 5))"]
    pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, g GEOMETRY)")
    pipe.start()
    pipe.settle(*(f"INSERT INTO t VALUES ({i}, ST_GeomFromText('{text}'))" for i, text in enumerate(shapes)))
    box = {"geo_shape": {"g": {"shape": {"type": "envelope", "coordinates": [[0.5, 1.5], [1.5, 0.5]]}}}}
    assert len(pipe.server.documents(pipe.index, box)) == len(shapes)


@on_mysql
@on_one_server
def test_options_that_a_field_lacks_are_told(pipe: SearchPipe) -> None:
    fields = {"v": {"type": "text"}, "w": {"type": "text", "analyzer": "english"}, "n": {"type": "double"}}
    pipe.server.call("PUT", f"/{pipe.index}", {"mappings": {"properties": fields}})
    pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT, w TEXT, n DECIMAL(30))")
    pipe.start(rule("t", mapping=dict.fromkeys("vw", json.dumps(fields["w"]))))
    pipe.settle("INSERT INTO t (id) VALUES (1)")
    assert re.findall(r"`(\w)` with other options", pipe.service.log) == ["v", "n"]


@on_mysql
@on_one_server
def test_an_alias_may_move_to_one_other_index(pipe: SearchPipe) -> None:
    pipe.sql(TABLE)
    pipe.server.call("PUT", "/first", {"aliases": {"front": {}}})
    pipe.server.call("PUT", "/second")
    pipe.start(rule("t", index="front"))
    assert pipe.after("INSERT INTO t VALUES (1, 'a')", index="first") == pipe.rows()
    move = [{"remove": {"index": "first", "alias": "front"}}, {"add": {"index": "second", "alias": "front"}}]
    pipe.server.call("POST", "/_aliases", {"actions": move})
    assert list(pipe.after("INSERT INTO t VALUES (2, 'b')", index="second")) == ["2"]
    assert "missing front/1" in pipe.verify("--repair") and pipe.server.documents("second") == pipe.rows()
    pipe.server.call("PUT", "/first/_alias/front")
    pipe.stops("front stands for several indexes")


@on_mysql
@on_both_products
def test_verify_finds_and_repairs(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "CREATE TABLE earlier (id INT PRIMARY KEY, d DATE)", "INSERT INTO earlier VALUES (1, NULL)")
    pipe.start()
    pipe.settle("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, '\"_source\":{')")
    pipe.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'x' WHERE id = 2")
    pipe.server.call("DELETE", f"/{pipe.index}/_doc/3")
    pipe.server.call("PUT", f"/{pipe.index}/_doc/4?version={1 << 61}&version_type=external", {"id": 4})
    pipe.server.call("PUT", f"/{pipe.db}.mark/_doc/1", {"id": 2})  # The pipe's last write.
    differences = ["extra t/1", "stale t/2", "missing t/3", "stale t/4", "stale mark/1", "missing earlier/1"]
    differences = sorted(line.replace(" ", f" {pipe.db}.") for line in differences)
    assert sorted(pipe.verify(status=1)[:-1]) == sorted(pipe.verify("--repair")[:-1]) == differences
    assert pipe.server.documents(pipe.index) == pipe.rows()
    assert pipe.server.fields(f"{pipe.db}.earlier")["d"]["type"] == "date"
    assert pipe.verify() == ["6 compared, 0 missing, 0 stale, 0 extra"]

    assert pipe.after("UPDATE t SET v = 'later'") == pipe.rows()
    assert f"another writer has given {pipe.index}/4 the version {1 << 61}" in pipe.service.log
    assert pipe.after("TRUNCATE earlier", index=f"{pipe.db}.earlier") == {}


@on_mysql
@on_one_server
def test_a_checkpoint_from_a_later_release_or_a_stranger_is_left_alone(pipe: SearchPipe) -> None:
    pipe.start()
    pipe.settle()
    pipe.service.stop()
    stored = pipe.server.call("GET", CHECKPOINT)["_source"]
    assert stored["version"] == 1
    pipe.service.start()
    for edit, words in (({"version": 2}, "from a later rowtap"), ({"runs": [[1, 2, 1 << 62, 3]]}, "or a damaged one")):
        pipe.server.call("PUT", CHECKPOINT, stored | edit)
        pipe.service.command("pipe", "resume", "search")
        pipe.stops(words)
        assert pipe.server.call("GET", CHECKPOINT)["_source"] == stored | edit


@on_mysql
@pytest.mark.parametrize("pipe", servers(*SHORT_FORM, among="elasticsearch"), indirect=True)
def test_logins_and_tls(pipe: SearchPipe) -> None:
    pipe.sql(TABLE, "INSERT INTO t VALUES (1, 'a')")
    anonymous = re.sub("//.*@", "//", pipe.server.url)

    def api_key(*privileges: str) -> str:
        role = {"indices": [{"names": [f"{pipe.db}.*", "rowtap-checkpoints"], "privileges": privileges}]}
        key = pipe.server.call("POST", "/_security/api_key", {"name": "k", "role_descriptors": {"pipe": role}})
        return str(key["encoded"])

    def retries(words: str, section: str) -> None:
        pipe.service.configure(pipe.scene.url, section).start().wait_for_problem("search", "retrying", words)
        pipe.service.stop()

    retries("check the URL's login", pipe.section(sink=pipe.server.url.replace(PASSWORD, PASSWORD + "2")))
    retries("TLS failed", pipe.section().replace("ca.pem", "other-ca.pem"))
    retries("TLS failed", pipe.section(sink=pipe.server.url.replace("localhost", "127.0.0.1")))
    retries("HTTP 403, security_exception", pipe.section(f'api_key = "{api_key("read")}"', anonymous))
    key = api_key("read", "write", "manage")
    pipe.start(f'api_key = "{key}"\nsnapshot = true', anonymous)
    assert pipe.after() == pipe.rows() != {}
    assert pipe.after("TRUNCATE t", "INSERT INTO t VALUES (2, 'b')") == pipe.rows()
    assert pipe.verify()[-1].endswith("0 missing, 0 stale, 0 extra")
    told = pipe.service.log + json.dumps(pipe.service.status())
    assert PASSWORD not in told and key not in told


@on_mysql
def test_wrong_settings_are_refused_at_the_start(scene: Scene, service: Service) -> None:
    scene.sql("CREATE TABLE t (id INT, line INT, v TEXT, PRIMARY KEY (id, line))")
    url = "opensearch://me:hush@127.0.0.1:1"
    for sink, keys, words in [
        ("opensearchs://me:hush@127.0.0.1", "", "+https"),
        ("opensearch://me:hush/x@127.0.0.1", "", "the form is"),
        ("opensearch://127.0.0.1,", "", "the form is"),
        (url, 'api_key = "hush"', "has a login too"),
        ("elasticsearch://127.0.0.1:1", 'api_key = "id:hush"', "`encoded` form"),
        (url, 'tls_ca = "rowtap.toml"', "opensearch+https://"),
        (url, 'index = "Users"', "no capitals"),
        (url, 'checkpoint_index = "a,b"', "no capitals"),
        (url, 'id = "{table}"', "names no column"),
        (url, 'id = "{id}{line}"', "run together"),
        (url, 'id = "{pk|raw}"', "|raw"),
        (url, 'id = "{id}"', "lacks `line` of the primary key"),
        (url, 'index_settings = "shards"', "JSON object"),
        (url, rule("t", index="{regoin}"), "names no column of"),
        (url, rule("t", mapping={"w": "keyword"}), "has no column `w`"),
        (url, rule("t", mapping={"v": "{type}"}), "that of v must be a type"),
        (url, rule("t") + rule("*"), "into the same index"),
    ]:
        section = f'[pipe.search]\ninclude = ["DB.*"]\nsink = "{sink}"\n{keys}'.replace("DB", scene.db)
        said = service.configure(scene.url, section).refusal()
        assert words in said and "rowtap.toml:" in said and "hush" not in said
