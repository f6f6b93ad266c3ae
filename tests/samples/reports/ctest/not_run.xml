<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="12"
	failures="4"
	disabled="1"
	skipped="6"
	hostname=""
	time="0"
	timestamp="2027-01-01T08:36:39"
	>
	<testcase name="fine" classname="fine" time="0.00438171" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="skips_by_code" classname="skips_by_code" time="0.00151953" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="skips_by_output" classname="skips_by_output" time="0.00331919" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>SKIPPED
</system-out>
	</testcase>
	<testcase name="switched_off" classname="switched_off" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="not_built" classname="not_built" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: /absent/not_built</system-out>
	</testcase>
	<testcase name="lacks_file" classname="lacks_file" time="0" status="notrun">
		<skipped message="Required Files Missing"/>
		<system-out>Unable to find required file: /absent/prices.csv</system-out>
	</testcase>
	<testcase name="starts_database" classname="starts_database" time="0.00264687" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="needs_database" classname="needs_database" time="0" status="notrun">
		<skipped message="Fixture dependency failed"/>
		<system-out>Failed test dependencies: starts_database</system-out>
	</testcase>
	<testcase name="bad_folder" classname="bad_folder" time="0" status="notrun">
		<skipped message="Failed to change working directory"/>
		<system-out>Failed to change working directory to /absent : No such file or directory</system-out>
	</testcase>
	<testcase name="hangs" classname="hangs" time="0.203114" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="crashes" classname="crashes" time="0.00332386" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="not_program" classname="not_program" time="0.00405124" status="fail">
		<failure message=""/>
		<system-out>not a program
</system-out>
	</testcase>
</testsuite>
