"""The runners of Python, Ruby, PHP, Perl and the shell."""

import json

from .runner import Runner, matching

PYTEST = Runner(
    name="pytest",
    command="/usr/bin/python3 -m pytest --reruns 1 --junitxml report.xml -s",
    parallel="/usr/bin/python3 -m pytest --reruns 1 --junitxml report.xml -n 2 -v",
    path="tests/test_%(file)s.py",
    source="import os\nimport pytest\n%(tests)s",
    test="\ndef test_%(name)s():\n%(body)s",
    check="    total = %(got)s\n    assert total == %(want)s\n",
    say="    print('%(noise)s')\n",
    throw="    raise RuntimeError('no stock for item %(got)s')\n",
    skipped="\ndef test_%(name)s():\n    pytest.skip('not ready')\n",
    fail_once="    if not os.path.exists('%(file)s.%(name)s'):\n        os.mkdir('%(file)s.%(name)s')\n"
    "        raise RuntimeError('not warm yet')\n",
)

UNITTEST = Runner(
    name="unittest",
    command="/usr/bin/python3 main.py discover -v",
    path="test_%(file)s.py",
    source="import unittest\n\nclass %(File)sTest(unittest.TestCase):%(tests)s",
    test="\n    def test_%(name)s(self):\n%(body)s",
    check="        self.assertEqual(%(got)s, %(want)s)\n",
    say="        print('%(noise)s', flush=True)\n",
    throw="        raise RuntimeError('no stock for item %(got)s')\n",
    skipped="\n    def test_%(name)s(self):\n        self.skipTest('not ready')\n",
    report="report.txt",
    read=str.splitlines,
    fixed_files={
        "main.py": "import unittest\nresult = unittest.main(None, exit=False).result\n"
        "with open('report.txt', 'w') as report:\n"
        "    report.writelines(test.id() + '\\n' for test, _ in result.failures + result.errors)\n"
        "raise SystemExit(not result.wasSuccessful())\n"
    },
)

RSPEC = Runner(
    name="rspec",
    command="rspec --format documentation --format json --out report.json --order random",
    path="spec/%(file)s_spec.rb",
    source="RSpec.describe '%(File)s' do\n%(tests)send\n",
    test="  it '%(name)s' do\n%(body)s  end\n",
    check="    expect(%(got)s).to eq(%(want)s)\n",
    say="    warn '%(noise)s'\n",
    throw="    raise 'no stock for item %(got)s'\n",
    skipped="  it '%(name)s' do\n    pending 'not ready'\n    expect(1).to eq(2)\n  end\n",
    report="report.json",
    read=lambda report: [test["description"] for test in json.loads(report)["examples"] if test["status"] == "failed"],
)

MINITEST = Runner(
    name="minitest",
    command="ruby main.rb",
    parallel="MT_CPU=2 PARALLEL=1 ruby main.rb --verbose",
    path="test/%(file)s_test.rb",
    source="class %(File)sTest < Minitest::Test\n  parallelize_me! if ENV['PARALLEL']\n%(tests)send\n",
    test="  def test_%(name)s\n%(body)s  end\n",
    check="    assert_equal %(want)s, %(got)s\n",
    say="    warn '%(noise)s'\n",
    throw="    raise 'no stock for item %(got)s'\n",
    skipped="  def test_%(name)s\n    skip 'not ready'\n  end\n",
    report="report.txt",
    read=str.splitlines,
    fixed_files={
        "main.rb": "require 'minitest/autorun'\n"
        "class Report < Minitest::StatisticsReporter\n"
        "  def report = File.write('report.txt', results.reject(&:skipped?).map(&:name).join(\"\\n\"))\nend\n"
        "def Minitest.plugin_report_init(_) = reporter << Report.new\nMinitest.extensions << 'report'\n"
        "Dir['./test/*.rb'].each { |file| require file }\n"
    },
)

PHPUNIT = Runner(
    name="phpunit",
    command="phpunit --log-junit report.xml tests",
    path="tests/%(File)sTest.php",
    source="<?php\nclass %(File)sTest extends PHPUnit\\Framework\\TestCase {\n%(tests)s}\n",
    test="  function test_%(name)s() {\n%(body)s  }\n",
    check="    $this->assertSame(%(want)s, %(got)s);\n",
    say="    error_log('%(noise)s');\n",
    throw="    throw new RuntimeException('no stock for item %(got)s');\n",
    skipped="  function test_%(name)s() {\n    $this->markTestSkipped('not ready');\n  }\n",
)

PROVE = Runner(
    name="prove",
    command="prove",
    parallel="prove --jobs 3",
    path="t/%(file)s.t",
    source="use Test::More;\n%(tests)sdone_testing;\n",
    test="%(body)s",
    check="is(%(got)s, %(want)s, '%(name)s');\n",
    say="diag('%(noise)s');\n",
    throw="ok(eval { die 'no stock for item %(got)s' }, '%(name)s') or diag($@);\n",
    skipped="TODO: { local $TODO = 'not ready'; is(1, 2, '%(name)s'); }\n",
    report_command="prove --verbose >report.tap",
    report="report.tap",
    read=matching(r"^not ok \d+ - (\w+)$"),
)

BATS = Runner(
    name="bats",
    command="bats --report-formatter tap test",
    parallel="bats --report-formatter tap --jobs 2 --no-parallelize-within-files test",
    path="test/%(file)s.bats",
    source="%(tests)s",
    test='@test "%(name)s" {\n%(body)s}\n',
    check='  total=%(got)s\n  echo "total is $total"\n  [ "$total" -eq %(want)s ]\n',
    say="  echo '# %(noise)s' >&3\n",
    throw="  echo 'no stock for item %(got)s' >&2\n  false\n",
    skipped="@test \"%(name)s\" {\n  skip 'not ready'\n}\n",
    report="report.tap",
    read=matching(r"^not ok \d+ (\w+)"),
)

RUNNERS = (PYTEST, UNITTEST, RSPEC, MINITEST, PHPUNIT, PROVE, BATS)
