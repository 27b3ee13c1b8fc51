"""`rowtap verify`. What Redis should hold comes from SELECT."""

import json
import random
import re
import subprocess
import threading
from contextlib import ExitStack, contextmanager

import pymysql
import pytest
from redis_pipe import CHECKPOINT, Gate, RedisPipe
from redis_servers import Cluster, Watched
from scene import Scene
from servers import DIE_WITH_PARENT, PASSWORD, USER

from cli import PATIENCE_SECONDS, wait_until

one_server = pytest.mark.flavors("mariadb")
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), team INT, score DOUBLE)"
RULES = [
    {"key": "row:{id}"},
    {"type": "hash", "key": "user:{id}"},
    {"type": "hash", "key": "names", "field": "{id}", "value": "{name}"},
    {"type": "set", "key": "team:{team}"},
    {"type": "zset", "key": "scores", "score": "{score}"},
]


def insert(ids):
    return "INSERT INTO t VALUES " + ",".join(f"({id}, 'n{id}', {id % 3}, {id / 10})" for id in ids)


def by_select(pipe):
    """What RULES make of the table."""
    keys = {}
    for row in pipe.select("t"):
        id = str(row["id"])
        keys[f"row:{id}"] = row
        keys[f"user:{id}"] = {name: str(value).removesuffix(".0") for name, value in row.items()}
        keys.setdefault("names", {})[id] = row["name"]
        keys.setdefault(f"team:{row['team']}", set()).add(id)
        keys.setdefault("scores", {})[id] = row["score"]
    return keys


def in_redis(pipe):
    return {key: json.loads(value) if key.startswith("row:") else value for key, value in pipe.after().items()}


def entries_of(id):
    return [f"row:{id}", f"user:{id}", f"names field {id}", f"team:{id % 3} member {id}", f"scores member {id}"]


class Verify:
    """A run of the command. With `through`, it alone reaches Redis by that URL."""

    def __init__(self, pipe, *flags, through=None):
        config = pipe.service.config
        if through:
            config = config.with_name("through.toml")
            config.write_text(pipe.service.config.read_text().replace(pipe.target.url, through))
        self._stderr = config.with_name("verify.log")
        with self._stderr.open("w") as stderr:
            command = [*DIE_WITH_PARENT, pipe.service.program, "verify", config, *flags]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True)

    @property
    def stderr(self):
        return self._stderr.read_text()

    def ends(self, status):
        try:
            self.stdout = self.process.communicate(timeout=PATIENCE_SECONDS)[0]
        finally:
            self.process.kill()
        assert self.process.returncode == status and PASSWORD not in self.stderr, self.stdout[-3000:] + self.stderr
        return self

    def lines(self, start):
        return sorted(line for line in re.findall(r"^cache: (.*)", self.stdout, re.M) if re.match(start, line))

    @property
    def differences(self):
        return self.lines("missing|stale|extra|not repaired")


def finds_and_repairs(pipe, differences):
    before = pipe.after()
    assert Verify(pipe).ends(1).differences == sorted(differences)
    assert pipe.contents() == before
    repair = Verify(pipe, "--repair").ends(0)
    assert repair.differences == sorted(differences) and f" {len(differences)} repaired" in repair.stdout
    assert Verify(pipe).ends(0).differences == []


@pytest.fixture(scope="module")
def shared_cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture
def cluster_pipe(scene, service, shared_cluster):
    for node in shared_cluster.nodes:
        node.client.flushall()
    return RedisPipe(scene, service, shared_cluster)


@pytest.fixture(params=["redis_pipe", "cluster_pipe"])
def any_pipe(request, scene):
    return request.getfixturevalue(request.param)


def tell(pipe, verb, key, *words):
    target = pipe.target
    node = target.owner(target.slot(key)) if isinstance(target, Cluster) else target
    return node.client.execute_command(verb, key, *words)


@one_server
def test_each_drift_of_each_rule(any_pipe):
    pipe = any_pipe
    pipe.start(*RULES)
    pipe.after(TABLE, insert(range(1, 31)))
    assert "151 compared, 0 missing, 0 stale, 0 extra" in Verify(pipe).ends(0).stdout  # with one row of `mark`
    epoch = tell(pipe, "HGET", CHECKPOINT, "epoch")

    planted = {
        "missing row:1": ["DEL row:1"],
        "stale row:2": ["SET row:2 {}"],
        "extra row:99": ["SET row:99 {}"],
        "stale row:3 (wrong type)": ["DEL row:3", "RPUSH row:3 x"],
        "missing user:4": ["DEL user:4"],
        "stale user:5": ["HSET user:5 name other"],
        "stale user:6": ["HSET user:6 more 1"],
        "stale user:7": ["HDEL user:7 team"],
        "stale user:8 (wrong type)": ["SET user:8 x"],
        "extra user:99": ["HSET user:99 id 99"],
        "missing names field 9": ["HDEL names 9"],
        "stale names field 10": ["HSET names 10 other"],
        "extra names field 99": ["HSET names 99 x"],
        "missing team:0 member 12": ["SREM team:0 12"],
        "extra team:0 member 13": ["SADD team:0 13"],
        "extra team:7 member \\x1b": ["SADD team:7 \x1b"],
        "missing scores member 14": ["ZREM scores 14"],
        "stale scores member 15": ["ZADD scores 1.5000000000000002 15"],
        "extra scores member 99": ["ZADD scores 1 99"],
    }
    for command in [*sum(planted.values(), []), "SET team:2 x"]:
        tell(pipe, *command.split(" "))
    foreign = {"user:count": "1", "user:98": "another type", "row:1:visits": "2"}
    for key, value in foreign.items():
        tell(pipe, "SET", key, value)

    finds_and_repairs(pipe, [*planted, *(f"stale team:2 member {id} (wrong type)" for id in range(2, 31, 3))])
    assert [tell(pipe, "GETDEL", key) for key in foreign] == list(foreign.values())
    assert in_redis(pipe) == by_select(pipe)
    assert tell(pipe, "HGET", CHECKPOINT, "epoch") == epoch


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")  # the newest MySQL logs cascades
def test_changes_that_the_log_lacks(redis_pipe):
    pipe = redis_pipe
    pipe.start(*RULES, more=f'exclude = ["{pipe.db}.teams"]')
    pipe.after(
        "CREATE TABLE teams (id INT PRIMARY KEY)",
        "INSERT INTO teams VALUES (0), (1), (2)",
        TABLE[:-1] + ", FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE)",
        insert(range(1, 7)),
        "DELETE FROM teams WHERE id = 1",
    )
    pipe.sql("SET sql_log_bin = 0", insert([8]), "UPDATE t SET name = 'other' WHERE id = 2")
    gone = [f"extra {entry}" for id in (1, 4) for entry in entries_of(id)]
    changed = [f"stale {entry}" for entry in entries_of(2)[:3]]
    finds_and_repairs(pipe, gone + changed + [f"missing {entry}" for entry in entries_of(8)])
    assert in_redis(pipe) == by_select(pipe)


@one_server
def test_many_pages_through_sentinel(scene, service):
    with ExitStack() as stack:
        watched = Watched(stack)
        pipe = RedisPipe(scene, service, watched.master)
        pipe.sql(TABLE, insert(range(600)))
        pipe.start(*RULES, sink=f"{watched.sentinel.url}?master=main")
        pipe.after()
        watched.master.client.sadd("team:1", *range(1000, 2500))
        extra = [f"extra team:1 member {id}" for id in range(1000, 2500)]
        finds_and_repairs(pipe, extra + [f"missing {entry}" for id in range(600) for entry in entries_of(id)])
        assert in_redis(pipe) == by_select(pipe)


@one_server
def test_through_the_transforms(redis_pipe, redis):
    pipe = redis_pipe
    block = (
        f'[[pipe.cache.table]]\nmatch = "{pipe.db}.s*"\nas = "{pipe.db}.t"\nwhere = "team > 0"\ndrop = ["score"]\n'
        'mask = { name = "hidden" }\nrename = { team = "side" }'
    )
    pipe.sql(TABLE.replace(" t ", " s1 "), TABLE.replace(" t ", " s2 "))
    pipe.start({"type": "hash", "key": "user:{id}"}, {"key": "side:{side}", "value": "{id}"}, more=block)
    pipe.after(insert([1, 2, 3]).replace(" t ", " s1 "), insert([4, 5, 6]).replace(" t ", " s2 "))
    Verify(pipe).ends(0)

    pipe.sql("SET sql_log_bin = 0", "UPDATE s1 SET team = 2 - team, name = 'x'", "UPDATE s2 SET score = 0")
    redis.client.set("side:1", 1)  # as good as 4
    finds_and_repairs(pipe, ["extra user:2", "missing user:3"])
    rows = pipe.sql("SELECT id, team FROM s1 WHERE team > 0 UNION SELECT id, team FROM s2 WHERE team > 0")
    users = {f"user:{id}": {"id": str(id), "name": "hidden", "side": str(team)} for id, team in rows}
    assert pipe.contents() == users | {"side:1": "1", "side:2": "5"}


@one_server
def test_what_is_skipped(redis_pipe, redis):
    pipe = redis_pipe
    others = (
        f'[[pipe.cache.table]]\nmatch = "{pipe.db}.kept"\nexclude_operations = ["delete"]\n'
        f'[pipe.audit]\nsink = "file:audit.jsonl"\ninclude = ["{pipe.db}.t"]\n'
        f'[pipe.other]\nsink = "{redis.url}"\ninclude = ["{pipe.db}.twin"]\n[[pipe.other.rule]]\nkey = "both:{{id}}"'
    )
    pipe.sql(TABLE, "CREATE TABLE kept (id INT PRIMARY KEY)", "CREATE TABLE twin (id INT PRIMARY KEY)")
    pipe.start(
        {"key": "brief:{id}", "value": "{name}", "ttl": "1h"},
        {"key": "both:{id}"},
        {"key": "{id}"},
        {"type": "list", "key": "log"},
        {"type": "invalidate", "key": "page:{id}"},
        more=others,
    )
    pipe.after(insert([1, 2]), "INSERT INTO kept VALUES (1)", "DELETE FROM kept", "INSERT INTO twin VALUES (7)")
    wait_until(lambda: redis.has("both:7"), "the other pipe")
    redis.client.delete("brief:1")
    redis.client.mset({"brief:2": "other", "page:1": "cached", "page:9": "cached", "99": "mine"})
    before = pipe.contents()

    run = Verify(pipe, "--repair").ends(0)
    assert run.differences == ["stale brief:2"] and "audit: not verifiable" in run.stdout
    skipped = run.lines("skipped")
    for words in ("list rule", "invalidate rule", "missing keys like brief", "like both:", "like {id}", "kept"):
        assert sum(words in line for line in skipped) == 1, skipped
    assert pipe.contents() == before | {"brief:2": "n2"} and redis.client.ttl("brief:2") > 3000
    assert "not verifiable" in Verify(pipe, "--pipe", "audit").ends(1).stdout
    assert "no pipe cash" in Verify(pipe, "--pipe", "cash").ends(2).stderr


@one_server
def test_keys_of_a_table_that_the_pipe_no_longer_has_stay(redis_pipe):
    pipe = redis_pipe
    pipe.start({"table": "t*", "key": "row:{id}", "value": "{name}", "on_drop": "keep"})
    pipe.after(TABLE, insert([1]), "CREATE TABLE t2 AS SELECT 2 AS id, 'n2' AS name", "DROP TABLE t2")
    assert f"{pipe.db}.t2" in Verify(pipe, "--repair").ends(0).lines("skipped")[0]
    assert pipe.contents() == {"row:1": "n1", "row:2": "n2"}


@one_server
def test_keys_of_a_pipe_with_a_checkpoint_key_stay(redis_pipe, redis):
    pipe = redis_pipe
    service = pipe.configure({"key": "row:{id}", "value": "{name}"}, more='exclude = "*.theirs"')
    other = f'[pipe.other]\ninclude = "{pipe.db}.theirs"\nsink = "{redis.url}"\ncheckpoint_key = "rowtap:elsewhere"\n'
    service.config.write_text(service.config.read_text() + other + 'rule = [{key = "row:{id}", value = "{name}"}]')
    service.start()
    pipe.after(TABLE, insert([1]), "CREATE TABLE theirs LIKE t", "INSERT INTO theirs (id, name) VALUES (2, 'n2')")
    service.wait_until(lambda: redis.has("row:2"), "the other pipe")
    assert "rowtap:elsewhere" in Verify(pipe, "--repair").ends(0).lines("skipped")[0]
    assert redis.client.mget("row:1", "row:2") == ["n1", "n2"]


@one_server
def test_keys_under_an_earlier_primary_key_are_extra(redis_pipe):
    pipe = redis_pipe
    pipe.start({"key": "row:{pk}", "value": "{name}"})
    pipe.after(
        TABLE,
        insert([1, 2]),
        "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, team)",
        "DELETE FROM t WHERE id = 2",
    )
    finds_and_repairs(pipe, ["extra row:1", "extra row:2", "missing row:1:1"])
    assert pipe.contents() == {"row:1:1": "n1"}


@one_server
def test_a_filter_beyond_the_grants_is_refused(redis_pipe, scene):
    account = f"{scene.db}@'%'"
    scene.sql(
        f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}'",
        f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {account}",
        f"GRANT SELECT ON {scene.db}.* TO {account}",
    )
    scene.url = scene.url.replace(f"{USER}:", f"{scene.db}:")
    service = redis_pipe.configure({"key": "row:{id}"})
    service.config.write_text(service.config.read_text().replace(f"{scene.db}.*", f"{scene.db}*.*"))
    service.start()
    held = redis_pipe.after(TABLE, insert([1]))
    assert "GRANT SELECT" in Verify(redis_pipe, "--repair").ends(1).stderr and redis_pipe.contents() == held
    service.stop()
    scene.sql(f"DROP USER {account}")


@one_server
def test_a_locked_table_is_given_up(redis_pipe, scene):
    redis_pipe.start({"key": "row:{id}"})
    redis_pipe.after(TABLE, insert([1]))
    with scene.server.connect(database=scene.db) as root:
        root.query("LOCK TABLES t WRITE")
        assert "is locked" in Verify(redis_pipe, "--wait", "2s").ends(1).stderr


@one_server
def test_odd_keys_scores_and_a_table_without_a_key(redis_pipe, redis):
    pipe = redis_pipe
    pipe.start({"type": "hash", "key": "k:{bytes}"}, {"type": "zset", "key": "z", "value": "{bytes}", "score": "{at}"})
    pipe.after("CREATE TABLE t (bytes VARBINARY(9), at DATETIME(6), note TEXT)")
    pipe.sql(
        "SET sql_log_bin = 0",
        "INSERT INTO t VALUES ('', '1970-01-01', '2:3'), (x'00ff3a', '1970-01-02 00:00:00.1', ''), (NULL, NULL, NULL)",
    )
    run = Verify(pipe, "--repair").ends(0)
    assert run.differences == [
        f"missing {name}" for name in ("k:", r"k:\x00\xff%3A", "z member ", r"z member \x00\xff:")
    ]
    assert redis.raw.zrange("z", 0, -1, withscores=True) == [(b"", 0), (b"\0\xff:", 86400.1)]
    assert redis.raw.hgetall("k:") == {b"bytes": b"", b"at": b"1970-01-01 00:00:00.000000", b"note": b"2:3"}


@one_server
def test_a_row_that_the_sink_refuses_is_missing(redis_pipe):
    pipe = redis_pipe
    pipe.start({"type": "zset", "key": "scores", "score": "{name}"}, more='dead_letter = "dead.jsonl"')
    pipe.after(TABLE, insert([1]))
    [difference] = Verify(pipe, "--repair").ends(1).differences
    assert "refuses" in difference and "not a number" in difference


@one_server
def test_a_pipe_that_lags_or_stands_still(redis_pipe, service):
    pipe = redis_pipe
    pipe.sql(TABLE)
    pipe.configure(*RULES)
    assert "no checkpoint" in Verify(pipe, "--wait", "100ms").ends(1).stderr
    service.start()
    pipe.after(insert([1, 2]))
    service.command("pipe", "pause", "cache")
    pipe.sql("DELETE FROM t WHERE id = 1", insert([3]))
    before = pipe.contents()
    run = Verify(pipe, "--repair", "--wait", "200ms").ends(1)
    assert "it is paused" in run.stderr and not run.stdout and pipe.contents() == before

    run = Verify(pipe)
    wait_until(lambda: "waiting for the pipe" in run.stderr, "it to wait")
    service.command("pipe", "resume", "cache")
    assert run.ends(0).differences == []

    service.stop()
    Verify(pipe).ends(0)
    pipe.sql(insert([4]))
    assert "no service is running" in Verify(pipe, "--wait", "200ms").ends(1).stderr


@one_server
def test_a_running_snapshot_is_awaited(redis_pipe, scene):
    pipe = redis_pipe
    pipe.sql(TABLE, insert(range(20)))
    with scene.server.connect(database=pipe.db) as locker, locker.cursor() as sql:
        sql.execute("LOCK TABLES t WRITE")
        pipe.start(*RULES, more="snapshot = true")
        wait_until(lambda: pipe.target.client.hexists(CHECKPOINT, "position"), "a checkpoint")
        assert "not finished its snapshot" in Verify(pipe, "--wait", "200ms").ends(1).stderr
        run = Verify(pipe)
    assert "100 compared, 0 missing" in run.ends(0).stdout


@one_server
def test_ddl_makes_it_start_again(redis_pipe, redis):
    pipe = redis_pipe
    pipe.start(*RULES)
    pipe.after(TABLE, insert(range(10)))
    with Gate(redis) as gate:
        gate.hold_at(b"SCAN")
        run = Verify(pipe, "--repair", through=gate.url)
        gate.wait_until_holding()
        pipe.after("TRUNCATE t", insert([20]))
        gate.release()
        assert run.ends(0).differences == [] and "starts again" in run.stderr
    assert in_redis(pipe) == by_select(pipe)


# In each, the pipe's write leaves Redis as the repair has seen it.
RACES = {
    "delete of a missing key": (["DEL", "row:1"], ["DELETE FROM t WHERE id = 1"]),
    "add of a present member": (["SADD", "team:2", "5"], [insert([5])]),
    "there and back": (
        ["HSET", "names", "1", "old"],
        ["UPDATE t SET name = 'between'", "UPDATE t SET name = 'old'"],
    ),
}


@one_server
@pytest.mark.parametrize("race", RACES)
def test_a_repair_on_its_way_yields_to_a_newer_change(redis_pipe, redis, race):
    pipe = redis_pipe
    drift, statements = RACES[race]
    pipe.start(*RULES)
    pipe.after(TABLE, insert([1]))
    redis.client.execute_command(*drift)
    with Gate(redis) as gate:
        gate.hold_at(b"EVAL")
        run = Verify(pipe, "--repair", through=gate.url)
        gate.wait_until_holding()
        pipe.after(*statements)
        with redis.client.monitor() as monitor:
            gate.release()
            assert len(run.ends(0).differences) == 1
            redis.client.echo("the end")
            commands = list(iter(lambda: monitor.next_command()["command"], "ECHO the end"))
    assert not [command for command in commands if re.match(r"(SET|HSET|SREM) (row|names|team)", command)]
    assert in_redis(pipe) == by_select(pipe)


@one_server
def test_a_hold_keeps_a_clusters_pipe_back_and_lapses(cluster_pipe, shared_cluster):
    pipe = cluster_pipe
    pipe.start(*RULES)
    pipe.after(TABLE)
    clock = shared_cluster.owner(shared_cluster.slot(CHECKPOINT)).client.time
    end = (clock()[0] + 1.5) * 1000
    tell(pipe, "HSET", CHECKPOINT, "hold", int(end))
    pipe.sql(insert([1]))
    wait_until(lambda: shared_cluster.has("row:1"), "the row")
    seconds, micros = clock()
    assert seconds * 1000 + micros / 1000 >= end


@one_server
def test_no_repair_while_a_clusters_pipe_is_inside_a_batch(cluster_pipe, shared_cluster):
    pipe = cluster_pipe
    pipe.start(*RULES)
    pipe.after(TABLE, insert([1]))
    pipe.service.stop()
    assert 0 < int(tell(pipe, "HGET", CHECKPOINT, "writing")) <= int(tell(pipe, "HGET", CHECKPOINT, "batch"))
    tell(pipe, "HINCRBY", CHECKPOINT, "writing", 1000)
    tell(pipe, "DEL", "row:1")
    assert "no repair got between" in Verify(pipe, "--repair", "--wait", "1ms").ends(1).stderr
    assert not shared_cluster.has("row:1") and not tell(pipe, "HEXISTS", CHECKPOINT, "hold")


@contextmanager
def load(scene):
    """Row 0 changes all the time. Others up to 200 come, go, change and take other keys."""
    stop = threading.Event()
    commits, failures = [], []

    def write(seed):
        chance = random.Random(seed)
        with scene.server.connect(database=scene.db) as root, root.cursor() as sql:
            while not stop.wait(0.002):
                id, other = chance.randint(1, 200), chance.randint(1, 200)
                statements = [
                    "UPDATE t SET score = score + 1, team = (team + 1) % 3 WHERE id = 0",
                    f"REPLACE INTO t VALUES ({id}, 'r{other}', {other % 3}, {other})",
                    f"UPDATE t SET name = {other}, team = {other % 3} WHERE id BETWEEN {max(id - 5, 1)} AND {id}",
                    f"UPDATE IGNORE t SET id = {other} WHERE id = {id}",
                    f"DELETE FROM t WHERE id = {id}",
                ]
                try:
                    commits.append(sql.execute(chance.choice(statements) if seed else statements[0]))
                except pymysql.Error as error:
                    if error.args[0] != 1213:  # a deadlock
                        failures.append(error)

    writers = [threading.Thread(target=write, args=[seed]) for seed in range(3)]
    for writer in writers:
        writer.start()
    try:
        wait_until(lambda: len(commits) > 20, "the load")
        yield
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert not failures


def is_right_under_load(pipe, scene, runs):
    pipe.start(*RULES)
    pipe.after(TABLE, insert(range(400)))
    with load(scene):
        for _ in range(runs):
            assert Verify(pipe).ends(0).differences == []
        pipe.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id >= 350", insert(range(400, 450)))
        for id in range(1, 200):  # the load may mend these first
            tell(pipe, "DEL", f"row:{id}")
        found = [
            line
            for line in Verify(pipe, "--repair").ends(0).differences
            if not re.fullmatch(r"missing row:1?\d?\d", line)
        ]
    drifts = [("extra", range(350, 400)), ("missing", range(400, 450))]
    assert found == sorted(f"{kind} {entry}" for kind, ids in drifts for id in ids for entry in entries_of(id))
    assert in_redis(pipe) == by_select(pipe)


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_under_load(redis_pipe, scene, full):
    is_right_under_load(redis_pipe, scene, 20 if full else 2)


@one_server
def test_under_load_on_a_cluster(cluster_pipe, scene, full):
    is_right_under_load(cluster_pipe, scene, 20 if full else 2)


@pytest.mark.flavors("mysql-5.7")
def test_under_load_without_gtids(start_server, service, redis, full):
    scene = Scene(start_server(gtid=False))
    pipe = RedisPipe(scene, service, redis)
    is_right_under_load(pipe, scene, 20 if full else 2)
    scene.server.rotate()
    Verify(pipe).ends(0)


@one_server
def test_a_hot_row_is_compared_too(redis_pipe, scene):
    pipe = redis_pipe
    pipe.start({"key": "hot:{id}", "value": "{score}"})
    pipe.after(TABLE, insert([0]))
    pipe.configure({"key": "hot:{id}", "value": "not {score}"})
    with load(scene):
        assert "stale hot:0" in Verify(pipe).ends(1).differences
