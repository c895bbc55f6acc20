"""The real daemon in a scratch folder, and a browser to look at it."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar
from urllib.request import urlopen

from browsers import start_chromium
from selenium.common.exceptions import JavascriptException, TimeoutException
from selenium.webdriver import ActionChains, Remote
from selenium.webdriver.support.wait import WebDriverWait

PROJECT = Path(__file__).resolve().parents[2]
REDCAUSE = os.environ.get("REDCAUSE", str(PROJECT / "build/redcause"))
PATIENCE = 10
FAILED = "FAILED tests/test_io.py::{} - OSError: short write\n"
TOKEN = "open_repos = ['*']\n[[token]]\nname = 'duty'\nfile = 'operator.token'\nright = 'operator'\n"
Event = dict[str, object]


class Daemon:
    def __init__(self, config: str = "") -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="redcause-browser-")
        self.folder = Path(self.scratch.name)
        (self.folder / "logs").mkdir()
        (self.folder / "operator.token").write_text("an-operators-long-secret")
        settings = "db = 'store.db'\nsocket = 'api.sock'\nlisten = '127.0.0.1:0'\nwatch = ['logs']\n"
        (self.folder / "site.toml").write_text(settings + config)
        self.start()

    def start(self) -> None:
        command = [REDCAUSE, "serve", "--config", "site.toml"]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        said = ""
        while not (address := re.search(r"listening on .*127\.0\.0\.1:(\d+)", said)):
            line = self.process.stderr.readline()
            assert line, said
            said += line
        self.port = int(address[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def run(self, *arguments: str, text: str = "") -> str:
        command = [REDCAUSE, *arguments, "--config", "site.toml"]
        return subprocess.check_output(command, cwd=self.folder, input=text, text=True, stderr=subprocess.DEVNULL)

    def tell(self, *events: Event) -> None:
        self.run("import", "-", text="".join(json.dumps({"repo": "acme/app", **event}) + "\n" for event in events))

    def tell_demo(self) -> None:
        self.run("import", "-", text=subprocess.check_output([PROJECT / "scripts/demo-history"], text=True))

    def get(self, route: str) -> Any:
        with urlopen(f"{self.url}v1/{route}") as answer:
            return json.load(answer)

    def pause(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            self.process.communicate()
            self.port = 0

    def stop(self) -> None:
        self.pause()
        self.scratch.cleanup()


def commit(number: int, **fields: object) -> Event:
    place = {"branch": "main", "sha": f"c{number}", "parent": f"c{number - 1}"}
    return {"type": "commit", **place, "time": f"2026-03-02T{number:02}:00:00Z", **fields}


def run(name: str, number: int, log: str | None, **fields: object) -> Event:
    """A failed run on trunk's commit `number`, or of the PR `pr` on that base."""
    place = {"commit": f"h{fields['pr']}", "base": f"c{number}"} if "pr" in fields else {"branch": "main"}
    facts = {"id": name, "job": "test", "commit": f"c{number}", "finished_at": f"2026-03-02T{number:02}:30:00Z"}
    return {"type": "run", **facts, **place, "conclusion": "failure", "log": log, **fields}


def green(name: str, number: int, log: str = "ok\n", **fields: object) -> Event:
    return run(name, number, log, conclusion="success", **fields)


class BrowserTest(unittest.TestCase):
    """A test fails if its pages threw an exception or broke the content policy."""

    browser: ClassVar[Remote]
    daemon: Daemon

    @staticmethod
    def start_browser() -> Remote:
        return start_chromium()

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def serve(self, config: str = "") -> None:
        self.daemon = Daemon(config)
        self.addCleanup(self.daemon.stop)

    def sign_in(self) -> None:
        self.open("sign-in", "Sign", "h1")
        self.script("localStorage.setItem('token', 'an-operators-long-secret')")

    def tearDown(self) -> None:
        # A later daemon may be given the same port, and would then share what this one's pages have kept.
        self.script("if (location.port) { localStorage.clear(); sessionStorage.clear() }")
        self.browser.get("about:blank")
        self.check_console()

    def check_console(self) -> None:
        entries = self.browser.execute("getLog", {"type": "browser"})["value"]
        self.assertEqual([entry for entry in entries if entry["source"] != "network"], [])

    def script(self, code: str, *arguments: object) -> Any:
        return self.browser.execute("w3cExecuteScript", {"script": code, "args": list(arguments)})["value"]

    def until(self, condition: Callable[[], object], what: str) -> None:
        try:
            WebDriverWait(self.browser, PATIENCE, 0.05, [JavascriptException]).until(lambda _: condition())
        except TimeoutException:
            self.fail(f"Never saw {what} at {self.browser.current_url}:\n{''.join(self.texts('main'))[:2000]}")

    def texts(self, selector: str) -> list[str]:
        code = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        # Firefox answers null if the page is left meanwhile.
        return list(self.script(code, selector) or [])

    def see(self, text: str, selector: str = "main") -> None:
        self.until(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def open(self, target: str, text: str, selector: str = "main") -> None:
        self.browser.get(self.daemon.url + target)
        self.see(text, selector)

    def click(self, text: str, selector: str = "main a") -> None:
        # The page may be redrawn at any moment, so finding and clicking are one step, tried until it works.
        code = "[...document.querySelectorAll(arguments[0])].find((e) => e.textContent.includes(arguments[1])).click()"
        self.until(lambda: self.script(code + "; return true", selector, text), f"{text!r} in {selector}")

    def type(self, selector: str, *keys: str) -> None:
        """The page may be redrawn at any moment, and keeps the focus when it is."""
        code = "const field = document.querySelector(arguments[0]); field.focus(); field.select?.(); return true"
        self.until(lambda: self.script(code, selector), selector)
        self.press(*keys)

    def measure(self, selector: str) -> dict[str, float]:
        return dict(
            self.script("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)
        )

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()  # type: ignore[no-untyped-call]
