"""The runners of JavaScript."""

import json
from dataclasses import replace

from .runner import Runner, matching

FAIL_ONCE = "  if (!tried.has('%(name)s')) { tried.add('%(name)s'); throw new Error('not warm yet'); }\n"
EXPECT = "  expect(%(got)s).toBe(%(want)s);\n"


def jest_report(report: str) -> list[str]:
    files = json.loads(report)["testResults"]
    return [test["title"] for file in files for test in file["assertionResults"] if test["status"] == "failed"]


NODE = Runner(
    name="node",
    command="node --test --test-reporter spec --test-reporter-destination stdout"
    " --test-reporter junit --test-reporter-destination report.xml",
    parallel="node --test --test-concurrency 3 --test-reporter tap --test-reporter-destination stdout"
    " --test-reporter junit --test-reporter-destination report.xml",
    path="test/%(file)s.test.js",
    source="const assert = require('assert');\nconst { test } = require('node:test');\n%(tests)s",
    test="test('%(name)s', () => {\n%(body)s});\n",
    check="  assert.strictEqual(%(got)s, %(want)s);\n",
    say="  console.error('%(noise)s');\n",
    throw="  throw new Error('no stock for item %(got)s');\n",
    skipped="test.skip('%(name)s', () => {});\n",
)

MOCHA = replace(
    NODE,
    name="mocha",
    command="mocha --retries 1",
    parallel="mocha --retries 1 --parallel --jobs 2",
    source="const assert = require('assert');\nconst tried = new Set();\ndescribe('%(File)s', () => {\n%(tests)s});\n",
    test="it('%(name)s', () => {\n%(body)s});\n",
    skipped="it.skip('%(name)s', () => {});\n",
    fail_once=FAIL_ONCE,
    report_command="mocha --retries 1 --reporter xunit --reporter-option output=report.xml",
)

JEST = replace(
    NODE,
    name="jest",
    command="jest --runInBand --verbose --json --outputFile report.json",
    parallel="jest --maxWorkers 2 --json --outputFile report.json",
    source="jest.retryTimes(1, { logErrorsBeforeRetry: true });\nconst tried = new Set();\n%(tests)s",
    check=EXPECT,
    fail_once=FAIL_ONCE,
    report="report.json",
    read=jest_report,
    fixed_files={"jest.config.json": '{"transform": {}}'},
)

VITEST = replace(
    NODE,
    name="vitest",
    command="vitest run --retry 1 --no-file-parallelism --reporter verbose --reporter json --outputFile report.json",
    parallel="vitest run --retry 1 --reporter default --reporter json --outputFile report.json",
    source="import { expect, test } from 'vitest';\nconst tried = new Set();\n%(tests)s",
    check=EXPECT,
    fail_once=FAIL_ONCE,
    report="report.json",
    read=jest_report,
)

AVA = replace(
    NODE,
    name="ava",
    command="ava --serial",
    parallel="ava --concurrency 3",
    source="const test = require('ava');\n%(tests)s",
    test="test('%(name)s', t => {\n%(body)s});\n",
    check="  t.is(%(got)s, %(want)s);\n",
    report_command="ava --tap >report.tap",
    report="report.tap",
    read=matching(r"^not ok \d+ - (.*)"),
)

RUNNERS = (NODE, MOCHA, JEST, VITEST, AVA)
