<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="uhp-conformance" tests="8" failures="2" errors="1" time="2.480">
  <testsuite name="lifecycle" tests="1" failures="0" errors="0" skipped="0" time="0">
    <properties>
      <property name="verdict" value="failed"/>
      <property name="summary" value="NOT CONFORMANT at class &#39;core&#39; · 2 inconclusive"/>
      <property name="target" value="http://127.0.0.1:8080"/>
      <property name="label" value="Sample server"/>
      <property name="server" value="sample 1.2.3"/>
      <property name="protocol" value="UHP 2026-10-19, class core"/>
      <property name="suite" value="0.1.0, profile all"/>
      <property name="date" value="2026-11-02T10:00:00Z"/>
      <property name="problem" value="A session could not be deleted. Run uhp-conformance cleanup."/>
      <property name="left behind" value="session sess_1"/>
      <property name="partial run" value="--max-tasks was reached"/>
      <property name="not tested" value="UHP 2027-03-01, unknown to this suite"/>
    </properties>
    <testcase name="D-01 Discovery document is served" classname="uhp.lifecycle" time="0"></testcase>
  </testsuite>
  <testsuite name="errors" tests="2" failures="1" errors="0" skipped="0" time="0">
    <properties>
      <property name="verdict" value="failed"/>
      <property name="summary" value="NOT CONFORMANT at class &#39;core&#39; · 2 inconclusive"/>
      <property name="target" value="http://127.0.0.1:8080"/>
      <property name="label" value="Sample server"/>
      <property name="server" value="sample 1.2.3"/>
      <property name="protocol" value="UHP 2026-10-19, class core"/>
      <property name="suite" value="0.1.0, profile all"/>
      <property name="date" value="2026-11-02T10:00:00Z"/>
      <property name="problem" value="A session could not be deleted. Run uhp-conformance cleanup."/>
      <property name="left behind" value="session sess_1"/>
      <property name="partial run" value="--max-tasks was reached"/>
      <property name="not tested" value="UHP 2027-03-01, unknown to this suite"/>
    </properties>
    <testcase name="E-02 An unknown response id is a 404" classname="uhp.errors" time="0"><failure message="expected status 404, got 500" type="fail">GET /v1/responses/resp_missing (and 2 more times)
expected: status 404
got: 500
server said: KeyError: resp_missing
rule: A response that does not exist is answered with 404. (errors.sample)
https://github.com/HarnessRouter/harnessrouter/blob/main/protocol/versions/2026-10-19/errors.md
curl -i http://127.0.0.1:8080/v1/responses/resp_missing -H &#34;authorization: Bearer $UHP_API_KEY&#34;</failure><system-out>Failure group 1 (behavior): An unknown response id is a 404
class: core
checks: E-02</system-out></testcase>
    <testcase name="E-101 An error message is a sentence" classname="uhp.errors" time="0"><system-out>WARN GET /v1/responses/resp_missing, /error/message
expected: a sentence
got: &#34;KeyError: resp_missing&#34;
rule: An error&#39;s message is written for a person. (errors.sample)
https://github.com/HarnessRouter/harnessrouter/blob/main/protocol/versions/2026-10-19/errors.md
curl -i http://127.0.0.1:8080/v1/responses/resp_missing -H &#34;authorization: Bearer $UHP_API_KEY&#34;</system-out></testcase>
  </testsuite>
  <testsuite name="streaming" tests="2" failures="1" errors="1" skipped="0" time="0">
    <properties>
      <property name="verdict" value="failed"/>
      <property name="summary" value="NOT CONFORMANT at class &#39;core&#39; · 2 inconclusive"/>
      <property name="target" value="http://127.0.0.1:8080"/>
      <property name="label" value="Sample server"/>
      <property name="server" value="sample 1.2.3"/>
      <property name="protocol" value="UHP 2026-10-19, class core"/>
      <property name="suite" value="0.1.0, profile all"/>
      <property name="date" value="2026-11-02T10:00:00Z"/>
      <property name="problem" value="A session could not be deleted. Run uhp-conformance cleanup."/>
      <property name="left behind" value="session sess_1"/>
      <property name="partial run" value="--max-tasks was reached"/>
      <property name="not tested" value="UHP 2027-03-01, unknown to this suite"/>
    </properties>
    <testcase name="S-09 Events arrive as they happen" classname="uhp.streaming" time="0"><failure message="the stream was buffered" type="fail">POST /v1/responses, event 1
expected: the first event well before the last
got: 5 events within 4 ms, after 2.1 s
rule: Events are sent as they happen, not held until the task ends. (streaming.sample) This rule was added to its version after publication.
https://github.com/HarnessRouter/harnessrouter/blob/main/protocol/versions/2026-10-19/streaming.md
curl -iN http://127.0.0.1:8080/v1/responses -H &#34;authorization: Bearer $UHP_API_KEY&#34; --json &#39;{&#34;input&#34;:&#34;Say hello.&#34;,&#34;stream&#34;:true}&#39;</failure><system-out>Failure group 2 (behavior): Events arrive as they happen
class: core
checks: S-09</system-out></testcase>
    <testcase name="S-101 A stream ends once" classname="uhp.streaming" time="0"><error message="TypeError: x is not a function" type="error">TypeError: x is not a function
    at run (streaming.ts:1:1)</error><system-out>Failure group 3 (behavior): A stream ends once: TypeError: x is not a function
class: core
checks: S-101</system-out></testcase>
  </testsuite>
  <testsuite name="architecture" tests="2" failures="0" errors="0" skipped="2" time="0">
    <properties>
      <property name="verdict" value="failed"/>
      <property name="summary" value="NOT CONFORMANT at class &#39;core&#39; · 2 inconclusive"/>
      <property name="target" value="http://127.0.0.1:8080"/>
      <property name="label" value="Sample server"/>
      <property name="server" value="sample 1.2.3"/>
      <property name="protocol" value="UHP 2026-10-19, class core"/>
      <property name="suite" value="0.1.0, profile all"/>
      <property name="date" value="2026-11-02T10:00:00Z"/>
      <property name="problem" value="A session could not be deleted. Run uhp-conformance cleanup."/>
      <property name="left behind" value="session sess_1"/>
      <property name="partial run" value="--max-tasks was reached"/>
      <property name="not tested" value="UHP 2027-03-01, unknown to this suite"/>
    </properties>
    <testcase name="A-101 Another principal cannot read a response" classname="uhp.architecture" time="0"><skipped message="inconclusive: No second key. Pass --second-api-key with another principal&#39;s key."/></testcase>
    <testcase name="A-102 Another principal cannot cancel a task" classname="uhp.architecture" time="0"><skipped message="inconclusive: No second key. Pass --second-api-key with another principal&#39;s key."/></testcase>
  </testsuite>
  <testsuite name="plugins" tests="1" failures="0" errors="0" skipped="1" time="0">
    <properties>
      <property name="verdict" value="failed"/>
      <property name="summary" value="NOT CONFORMANT at class &#39;core&#39; · 2 inconclusive"/>
      <property name="target" value="http://127.0.0.1:8080"/>
      <property name="label" value="Sample server"/>
      <property name="server" value="sample 1.2.3"/>
      <property name="protocol" value="UHP 2026-10-19, class core"/>
      <property name="suite" value="0.1.0, profile all"/>
      <property name="date" value="2026-11-02T10:00:00Z"/>
      <property name="problem" value="A session could not be deleted. Run uhp-conformance cleanup."/>
      <property name="left behind" value="session sess_1"/>
      <property name="partial run" value="--max-tasks was reached"/>
      <property name="not tested" value="UHP 2027-03-01, unknown to this suite"/>
    </properties>
    <testcase name="P-101 A plugin can be installed" classname="uhp.plugins" time="0"><skipped message="not applicable: The server does not claim the capability plugins."/></testcase>
  </testsuite>
</testsuites>
