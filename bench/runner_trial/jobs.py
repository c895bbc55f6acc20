"""Runs a suite as a CI job would: plain, in parallel, or as two packages behind a wrapper."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .runner import Runner
from .suites import Suite

WRAPPERS = {
    "gnu-parallel": "parallel --will-cite --jobs 2 --line-buffer --tagstring '[{}]' 'cd {} && sh test.sh' ::: api web",
    "concurrently": "concurrently --names api,web 'cd api && sh test.sh' 'cd web && sh test.sh'",
    "pnpm": "pnpm --recursive --no-bail run test",
    "turbo": "turbo run test --continue --env-mode loose --no-daemon --log-order stream",
}
MODES = ("plain", "parallel", *WRAPPERS)
OFFLINE = {
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "npm_config_manage_package_manager_versions": "false",
    "npm_config_package_manager_strict": "false",
}
WORKSPACE = {
    "package.json": '{"name": "shop", "private": true, "packageManager": "pnpm@9.0.0"}',
    "pnpm-workspace.yaml": "packages: [api, web]\n",
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .: {}\n  api: {}\n  web: {}\n",
    "turbo.json": '{"tasks": {"test": {"cache": false}}}',
}


class ToolError(Exception):
    """A runner or a wrapper did not do what the suite asks, so the case says nothing about redcause."""


def packages_of(mode: str) -> tuple[str, ...]:
    return ("api", "web") if mode in WRAPPERS else (".",)


@dataclass(frozen=True)
class Machine:
    tools: Path
    node_modules: Path | None

    def shell(self, command: str, folder: Path) -> "subprocess.CompletedProcess[bytes]":
        environment = os.environ | OFFLINE | {"CI": "true", "TOOLS": str(self.tools)}
        if self.node_modules:
            environment["PATH"] = f"{self.node_modules}/.bin:{environment['PATH']}"
        return subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        )

    def prepare(self, runner: Runner) -> None:
        if runner.build_once:
            runner.write(self.tools, [])
            built = self.shell(runner.build_once, self.tools)
            if built.returncode:
                raise ToolError(built.stdout.decode(errors="replace"))

    def run(self, runner: Runner, mode: str, suite: Suite, root: Path, log: Path) -> None:
        for package in packages_of(mode):
            runner.write(root / package, [test for test in suite if test.package == package])
            (root / package / "test.sh").write_text(runner.parallel if mode == "parallel" else runner.command)
            manifest = {"name": f"@shop/{package.strip('.') or 'all'}", "scripts": {"test": "sh test.sh"}}
            (root / package / "package.json").write_text(json.dumps(manifest))
        if mode in WRAPPERS:
            for name, text in WORKSPACE.items():
                (root / name).write_text(text)
        if self.node_modules:
            (root / "node_modules").symlink_to(self.node_modules)
        done = self.shell(WRAPPERS.get(mode, "sh test.sh"), root)
        log.write_bytes(done.stdout)
        if bool(done.returncode) != any(test.fails for test in suite):
            raise ToolError(f"exit status {done.returncode}: {done.stdout.decode(errors='replace')[-400:]}")

    def reported(self, runner: Runner, mode: str, root: Path) -> list[str]:
        """The titles of the tests that failed, by the runner's own report."""
        titles = []
        for package in packages_of(mode):
            if runner.report_command:
                self.shell(runner.report_command, root / package)
            report = root / package / runner.report
            if not report.exists():
                raise ToolError(f"{report} was not written")
            titles += runner.read(report.read_text())
        return titles
