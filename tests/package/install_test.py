"""Each way to install, outside the checkout. None touches this machine's /etc or its packages."""

import os
import re
import unittest
from pathlib import Path

from installed import BUILD, CONFIGURATIONS, SOURCE, InstalledTest

EDIT = "\n# The administrator's own line.\n"


def edit(path: Path, line: str = EDIT) -> None:
    path.write_text(path.read_text() + line)


class PackageTest(InstalledTest):
    def pack(self, generator: str, pattern: str) -> Path:
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder / "packed")
        (package,) = self.folder.glob("packed/" + pattern)
        return package


class Deb(PackageTest):
    def dpkg(self, *words: str | Path) -> None:
        """The scripts run outside the root and are told of it. The libraries are this machine's."""
        flags = [f"--root={self.root}", "--log=dpkg.log", "--force-not-root,script-chrootless,depends,confold"]
        self.call("dpkg", *flags, "--path-include=*", *words, PATH=os.environ["PATH"] + ":/usr/sbin:/sbin")

    def next_release(self, package: Path) -> Path:
        self.call("dpkg-deb", "--raw-extract", package, "next")
        control = self.folder / "next/DEBIAN/control"
        control.write_text(re.sub("(?m)^Version: .*", r"\g<0>.1", control.read_text()))
        for name in CONFIGURATIONS:
            edit(self.folder / "next/etc/redcause" / name, "# New in this release.\n")
        self.call("dpkg-deb", "--root-owner-group", "-Znone", "--build", "next", "next.deb")
        return self.folder / "next.deb"

    def test_it_installs_upgrades_and_goes_without_losing_anything(self) -> None:
        package = self.pack("DEB", "*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), "libc6.*libssl.*libsystemd0")
        self.root = self.folder / "root"
        (self.root / "var/lib/dpkg").mkdir(parents=True)
        prefix, etc = self.root / "usr", self.root / "etc"
        configuration = etc / "redcause/redcause.toml"
        enabled = etc / "systemd/system/multi-user.target.wants"

        self.dpkg("--install", package)
        self.check_files(prefix, "/usr", "vendor-completions")
        self.check_configuration(configuration.parent)
        self.assertIn("redcause:x:", (etc / "passwd").read_text())
        self.assertEqual(os.listdir(enabled), ["redcause.service"])
        self.assertRegex((prefix / "share/doc/redcause/copyright").read_text(), "(?s)Apache.*== re2 .*== sqlite3 ")
        store = self.root / "var/lib/redcause/redcause.db"
        store.parent.mkdir()
        self.do_the_main_job(prefix, configuration, store)

        edit(configuration)
        (enabled / "redcause.service").unlink()
        self.dpkg("--install", self.next_release(package))
        self.assertTrue(configuration.read_text().endswith(EDIT))
        self.assertIn("New in this release", (etc / "redcause/bot.toml").read_text())
        self.assertEqual(os.listdir(enabled), [])
        self.do_the_main_job(prefix, configuration, store, events="")

        self.dpkg("--remove", "redcause")
        self.assertFalse((prefix / "bin/redcause").exists())
        self.assertTrue(configuration.read_text().endswith(EDIT))
        self.dpkg("--purge", "redcause")
        self.assertFalse(configuration.exists())
        self.dpkg("--install", package)
        self.do_the_main_job(prefix, configuration, store, events="")


class Tarball(PackageTest):
    def test_it_runs_wherever_it_is_unpacked(self) -> None:
        prefix = self.folder / "local"
        prefix.mkdir()
        self.call(
            "tar",
            "--extract",
            "--preserve-permissions",
            "--strip-components=1",
            "-C",
            prefix,
            "-f",
            self.pack("TGZ", "*.tar.gz"),
        )
        self.check_files(prefix, "/usr/local")
        self.assertRegex(self.call("file", prefix / "bin/redcause-static"), "statically linked.*, stripped")
        self.assertEqual(sorted(os.listdir(prefix)), ["bin", "lib", "share"])
        self.do_the_main_job(prefix, prefix / "share/doc/redcause/systemd/redcause.toml", self.folder / "store.db")


class CMakeInstall(InstalledTest):
    def install(self, prefix: str | Path, **variables: str) -> None:
        # A component has a manifest of its own, so that of a real installation is left alone.
        command = 'umask 077; cmake --install "$0" --component Unspecified --prefix "$1"'
        self.call("sh", "-c", command, BUILD, prefix, status=0, given="", **variables)

    def test_a_second_installation_keeps_the_configuration(self) -> None:
        root = self.folder / "root"
        self.install("/usr/local", DESTDIR=str(root))
        self.check_configuration(root / "etc/redcause")
        configuration = root / "etc/redcause/redcause.toml"
        edit(configuration)
        self.install("/usr/local", DESTDIR=str(root))
        self.assertTrue(configuration.read_text().endswith(EDIT))
        self.check_files(root / "usr/local", "/usr/local")
        self.do_the_main_job(root / "usr/local", configuration, self.folder / "store.db")

    def test_a_prefix_of_ones_own_holds_everything(self) -> None:
        root = self.folder / "root"
        self.install("/opt/ci", DESTDIR=str(root))
        self.assertEqual(os.listdir(root), ["opt"])
        self.check_configuration(root / "opt/ci/etc/redcause")


@unittest.skipUnless((SOURCE / ".git").exists(), "this is no git checkout")
class Clone(InstalledTest):
    def test_the_readme_s_command_works_in_a_clone(self) -> None:
        # The checkout may be another user's.
        (self.folder / "gitconfig").write_text("[safe]\ndirectory = *\n")
        self.call("git", "clone", SOURCE.as_uri(), "clone", GIT_CONFIG_GLOBAL=str(self.folder / "gitconfig"))
        cache = (BUILD / "CMakeCache.txt").read_text()
        like_ours = map("=".join, re.findall("(?m)^(CMAKE_CXX_COMPILER_LAUNCHER|REDCAUSE_WERROR):[A-Z]+=(.*)$", cache))
        self.assertIn("\nscripts/demo ", (self.folder / "clone/README.md").read_text())
        demo = self.call("env", *like_ours, "clone/scripts/demo")
        self.assertRegex(demo, r"(?s)The comment.*introduced by this PR.*upstream.*flaky")

        prefix = self.folder / "local"
        self.call("cmake", "--install", "clone/build", "--prefix", prefix)
        self.call("rm", "-rf", "clone")
        self.check_files(prefix, prefix)
        self.do_the_main_job(prefix, prefix / "etc/redcause/redcause.toml", self.folder / "store.db")
