<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="4.5"><testsuite name="io" tests="5" time="1,204.5">
<testcase classname="tests.test_io" name="test_open" time="0.1" file="tests/test_io.py" line="3"/>
<testcase classname="tests.test_io" name="test_flush[1]" time="2"><failure type="OSError" message="short write"><![CDATA[E   OSError: short write
tests/test_io.py:31: OSError]]></failure><system-out>password=made-up-word</system-out></testcase>
<testcase classname="io.AppTest" name="seek"><flakyFailure message="timed out &amp; retried"/></testcase>
<testcase name="close"><error>boom&#10;at io.App.close(App.java:9)</error><rerunFailure/></testcase>
<testcase name="sync" status="notrun"><skipped/></testcase>
</testsuite></testsuites>
