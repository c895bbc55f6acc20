"""The real daemon in a scratch folder, and Chromium to look at it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from selenium.common.exceptions import JavascriptException, TimeoutException
from selenium.webdriver import ActionChains, Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

PROJECT = Path(__file__).resolve().parents[2]
REDCAUSE = os.environ.get("REDCAUSE", str(PROJECT / "build/redcause"))
PATIENCE = 30
Event = dict[str, object]


def start_chromium() -> Chrome:
    options = ChromeOptions()
    flags = ["--headless", "--window-size=1400,1000", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server"]
    # Chromium refuses to start as root with its sandbox.
    for flag in [*flags, "--disable-background-networking", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.arguments.append(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)


class Daemon:
    def __init__(self, config: str = "") -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="redcause-browser-")
        self.folder = Path(self.scratch.name)
        (self.folder / "logs").mkdir()
        (self.folder / "operator.token").write_text("an-operators-long-secret")
        settings = "db = 'store.db'\nsocket = 'api.sock'\nlisten = '127.0.0.1:0'\nwatch = ['logs']\n"
        (self.folder / "site.toml").write_text(settings + config)
        command = [REDCAUSE, "serve", "--config", "site.toml"]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        said = ""
        while not (address := re.search(r"listening on .*(127\.0\.0\.1:\d+)", said)):
            line = self.process.stderr.readline()
            assert line, said
            said += line
        self.url = f"http://{address[1]}/"

    def run(self, *arguments: str, text: str = "") -> str:
        command = [REDCAUSE, *arguments, "--config", "site.toml"]
        return subprocess.check_output(command, cwd=self.folder, input=text, text=True, stderr=subprocess.DEVNULL)

    def tell(self, *events: Event) -> None:
        self.run("import", "-", text="".join(json.dumps({"repo": "acme/app", **event}) + "\n" for event in events))

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()
        self.scratch.cleanup()


def commit(number: int, **fields: object) -> Event:
    place = {"branch": "main", "sha": f"c{number}", "parent": f"c{number - 1}"}
    return {"type": "commit", **place, "time": f"2026-03-02T{number:02}:00:00Z", **fields}


def run(name: str, number: int, log: str | None, **fields: object) -> Event:
    """A failed run on trunk's commit `number`, or of the PR `pr` on that base."""
    place = {"commit": f"h{fields['pr']}", "base": f"c{number}"} if "pr" in fields else {"branch": "main"}
    facts = {"id": name, "job": "test", "commit": f"c{number}", "finished_at": f"2026-03-02T{number:02}:30:00Z"}
    return {"type": "run", **facts, **place, "conclusion": "failure", "log": log, **fields}


class BrowserTest(unittest.TestCase):
    """A test fails if its pages threw an exception or broke the content policy."""

    browser: ClassVar[Chrome]
    daemon: Daemon

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = start_chromium()
        cls.addClassCleanup(cls.browser.quit)

    def serve(self, config: str = "") -> None:
        self.daemon = Daemon(config)
        self.addCleanup(self.daemon.stop)

    def tearDown(self) -> None:
        self.browser.get("about:blank")
        entries = self.browser.execute("getLog", {"type": "browser"})["value"]
        self.assertEqual([entry for entry in entries if entry["source"] != "network"], [])

    def script(self, code: str, *arguments: object) -> Any:
        return self.browser.execute("w3cExecuteScript", {"script": code, "args": list(arguments)})["value"]

    def until(self, condition: Callable[[], object], what: str) -> None:
        try:
            WebDriverWait(self.browser, PATIENCE, 0.05, [JavascriptException]).until(lambda _: condition())
        except TimeoutException:
            self.fail(f"Never saw {what} at {self.browser.current_url}:\n{self.texts('main')[0][:2000]}")

    def texts(self, selector: str) -> list[str]:
        code = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return list(self.script(code, selector))

    def see(self, text: str, selector: str = "main") -> None:
        self.until(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def open(self, target: str, text: str, selector: str = "main") -> None:
        self.browser.get(self.daemon.url + target)
        self.see(text, selector)

    def element(self, selector: str) -> WebElement:
        self.see("", selector)
        return self.browser.find_element("css selector", selector)

    def click(self, text: str, selector: str = "main a") -> None:
        # The page may be redrawn at any moment, so finding and clicking are one step, tried until it works.
        code = "[...document.querySelectorAll(arguments[0])].find((e) => e.textContent.includes(arguments[1])).click()"
        self.until(lambda: self.script(code + "; return true", selector, text), f"{text!r} in {selector}")

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()  # type: ignore[no-untyped-call]
