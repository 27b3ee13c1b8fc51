"""Headless Chromium on the status page, and a reverse proxy to put before the service."""

import http.client
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as Driver
from selenium.webdriver.common.by import By
from servers import DIE_WITH_PARENT, NotInstalled

from cli import wait_until

FLAGS = [
    "--headless=new",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Over a pipe it has no port, and ends with its driver.
    "--remote-debugging-pipe",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, home: Path) -> None:
        chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
        if not chromium or not chromedriver:
            raise NotInstalled("Chromium not found: apt-get install chromium chromium-driver")
        launcher = home / "chromedriver"
        launcher.write_text(f'#!/bin/sh\nexec {" ".join(DIE_WITH_PARENT)} {chromedriver} "$@"\n')
        launcher.chmod(0o700)
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in [*FLAGS, f"--user-data-dir={home / 'profile'}"]:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Driver(str(launcher)), options=options)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def open(self, port: int, path: str = "/") -> None:
        """Returns when the page shows a status."""
        self.driver.get("about:blank")
        self.console()
        self.driver.get(f"http://127.0.0.1:{port}{path}")
        self.wait_for("#about", "version")

    def emulate(self, width: int = 1200, height: int = 800, scheme: str = "light", scale: float = 1) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def run(self, script: str, *arguments: object):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector: str) -> list[str]:
        """Of the elements that can be seen."""
        script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return self.run(script + ".map((e) => e.innerText)", selector)

    def wait_for(self, selector: str, words: str = "") -> str:
        """Returns the text of an element that can be seen and has these words."""
        found: list[str] = []

        def is_there() -> list[str]:
            found[:] = [text for text in self.texts(selector) if words in text]
            return found

        try:
            wait_until(is_there, f"{words!r} in {selector}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.texts('body')} {self.console()}") from None
        return found[0]

    def click(self, selector: str) -> None:
        self.wait_for(selector)
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def type(self, selector: str, keys: str) -> None:
        self.wait_for(selector)
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(keys)

    def console(self) -> list[str]:
        """What is new there: exceptions, failed requests, and what the security policy has blocked."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self) -> list[str]:
        return self.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")


class _Forwarder(BaseHTTPRequestHandler):
    server: "PrefixProxy"

    def do_GET(self) -> None:
        if not self.path.startswith(self.server.prefix):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        service = http.client.HTTPConnection("127.0.0.1", self.server.target)
        try:
            service.request(self.command, "/" + self.path.removeprefix(self.server.prefix), body, dict(self.headers))
            reply = service.getresponse()
            content = reply.read()
        except (OSError, http.client.HTTPException):
            return self.send_error(502)
        finally:
            service.close()
        self.send_response(reply.status)
        for name, value in reply.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


class PrefixProxy(ThreadingHTTPServer):
    """Serves a port of this machine under `prefix`, and nothing else."""

    prefix = "/tools/rowtap/"

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target = target
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
