"""The status page, in Chromium, on a real service."""

import json
import re
import threading

import pytest
from browser import Browser, PrefixProxy
from http_receiver import Receiver
from selenium.webdriver.common.keys import Keys
from servers import PASSWORD, NotInstalled

from service import TOKEN, file_sink

pytestmark = pytest.mark.flavors("mysql-8.4")

SOURCE = "#sources [data-key=db]"
OUT = "#pipes [data-key=out]"
# A table's name, and how it is shown.
HOSTILE_NAMES = {
    "<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    "</td><script>alert(1)</script>": "</td><script>alert(1)</script>",
    "\"'&amp;${x}\\": "\"'&amp;${x}\\",
    "a\u202eb\nc": "a\\u202eb\\u000ac",
    "订单": "订单",
    "W" * 64: "W" * 64,
}

# Gives the texts that lack WCAG's contrast of 4.5 against what lies behind them.
FAINT_TEXTS = """
const channels = (color) => color.match(/[\\d.]+/g).map(Number);
const luminance = (color) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
  const share = channels(color)[i] / 255;
  return sum + weight * (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
}, 0.05);
const behind = (e) => {
  const color = getComputedStyle(e).backgroundColor;
  return channels(color)[3] === 0 ? behind(e.parentElement) : color;
};
return [...document.body.querySelectorAll("*")].filter((e) => e.checkVisibility() && e.innerText).filter((e) => {
  const ratio = luminance(getComputedStyle(e).color) / luminance(behind(e));
  return Math.max(ratio, 1 / ratio) < 4.5;
}).map((e) => e.innerText);
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    try:
        started = Browser(tmp_path_factory.mktemp("browser"))
    except NotInstalled as reason:
        pytest.skip(str(reason))
    with started:
        yield started


@pytest.fixture
def page(browser):
    browser.emulate()
    yield browser
    complaints = [line for line in browser.console() if "Failed to load resource" not in line]
    browser.driver.get("about:blank")
    assert complaints == []


def fact(card, name):
    return f'{card} .facts [data-key="{name}"] dd'


def give_token(page, token=TOKEN):
    page.type("#token", token + Keys.ENTER)


@pytest.mark.threaded
def test_a_fresh_page_shows_the_recent_past_and_names_as_text(page, sink_table, scene):
    for name in HOSTILE_NAMES:
        scene.sql(f"CREATE TABLE `{name}` (id INT PRIMARY KEY)")
    service = sink_table.configure(out=file_sink("out"), constructor=file_sink("other")).start()
    sink_table.insert(500, note="'a-row-value'")
    for name in HOSTILE_NAMES:
        scene.sql(f"INSERT INTO `{name}` VALUES (1)")
    service.wait_until(lambda: len(service.pipe("out")["changes"]) == len(HOSTILE_NAMES) + 1, "the rows")

    def is_over():
        rates = [sample[2] for sample in json.loads(service.get("/api/overview")[1])["history"]["pipes"].get("out", [])]
        return any(rates) and rates[-1] == 0

    service.wait_until(is_over, "the burst to lie in the past")
    page.open(service.port)
    assert page.texts("#summary") == ["Healthy"] and page.texts("main .state") == ["running"] * 3
    assert page.texts(f"{OUT} .rate .value") == ["0/s"] and page.texts(f"{OUT} .lag .value") == ["0 s"]
    chart = "return document.querySelector(arguments[0] + ' .rate svg')"
    assert re.fullmatch(r"Changes over the last \d min: at most [1-9][\d.]*/s", page.run(chart + ".ariaLabel", OUT))
    assert page.run(chart + ".querySelector('.line').getBBox().height", OUT) > 30
    file = scene.sql("SHOW BINARY LOGS")[-1][0]
    page.wait_for(fact(OUT, "Position"), f"{file}:")
    assert re.fullmatch(r"[\d.]+ KiB of 64 GiB", page.texts(fact(SOURCE, "Relay log"))[0].strip())
    page.wait_for(fact(SOURCE, "Binlog purge"), "in 29 d 23 h or later")

    tables = dict(zip(page.texts("#tables td:first-child"), page.texts("#tables td:last-child")))
    assert next(iter(tables)) == f"{scene.db}.t"
    assert tables == {f"{scene.db}.t": "500"} | {f"{scene.db}.{shown}": "1" for shown in HOSTILE_NAMES.values()}
    assert page.run("return document.querySelectorAll('main img, main script').length") == 0
    everything = page.driver.page_source + service.get("/api/overview")[1]
    assert not any(secret in everything for secret in ("a-row-value", PASSWORD, TOKEN))
    assert all(url.startswith(f"http://127.0.0.1:{service.port}/") for url in page.requests())
    assert page.console() == []


def test_the_policy_allows_no_markup_and_no_other_origin(page, sink_table):
    service = sink_table.configure(out=file_sink("out")).start()
    page.open(service.port)
    assert page.run("try { document.body.innerHTML = '<b>' } catch (error) { return error.name }") == "TypeError"
    with Receiver() as other:
        send = "return fetch(arguments[0], {method: 'POST', mode: 'no-cors'}).then(() => 'sent', () => 'blocked')"
        assert page.run(send, other.origin) == "blocked" and other.posts == []
    assert any("connect-src" in line for line in page.console())


def test_an_error_shows_its_remedy_but_no_key_and_stays_after_it_has_passed(page, sink_table, scene, redis):
    table = "<b>people"
    scene.sql(f"CREATE TABLE `{table}` (email VARCHAR(50) PRIMARY KEY)")
    rule = f'[[pipe.out.rule]]\ntable = "{scene.db}.*"\ntype = "list"\nkey = "to:{{pk}}"'
    service = sink_table.configure(out=f'sink = "{redis.url}"\n{rule}').start()
    redis.client.set("to:ann@example.com", "no list")
    scene.sql(f"INSERT INTO `{table}` VALUES ('ann@example.com')")
    assert service.wait_for_state("out", "stopped").count("ann@example.com") == 2

    page.open(service.port)
    assert page.texts("#summary") == ["1 problem"] and page.texts(f"{OUT} .state") == ["stopped"]
    message = page.wait_for(f"{OUT} .message", f"refuses the insert of {scene.db}.{table} (…) in ")
    assert "WRONGTYPE" in message and "delete the key" in message and "rowtap pipe skip out" in message
    assert "ann@" not in page.driver.page_source + service.get("/api/overview")[1]

    redis.client.delete("to:ann@example.com")
    page.click('[aria-label="Resume out"]')
    give_token(page)
    page.wait_for("#summary", "Healthy")
    page.open(service.port)
    assert message in page.wait_for(f"{OUT} .callout", "Last error, ")
    assert service.pipe("out")["last_error"] == message and service.pipe("out")["problem"] == ""


def test_commands_need_the_token_and_a_rewind_a_confirmation(page, sink_table, scene):
    service = sink_table.configure(out=file_sink("out")).start()
    sink_table.insert(2)
    service.wait_for_ids("out", [1, 2])
    page.open(service.port)

    page.click('[aria-label="Pause out"]')
    give_token(page, "wröng令")
    page.wait_for("#token-dialog", "refused that token")
    assert service.pipe("out")["state"] == "running"
    give_token(page)
    page.wait_for(f"{OUT} .state", "paused")
    assert service.pipe("out")["state"] == "paused"
    # The focus has come back from the dialog, and outlasts updates.
    assert page.driver.switch_to.active_element.accessible_name == "Resume out"
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)
    service.wait_for_state("out", "running")
    page.wait_for(f"{OUT} .state", "running")

    def rewind(to, button):
        page.click('[aria-label="Rewind out"]')
        page.type("#rewind-to", to + Keys.ENTER)
        page.wait_for("#confirm-title", f"Rewind out to “{to}”?")
        page.click(f"#confirm-dialog {button}")

    rewind(scene.start, ".cancel")
    rewind("<i>nonsense", ".danger")
    assert "--to" in page.wait_for(f"{OUT} .outcome", "Failed")
    assert "is to go on" not in service.log
    rewind(scene.start, ".danger")
    page.wait_for(f"{OUT} .outcome", f"is to go on from {scene.start}")
    service.wait_for_ids("out", [1, 2, 1, 2])

    stores = "localStorage, sessionStorage, document.cookie, location.href, history.state, token.value"
    assert (
        page.run(f"return JSON.stringify([{stores}])") == f'[{{}},{{}},"","http://127.0.0.1:{service.port}/",null,""]'
    )
    assert TOKEN not in page.driver.page_source + "".join(page.requests())
    page.click("#lock")
    page.click('[aria-label="Pause out"]')
    page.click("#token-dialog .cancel")
    assert service.pipe("out")["state"] == "running"


def test_without_a_token_there_are_no_buttons(page, sink_table):
    service = sink_table.configure(out=file_sink("out"))
    service.config.write_text(service.config.read_text().replace(f'token = "{TOKEN}"', ""))
    page.open(service.start().port)
    assert page.texts("button") == [] and "admin.token" in page.texts("#read-only")[0]


def test_under_a_prefix_it_works_and_says_when_the_service_is_gone(page, sink_table):
    service = sink_table.configure(out=file_sink("out"), old=file_sink("old")).start()
    with PrefixProxy(service.port) as proxy:
        page.open(proxy.server_port, proxy.prefix)
        page.click('[aria-label="Pause out"]')
        give_token(page)
        page.wait_for("#summary", "1 pipe paused")
        assert all(proxy.prefix in url for url in page.requests())

        service.stop()
        page.wait_for("#unreachable", "can’t be reached")
        assert page.driver.title == "Unreachable · rowtap"
        page.click('[aria-label="Resume out"]')
        page.wait_for(f"{OUT} .outcome", "no answer")

        sink_table.configure(out=file_sink("out")).start()
        page.wait_for("#pipes [data-key=old] .state", "removed")
        assert page.texts("#unreachable") == [] and page.texts("#pipes [data-key=old] button") == []

        service.config.write_text("<b>")
        service.reload()
        page.wait_for("#reload", "The last reload was refused")


def test_a_snapshot_shows_its_progress(page, sink_table, scene):
    sink_table.insert(5000)
    scene.sql("ANALYZE TABLE t")
    may_answer = threading.Event()
    with Receiver() as receiver:
        receiver.answer = lambda _: (200 if may_answer.is_set() else 503, {})
        service = sink_table.configure(out=f'sink = "{receiver.origin}"\nsnapshot = true').start()
        page.open(service.port)
        words = page.wait_for(f"{OUT} .snapshot", f"Copying {scene.db}.t")
        assert re.search(r": [\d,]+ of about \d,\d{3} rows$", words.strip())
        page.wait_for(f"{OUT} .callout", "HTTP 503")
        may_answer.set()
        page.wait_for(fact(OUT, "Copied"), "1 table")
        assert page.texts(f"{OUT} .snapshot") == []


def test_a_standby_shows_the_nodes_and_passes_commands_on(page, nodes):
    nodes.add_pipe("out", "stdout")
    nodes.start()
    page.open(nodes.b.port)
    page.wait_for("#cluster tbody tr", "b (this node)")
    assert page.texts("#cluster td") == ["a", "leader", "db", "b (this node)", "standby", "–"]
    assert page.texts(fact(SOURCE, "Leader")) == ["a"]
    page.wait_for(f"{OUT} .state", "standby")
    page.click('[aria-label="Pause out"]')
    give_token(page)
    nodes.a.wait_for_state("out", "paused")
    nodes.a.stop()
    page.wait_for(fact(SOURCE, "Leader"), "b")


def test_it_fits_a_phone_and_can_be_read_in_light_and_dark(page, sink_table, scene):
    scene.sql(f"CREATE TABLE {'W' * 64} (id INT PRIMARY KEY)")
    with Receiver() as receiver:
        receiver.answer = lambda post: (int(post.path[1:]), {})
        hooks = {f"hook{status}": f'sink = "{receiver.origin}/{status}"' for status in (400, 503)}
        service = sink_table.configure(out=file_sink("out"), **hooks).start()
        scene.sql(f"INSERT INTO {'W' * 64} VALUES (1)")
        page.open(service.port)
        page.wait_for("#summary", "2 problems")
        page.wait_for("#tables td", "W" * 64)
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate(width=320, scheme=scheme)
            assert page.run("return document.documentElement.scrollWidth") <= 320
            assert page.run(FAINT_TEXTS) == []
            backgrounds.add(page.run("return getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        tree = page.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
        named_roles = {"button", "link", "image", "progressbar", "heading", "article", "region"}
        named = [node for node in tree if node.get("role", {}).get("value") in named_roles]
        assert len(named) > 20 and [node for node in named if not node["name"]["value"]] == []
