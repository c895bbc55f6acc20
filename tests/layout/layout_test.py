"""Holds the daemon's code to the layout that docs/architecture.md describes."""

import re
import unittest
from collections import Counter
from pathlib import Path

DAEMON = Path(__file__).resolve().parents[2] / "daemon"
FOLDERS = ["base", "model", "scan", "verdict", "store", "views", "service", "adapters", "apps"]
# The bot has a database of its own.
MAY_HOLD_SQL = ("store/", "adapters/forge/state")
SQL = (
    r'"\s*(SELECT |INSERT (INTO|OR) |REPLACE INTO |UPDATE \w+ SET |DELETE FROM |CREATE (TEMP |TABLE )|PRAGMA )|<sqlite3'
)
SOURCES = {str(path.relative_to(DAEMON)): path.read_text() for path in sorted(DAEMON.rglob("*.[ch]pp"))}


class Layout(unittest.TestCase):
    def test_each_folder_uses_only_those_before_it(self) -> None:
        self.assertEqual({name.split("/")[0] for name in SOURCES}, set(FOLDERS))
        backwards = [
            f"{name} includes {header}"
            for name, text in SOURCES.items()
            for header, folder in re.findall(r'#include "((\w+)/[^"]*)"', text)
            if FOLDERS.index(folder) > FOLDERS.index(name.split("/")[0])
        ]
        self.assertEqual(backwards, [])

    def test_the_bot_and_the_link_reach_the_daemon_only_through_its_api(self) -> None:
        theirs = [name for name in SOURCES if re.match("adapters/(forge|link)/|apps/(bot|link)_main", name)]
        self.assertIn("adapters/link/link.cpp", theirs)
        self.assertEqual([name for name in theirs if '#include "service/' in SOURCES[name]], [])
        build = (DAEMON / "CMakeLists.txt").read_text()
        for folder in ("forge", "link"):
            [libraries] = re.findall(rf"add_folder\(adapters/{folder} USES ([a-z ]+)", build)
            self.assertLessEqual(set(libraries.split()), {"base", "http", "model", "verdict", "store", "views"})

    def test_no_two_headers_define_one_type(self) -> None:
        """The linker would silently mix up their templates' code."""
        types = Counter(
            (namespace, name)
            for file, text in SOURCES.items()
            if file.endswith(".hpp")
            for namespace in re.findall(r"(?m)^namespace ([\w:]+) \{", text)[:1]
            for name in re.findall(r"(?m)^(?:struct|class|enum class) (\w+)(?: final)?(?: : [^{;]*)? \{", text)
        )
        self.assertIn(("redcause", "Failure"), types)
        self.assertEqual([name for name, count in types.items() if count > 1], [])

    def test_sql_stands_only_in_the_store(self) -> None:
        with_sql = [name for name, text in SOURCES.items() if re.search(SQL, text)]
        self.assertIn("store/runs.cpp", with_sql)
        self.assertEqual([name for name in with_sql if not name.startswith(MAY_HOLD_SQL)], [])


if __name__ == "__main__":
    unittest.main()
