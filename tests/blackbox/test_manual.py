"""The READMEs and docs/ tell the truth: their examples work, and what they quote or link to exists."""

import os
import re
import shutil
import subprocess
import tomllib
from contextlib import ExitStack
from functools import cache

import pytest
from certificates import make_certificates, tls_options
from http_receiver import Receiver
from manual import BLOCKS, PAGES, ROOT, Command, Page, completed, messages_in_source
from manual_stage import Shop, Stage
from servers import DIE_WITH_PARENT, Server

from cli import PATIENCE_SECONDS, ids
from service import file_sink, read_lines

pytestmark = pytest.mark.flavors("mysql-8.4")
CONFIGURATIONS = [block for block in BLOCKS if block.language == "toml"]


@pytest.fixture(scope="module")
def shop(flavor, tmp_path_factory):
    files = make_certificates(tmp_path_factory.mktemp("shop"))
    with Server(flavor, *tls_options(files)) as server:
        yield Shop(server, files)


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def stage(shop, service, redis, receiver):
    with ExitStack() as cleanup:
        yield Stage(shop, service, redis, receiver, cleanup)


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.commands], ids=str)
def test_commands_succeed(stage, block):
    for command in block.commands:
        assert "rowtap: error" not in stage.run(command)


@pytest.mark.parametrize("block", CONFIGURATIONS, ids=str)
def test_configurations_load(stage, block):
    config = completed(block)
    stage.configure(config)
    listed = stage.run(Command(["run", "--check", "rowtap.toml"], {}))
    assert [name for name in config.get("pipe", {}) if name not in listed] == []


@pytest.mark.parametrize("block", [b for b in CONFIGURATIONS if re.search(r"^data_dir\b", b.text, re.M)], ids=str)
def test_whole_configurations_run(stage, block, request):
    config = tomllib.loads(block.text)
    if "cluster" in config:
        stage.zookeeper = request.getfixturevalue("zookeeper").address + "/manual"
    stage.configure(config)
    stage.start_service()
    assert {pipe["name"] for pipe in stage.service.status()["pipes"]} == set(config.get("pipe", {}))
    stage.service.stop()


def test_every_key_is_described():
    readers = r"\w*texts?|text_table|flag|integer|duration|bytes|choice|scalar|path|\w*sections?"
    folders = ("canal", "cluster", "pipe", "service", "sink")
    source = "".join(path.read_text() for folder in folders for path in (ROOT / "src" / folder).rglob("*.cc"))
    keys = set(re.findall(rf'(?:\.|->)(?:{readers})\(\s*"(\w+)"', source))
    described = {word for page in PAGES for span in page.spans for word in re.findall(r"\w+", span)}
    assert "checkpoint_key" in keys and keys - described == set()


def test_commands_in_running_text_have_those_flags(rowtap):
    @cache
    def help_of(*command):
        return subprocess.run([rowtap, *command, "--help"], capture_output=True, text=True, check=True).stdout

    unknown = []
    for page in PAGES:
        for span in page.spans:
            if not (found := re.match(r"rowtap ((?:[a-z][a-z-]* ?)*)", span)):
                continue
            command = []
            for word in found[1].split():
                if "Subcommands:" not in help_of(*command):
                    break
                if not re.search(rf"^  {word} ", help_of(*command), re.MULTILINE):
                    unknown.append(f"{page}: {span}")
                    break
                command.append(word)
            flags = re.findall(r"(?<= )--[a-z-]+", span)
            if not all(re.search(rf"{flag}(?![\w-])", help_of(*command)) for flag in flags):
                unknown.append(f"{page}: {span}")
    assert unknown == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_and_paths_lead_somewhere(page):
    broken = []
    for link in page.links:
        file, _, anchor = link.partition("#")
        target = page.path.parent / file if file else page.path
        if not target.exists() or (anchor and anchor not in Page(target).anchors):
            broken.append(link)
    for span in page.spans:
        path = re.match(r"(benchmarks|examples|include|packaging|scripts|src|tests)/[\w./*-]*", span)
        if path and not re.search(r"\b[A-Z]{4,}\b", path[0]) and not any(ROOT.glob(path[0])):  # NAME is any name
            broken.append(span)
    assert broken == []


def test_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/.*?)\)", Page(ROOT / "README.md").section("Documentation"))
    assert sorted(listed) == sorted(str(page) for page in PAGES if page.path.parent.name == "docs")


@pytest.mark.parametrize(("readme", "heading"), [("README.md", "Speed"), ("README.zh.md", "性能")])
def test_headline_figures_are_measured_ones(readme, heading):
    def figures(text):
        return set(re.findall(r"\d+(?:[.,]\d+)*", text))

    claimed = figures(Page(ROOT / readme).section(heading))
    assert claimed and claimed - figures(Page(ROOT / "docs/performance.md").text) == set()


def test_troubleshooting_quotes_real_messages():
    tables = re.findall(r"^\| Message \|.*\n.*\n((?:\|.*\n)+)", Page(ROOT / "docs/troubleshooting.md").text, re.M)
    quoted = [row.split(" | ")[0].strip("|` ") for table in tables for row in table.splitlines()]
    source = "\n".join(messages_in_source())
    # The dots stand for placeholders of the message's format.
    invented = [text for text in quoted if not re.search(r"\{.*\}".join(map(re.escape, text.split("…"))), source)]
    assert quoted and invented == []


def test_operations_names_real_alerts():
    shipped = set(re.findall(r"alert: (\w+)", (ROOT / "packaging/alerts.yml").read_text()))
    named = {span for span in Page(ROOT / "docs/operations.md").spans if span.startswith("Rowtap")}
    assert named and named - shipped == set()


def test_a_restored_backup_goes_on_as_operations_says(scene, service, redis, tmp_path):
    def insert(number):
        scene.sql(f"INSERT INTO t VALUES ({number})")
        service.wait_for_ids("audit", list(range(1, number + 1)))
        service.wait_until(lambda: redis.client.llen("log") >= number, "the list")
        service.stop()

    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    rule = 'rule = [{ type = "list", key = "log", value = "{id}" }]'
    service.configure(scene.url, f'[pipe.audit]\n{file_sink("audit")}\n[pipe.log]\nsink = "{redis.url}"\n{rule}')
    service.start()
    insert(1)
    shutil.copytree(service.data, tmp_path / "backup")
    service.start()
    insert(2)
    shutil.rmtree(service.data)
    shutil.copytree(tmp_path / "backup", service.data)
    service.start()
    insert(3)
    assert redis.client.lrange("log", 0, -1) == ["1", "2", "3"]
    assert ids(read_lines(service.home / "audit.jsonl.stray")) == [2]


@pytest.mark.flavors("mariadb")
def test_readme_shows_the_demos_own_output(rowtap, flavor):
    def timeless(text):
        return re.sub(r'"(ts|pos)":"[^"]*"', "", text)

    environment = os.environ | {"ROWTAP": str(rowtap)}
    demo = [*DIE_WITH_PARENT, ROOT / "scripts/demo"]
    printed = timeless(subprocess.check_output(demo, env=environment, text=True, timeout=PATIENCE_SECONDS))
    shown = next(block.text for block in Page(ROOT / "README.md").blocks if not block.language)
    assert [part for part in timeless(shown).split("…\n") if part not in printed] == []
