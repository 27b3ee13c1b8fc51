"""The ways to hand binlog files to `decode`."""

import gzip
import shutil
import subprocess

import pytest

from cli import ids, row_events


@pytest.fixture
def files(scene):
    """Three closed files with rows 1 and 2, 3, and 4 and 5. The table changes in the second."""
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(20))", "INSERT INTO t VALUES (1, 'one'), (2, 'two')")
    scene.server.rotate()
    scene.sql("ALTER TABLE t CHANGE a b VARCHAR(20)", "INSERT INTO t VALUES (3, 'three')")
    scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (4, 'four')", "INSERT INTO t VALUES (5, 'five')")
    return scene.files()


def assert_whole(outcome, scene):
    first, second, third, fourth = ((t.name, t.pos) for t in scene.row_transactions())
    assert [(event["after"], (event["tx"], event["pos"])) for event in row_events(outcome.done_quietly())] == [
        ({"id": 1, "a": "one"}, first),
        ({"id": 2, "a": "two"}, first),
        ({"id": 3, "b": "three"}, second),
        ({"id": 4, "b": "four"}, third),
        ({"id": 5, "b": "five"}, fourth),
    ]


def copy(files, folder):
    return [folder / shutil.copy(file, folder) for file in files]


def pack(file, folder, how):
    data = file.read_bytes()
    packed = gzip.compress(data) if how == "gz" else subprocess.check_output(["zstd", "-q"], input=data)
    (folder / f"{file.name}.{how}").write_bytes(packed)
    return folder / f"{file.name}.{how}"


def test_files_in_a_row(cli, scene, files):
    assert_whole(cli.decode(*files), scene)


def test_directory_ignores_what_is_no_binlog(cli, scene, files, tmp_path):
    copy(files, tmp_path)
    (tmp_path / "notes.txt").write_text("not a binlog")
    (tmp_path / "ibdata1").write_bytes(bytes(4096))
    (tmp_path / "shop").mkdir()
    assert_whole(cli.decode(tmp_path), scene)


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_directory_orders_by_number(cli, files, tmp_path):
    for file, number in zip(files, (999998, 999999, 1000000)):
        shutil.copy(file, tmp_path / f"binlog.{number}")
    assert ids(cli.decode(tmp_path).done()) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("prefix", ["./", "/a/folder/on/the/server/"])
def test_index_file_of_a_copy(cli, scene, files, tmp_path, prefix):
    copy(files, tmp_path)
    (tmp_path / "binlog.index").write_text("".join(f"{prefix}{file.name}\n" for file in files))
    assert_whole(cli.decode(tmp_path / "binlog.index"), scene)


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_index_file_and_data_directory_of_a_running_server(cli, start_server):
    server = start_server()
    server.query("CREATE DATABASE d", "CREATE TABLE d.t (id INT)", "INSERT INTO d.t VALUES (1)")
    server.stop()
    server.start()
    server.query("INSERT INTO d.t VALUES (2)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (3)")
    for source in (server.data / "binlog.index", server.data):
        assert ids(cli.decode(source).done_quietly()) == [1, 2, 3]


@pytest.mark.parametrize("how", ["gz", "zst"])
def test_compressed_files(cli, scene, files, tmp_path, how):
    packed = [pack(file, tmp_path, how) for file in files]
    assert_whole(cli.decode(*packed), scene)
    assert_whole(cli.decode(tmp_path), scene)
    assert ids(cli.decode("-", stdin=packed[0].read_bytes()).done_quietly()) == [1, 2]


def test_standard_input(cli, scene, files):
    events = row_events(cli.decode("-", stdin=files[0].read_bytes()).done_quietly())
    transaction = scene.row_transactions()[0]
    assert [(event["after"]["a"], event["tx"]) for event in events] == [(a, transaction.name) for a in ("one", "two")]
    assert events[0]["pos"].endswith(f":{transaction.start}")


def test_file_still_being_written(cli, scene):
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)")
    assert ids(cli.decode(scene.server.data / scene.first).done_quietly()) == [1, 2]


def test_gap_between_files_is_reported(cli, files, tmp_path):
    """The missing file renames a column, so the rows after it must not come under the old name in silence."""
    kept = copy([files[0], files[2]], tmp_path)
    for sources in (kept, [tmp_path]):
        outcome = cli.decode(*sources)
        assert all(file.name in outcome.warnings[0] for file in kept), outcome
        assert ids(outcome.events[:4]) == [1, 2]
        assert not any(event["after"].get("a") in ("four", "five") for event in row_events(outcome.events))


def test_index_naming_a_missing_file(cli, files, tmp_path):
    copy([files[0], files[2]], tmp_path)
    (tmp_path / "binlog.index").write_text("".join(f"./{file.name}\n" for file in files))
    assert ids(cli.decode(tmp_path / "binlog.index").stopped("binlog.index", "entry 2")) in ([], [1, 2])


def test_nothing_to_read(cli, tmp_path):
    assert cli.decode(tmp_path / "absent.000001").stopped("absent.000001") == []
    assert cli.decode(tmp_path).stopped(str(tmp_path)) == []


def test_file_given_twice_is_refused(cli, files):
    assert ids(cli.decode(files[0], files[0]).stopped("twice", status=2)) == [1, 2]


def test_gtid_set_that_ends_before_the_files_is_refused(cli, scene, files):
    seen = scene.row_transactions()[0].name.replace(":", ":1-")
    assert cli.decode(files[2], "--from", seen).stopped("the files before") == []


def test_until_in_a_file_of_another_name_is_refused(cli, files):
    cli.decode(*files, "--until", "mysql-bin.000001:4").stopped("--until", status=2)


def test_last_file_cut_between_transactions_is_warned_of(cli, scene, files):
    cut = files[0].read_bytes()[: scene.row_transactions()[0].end]
    outcome = cli.decode("-", stdin=cut)
    assert ids(outcome.done()) == [1, 2]
    assert len(outcome.warnings) == 1 and "cut short" in outcome.warnings[0]
