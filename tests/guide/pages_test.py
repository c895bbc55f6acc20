"""Checks that the manual holds together: its reference is current, and its links lead somewhere."""

import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DOCS = SOURCE / "docs"
PAGES = sorted([*SOURCE.glob("*.md"), *DOCS.rglob("*.md")])


def outside_code_blocks(page: Path) -> str:
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", outside_code_blocks(page))
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def links_of(page: Path) -> list[tuple[Path, str]]:
    text = re.sub(r"`[^`\n]*`", "code", outside_code_blocks(page))
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def leads_somewhere(path: Path, anchor: str) -> bool:
    return path.exists() and (not anchor or anchor in anchors_of(path))


class Pages(unittest.TestCase):
    maxDiff = None

    def test_the_reference_is_current(self) -> None:
        checked = subprocess.run([SOURCE / "scripts/reference", "--check"], capture_output=True, text=True)
        self.assertEqual(checked.returncode, 0, checked.stderr)

    def test_each_link_leads_somewhere(self) -> None:
        broken = [
            f"{page.relative_to(SOURCE)}: {path.name}#{anchor}"
            for page in PAGES
            for path, anchor in set(links_of(page))
            if not leads_somewhere(path, anchor)
        ]
        self.assertEqual(broken, [])

    def test_each_page_that_the_programs_name_exists(self) -> None:
        folders = ["daemon", "db", "integrations", "packaging", "systemd", "web"]
        files = [file for folder in folders for file in (SOURCE / folder).rglob("*") if file.is_file()]
        broken = [
            f"{file.relative_to(SOURCE)}: {path}#{anchor}"
            for file in files
            for path, anchor in re.findall(r"\b(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text(errors="replace"))
            if not leads_somewhere(SOURCE / path, anchor)
        ]
        self.assertEqual(broken, [])

    def test_the_index_lists_every_page(self) -> None:
        index = DOCS / "README.md"
        listed = {index, *(path for path, _ in links_of(index))}
        self.assertEqual(set(DOCS.rglob("*.md")) - listed, set(), "list these in docs/README.md")


if __name__ == "__main__":
    unittest.main()
