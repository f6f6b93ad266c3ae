<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="4"
	failures="0"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2027-01-01T08:36:39"
	>
	<testcase name="fine" classname="fine" time="0.00692595" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="skips_by_code" classname="skips_by_code" time="0.00725613" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="skips_by_output" classname="skips_by_output" time="0.00596162" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>SKIPPED
</system-out>
	</testcase>
	<testcase name="switched_off" classname="switched_off" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
</testsuite>
