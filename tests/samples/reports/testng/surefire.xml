<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="TestSuite" time="0.803" tests="16" errors="0" skipped="5" failures="3">
  <properties>
    <property name="surefire.test.class.path" value="/ci/testng-7.10.2.jar"/>
  </properties>
  <testcase name="opens" classname="shop.DepotTest" time="0.007">
    <system-err><![CDATA[SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".
SLF4J: Defaulting to no-operation (NOP) logger implementation
SLF4J: See http://www.slf4j.org/codes.html#StaticLoggerBinder for further details.
]]></system-err>
  </testcase>
  <testcase name="closes" classname="shop.DepotTest" time="0.025">
    <failure message="door stuck" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: door stuck
	at shop.DepotTest.closes(DepotTest.java:5)
]]></failure>
  </testcase>
  <testcase name="bounces" classname="shop.MailTest" time="0.0">
    <skipped message="no such address"/>
  </testcase>
  <testcase name="bounces" classname="shop.MailTest" time="0.0">
    <failure message="no such address" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no such address
	at shop.MailTest.bounces(MailTest.java:9)
]]></failure>
  </testcase>
  <testcase name="sends" classname="shop.MailTest" time="0.0">
    <skipped message="outbox empty expected [true] but found [false]"/>
  </testcase>
  <testcase name="sends" classname="shop.MailTest" time="0.009"/>
  <testcase name="stamps[gold](1)" classname="shop.MailTest" time="0.008"/>
  <testcase name="stamps[silver](2)" classname="shop.MailTest" time="0.0">
    <skipped message="out of stamps expected [true] but found [false]"/>
  </testcase>
  <testcase name="stamps[silver](3)" classname="shop.MailTest" time="0.0"/>
  <testcase name="stamps[bronze](4)" classname="shop.MailTest" time="0.0"/>
  <testcase name="weighs[gold](1)" classname="shop.MailTest" time="0.009">
    <failure message="did not expect [gold] but found [gold]" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: did not expect [gold] but found [gold]
	at shop.MailTest.weighs(MailTest.java:14)
]]></failure>
  </testcase>
  <testcase name="weighs[silver](2)" classname="shop.MailTest" time="0.0"/>
  <testcase name="weighs[bronze](3)" classname="shop.MailTest" time="0.0"/>
  <testcase name="faxes" classname="shop.MailTest" time="0.0">
    <skipped message="no fax"/>
  </testcase>
  <testcase name="prints" classname="shop.MailTest" time="0.0"/>
  <testcase name="reportsBounce" classname="shop.MailTest" time="0.0">
    <skipped message="Method shop.MailTest.reportsBounce() on instance shop.MailTest@7f77e91b depends on not successfully finished methods &#10;[shop.MailTest.bounces() on instance shop.MailTest@7f77e91b]"/>
  </testcase>
</testsuite>