"""Colours and progress bars are for terminals alone."""

import re

import pytest
from help_texts import output_of
from sql_scripts import on_terminal

pytestmark = pytest.mark.flavors("mysql-8.4")
COLOR = re.compile(r"\x1b\[\d+m")


@pytest.mark.parametrize("name", ["check", "init", "decode"])
def test_colours(cli, scene, tmp_path, name):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    words = [name, "--source", scene.url, "--include", scene.db]
    if name == "init":
        words += ["--output", tmp_path / "rowtap.toml", "--overwrite"]
    if name == "decode":
        words = [name, "--format", "table", *scene.files()]
    plain = output_of(*cli.command(*words), env={"TERM": "xterm", "PATH": "/usr/bin"})
    assert plain and "\x1b" not in plain

    def shown(**environment):
        return on_terminal(cli, "stdout", *words, **environment).replace("\r\n", "\n")

    colored = shown(TERM="xterm", NO_COLOR="")
    assert colored != plain == COLOR.sub("", colored)
    assert shown(TERM="xterm", NO_COLOR="1") == plain
    assert shown(TERM="dumb", NO_COLOR="") == plain


def test_json_has_no_colours_on_a_terminal(cli, scene):
    shown = on_terminal(cli, "stdout", "check", "--source", scene.url, "--json", TERM="xterm", NO_COLOR="")
    assert shown.startswith('{"ok":true') and "\x1b" not in shown


def test_progress_bars(cli, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    words = ["snapshot", "--source", scene.url, "--include", scene.db]
    report = f"rowtap: copied {scene.db}.t: 1 row"
    drawn = on_terminal(cli, "stderr", *words, TERM="xterm", NO_COLOR="1")
    assert "\r[-" in drawn and not COLOR.search(drawn)
    assert on_terminal(cli, "stderr", *words, TERM="dumb") == report + "\r\n"
    assert cli.run(*words, TERM="xterm").stderr == report + "\n"
