"""One little project, written for five test runners.

Each module has a function that should double its argument, and a test of it. All of them call `shared`, which should
return its argument. A flaky test counts its runs in the file $RUNS_FILE, and fails when the digit of $ROLLS at that
place is below its rate, so that a seed decides every result.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

Files = dict[str, str]


@dataclass(frozen=True)
class Module:
    error: int = 0  # Added to its result.
    flake_tenths: int = 0
    compiles: bool = True
    note: int = 0  # Changes only a comment.


@dataclass(frozen=True)
class Project:
    modules: dict[str, Module] = field(default_factory=dict)
    shared_error: int = 0
    readme: int = 0


def result(module: Module) -> str:
    return f"shared(x) * 2 + {module.error}" + ("" if module.compiles else " +* (")


def python(project: Project) -> Files:
    files = {
        "shared.py": f"def shared(x):\n    return x + {project.shared_error}\n",
        "dice.py": "import os\n\ndef roll():\n    with open(os.environ['RUNS_FILE'], 'a') as file:\n"
        "        file.write('.')\n        return int(os.environ['ROLLS'][file.tell() - 1])\n",
        ".gitignore": "__pycache__/\n",
    }
    for name, module in project.modules.items():
        flake = f"    if roll() < {module.flake_tenths}:\n        return -1\n" if module.flake_tenths else ""
        files[f"{name}.py"] = (
            f"# {module.note}\nfrom dice import roll\nfrom shared import shared\n\n"
            f"def {name}(x):\n{flake}    return {result(module)}\n"
        )
        files[f"test_{name}.py"] = (
            f"import unittest\nfrom {name} import {name}\n\nclass Doubling(unittest.TestCase):\n"
            f"    def test_{name}_doubles(self):\n        self.assertEqual({name}(21), 42)\n"
        )
    return files


def node(project: Project) -> Files:
    files = {
        "shared.js": f"exports.shared = (x) => x + {project.shared_error};\n",
        "dice.js": "const fs = require('fs');\nexports.roll = () => {\n"
        "  fs.appendFileSync(process.env.RUNS_FILE, '.');\n"
        "  return Number(process.env.ROLLS[fs.statSync(process.env.RUNS_FILE).size - 1]);\n};\n",
        "all.test.js": "const { test } = require('node:test');\nconst assert = require('assert');\n",
    }
    for name, module in project.modules.items():
        flake = f"roll() < {module.flake_tenths} ? -1 : " if module.flake_tenths else ""
        files[f"{name}.js"] = (
            f"// {module.note}\nconst {{ roll }} = require('./dice');\nconst {{ shared }} = require('./shared');\n"
            f"module.exports = (x) => {flake}{result(module)};\n"
        )
        files["all.test.js"] += f"test('{name} doubles', () => assert.strictEqual(require('./{name}')(21), 42));\n"
    return files


def go(project: Project) -> Files:
    files = {
        "go.mod": "module shop\n\ngo 1.19\n",
        "shared.go": f"package shop\n\nfunc shared(x int) int {{ return x + {project.shared_error} }}\n",
        "dice.go": 'package shop\n\nimport "os"\n\nfunc roll() int {\n'
        '\truns, _ := os.ReadFile(os.Getenv("RUNS_FILE"))\n'
        '\tos.WriteFile(os.Getenv("RUNS_FILE"), append(runs, 46), 0o600)\n'
        '\treturn int(os.Getenv("ROLLS")[len(runs)] - 48)\n}\n',
    }
    for name, module in project.modules.items():
        flake = f"\tif roll() < {module.flake_tenths} {{\n\t\treturn -1\n\t}}\n" if module.flake_tenths else ""
        files[
            f"{name}.go"
        ] = f"package shop\n\n// {module.note}\nfunc {name}(x int) int {{\n{flake}\treturn {result(module)}\n}}\n"
        files[f"{name}_test.go"] = (
            f'package shop\n\nimport "testing"\n\nfunc Test{name.title()}Doubles(t *testing.T) {{\n'
            f'\tif got := {name}(21); got != 42 {{\n\t\tt.Errorf("got %d, want 42", got)\n\t}}\n}}\n'
        )
    return files


def rust(project: Project) -> Files:
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
        ".gitignore": "target/\nCargo.lock\n",
        "src/lib.rs": "#![allow(unused)]\nmod dice;\nmod shared;\n"
        + "".join(f"mod {name};\n" for name in project.modules),
        "src/shared.rs": f"pub fn shared(x: i32) -> i32 {{ x + {project.shared_error} }}\n",
        "src/dice.rs": 'pub fn roll() -> u8 {\n    let file = std::env::var("RUNS_FILE").unwrap();\n'
        "    let runs = std::fs::read_to_string(&file).unwrap_or_default();\n"
        '    std::fs::write(&file, format!("{runs}.")).unwrap();\n'
        '    std::env::var("ROLLS").unwrap().as_bytes()[runs.len()] - 48\n}\n',
    }
    for name, module in project.modules.items():
        flake = f"if roll() < {module.flake_tenths} {{ return -1; }} " if module.flake_tenths else ""
        files[f"src/{name}.rs"] = (
            f"// {module.note}\nuse crate::{{dice::roll, shared::shared}};\n"
            f"fn {name}(x: i32) -> i32 {{ {flake}{result(module)} }}\n\n"
            f"#[test]\nfn {name}_doubles() {{ assert_eq!({name}(21), 42); }}\n"
        )
    return files


def c(project: Project) -> Files:
    checks = "".join(
        f'  failed |= check({n}, "{name}_doubles", {name}(21));\n' for n, name in enumerate(project.modules, 1)
    )
    files = {
        "Makefile": "check: tests\n\t./tests\ntests: $(wildcard *.c *.h)\n\tcc -o $@ tests.c\n",
        ".gitignore": "tests\n",
        "shared.h": f"int shared(int x) {{ return x + {project.shared_error}; }}\n",
        "dice.h": 'int roll(void) {\n  FILE *file = fopen(getenv("RUNS_FILE"), "a");\n  fputc(46, file);\n'
        '  long runs = ftell(file);\n  fclose(file);\n  return getenv("ROLLS")[runs - 1] - 48;\n}\n',
        "tests.c": "#include <stdio.h>\n#include <stdlib.h>\n"
        + "".join(f'#include "{name}.h"\n' for name in ("shared", "dice", *project.modules))
        + "int check(int number, const char *name, int got) {\n"
        '  printf("%sok %d - %s\\n", got == 42 ? "" : "not ", number, name);\n'
        '  if (got != 42) printf("# got %d, want 42\\n", got);\n  return got != 42;\n}\n'
        f'int main(void) {{\n  int failed = 0;\n  puts("1..{len(project.modules)}");\n{checks}  return failed;\n}}\n',
    }
    for name, module in project.modules.items():
        flake = f"roll() < {module.flake_tenths} ? -1 : " if module.flake_tenths else ""
        files[f"{name}.h"] = f"// {module.note}\nint {name}(int x) {{ return {flake}{result(module)}; }}\n"
    return files


@dataclass(frozen=True)
class Language:
    write: Callable[[Project], Files]
    command: tuple[str, ...]

    def files(self, project: Project) -> Files:
        return self.write(project) | {"README.md": f"Edition {project.readme}\n"}


LANGUAGES = {
    "c": Language(c, ("make", "check")),
    "go": Language(go, ("go", "test", "./...")),
    "node": Language(node, ("node", "--test")),
    "python": Language(python, ("/usr/bin/python3", "-m", "unittest")),
    "rust": Language(rust, ("cargo", "test", "--offline")),
}
