"""Headless Chromium and Firefox, as Selenium drivers."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from selenium.common.exceptions import JavascriptException, WebDriverException
from selenium.webdriver import Chrome, ChromeOptions, FirefoxOptions, Remote
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.remote_connection import RemoteConnection

FIREFOX_SETTINGS = {
    "marionette.port": 0,
    # It needs no other host than the daemon's, which has a number.
    "network.dns.forceResolve": "127.0.0.1",
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
}
# From Selenium's names to Marionette's.
COMMANDS = {
    "newSession": "NewSession",
    "get": "Navigate",
    "getCurrentUrl": "GetCurrentURL",
    "w3cExecuteScript": "ExecuteScript",
    "actions": "PerformActions",
}


def start_chromium(*more_flags: str) -> Remote:
    options = ChromeOptions()
    flags = ["--headless", "--window-size=1400,1000", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server"]
    # Chromium refuses to start as root with its sandbox.
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    options.arguments.extend([*flags, "--disable-background-networking", *sandbox, *more_flags])
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)


class Marionette(RemoteConnection):
    """Debian has no geckodriver, so this speaks Firefox's own protocol, whose messages are LENGTH:JSON."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(prefix="redcause-firefox-", ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        settings = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in FIREFOX_SETTINGS.items())
        (folder / "user.js").write_text("".join(settings))
        command = [shutil.which("firefox-esr") or "firefox", "--headless", "--marionette", "--no-remote", "--profile"]
        with (folder / "output").open("w") as output:
            environment = {**os.environ, "HOME": str(folder)}
            self.process = subprocess.Popen([*command, folder], env=environment, stdout=output, stderr=output)
        port = folder / "MarionetteActivePort"
        while not (port.exists() and port.read_text().strip()):
            assert self.process.poll() is None, (folder / "output").read_text()
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()

    def receive(self) -> Any:
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def execute(self, command: str, params: dict[str, object]) -> dict[str, object]:
        if command == "quit":
            return {}
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", {} if command == "newSession" else params])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise (JavascriptException if error["error"] == "javascript error" else WebDriverException)(str(error))
        return {"value": result if command == "newSession" else (result or {}).get("value")}

    def close(self) -> None:
        self.stream.close()
        self.process.kill()
        self.process.wait()
        self.profile.cleanup()


def start_firefox() -> Remote:
    return Remote(Marionette(), options=FirefoxOptions())
