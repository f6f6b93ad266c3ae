<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.MailTest" tests="14" skipped="5" failures="2" errors="0" timestamp="2027-01-01T08:37:58.546Z" hostname="ci" time="0.143">
  <properties/>
  <testcase name="bounces" classname="shop.MailTest" time="0.009">
    <skipped message="java.lang.AssertionError: no such address" type="java.lang.AssertionError">java.lang.AssertionError: no such address
	at shop.MailTest.bounces(MailTest.java:9)
</skipped>
  </testcase>
  <testcase name="bounces" classname="shop.MailTest" time="0.0">
    <failure message="java.lang.AssertionError: no such address" type="java.lang.AssertionError">java.lang.AssertionError: no such address
	at shop.MailTest.bounces(MailTest.java:9)
</failure>
  </testcase>
  <testcase name="sends" classname="shop.MailTest" time="0.011">
    <skipped message="java.lang.AssertionError: outbox empty expected [true] but found [false]" type="java.lang.AssertionError">java.lang.AssertionError: outbox empty expected [true] but found [false]
	at shop.MailTest.sends(MailTest.java:8)
</skipped>
  </testcase>
  <testcase name="sends" classname="shop.MailTest" time="0.0"/>
  <testcase name="stamps[0](gold)" classname="shop.MailTest" time="0.0"/>
  <testcase name="stamps[1](silver)" classname="shop.MailTest" time="0.0">
    <skipped message="java.lang.AssertionError: out of stamps expected [true] but found [false]" type="java.lang.AssertionError">java.lang.AssertionError: out of stamps expected [true] but found [false]
	at shop.MailTest.stamps(MailTest.java:13)
</skipped>
  </testcase>
  <testcase name="stamps[2](silver)" classname="shop.MailTest" time="0.0"/>
  <testcase name="stamps[3](bronze)" classname="shop.MailTest" time="0.0"/>
  <testcase name="weighs[0](gold)" classname="shop.MailTest" time="0.029">
    <failure message="java.lang.AssertionError: did not expect [gold] but found [gold]" type="java.lang.AssertionError">java.lang.AssertionError: did not expect [gold] but found [gold]
	at shop.MailTest.weighs(MailTest.java:14)
</failure>
  </testcase>
  <testcase name="weighs[1](silver)" classname="shop.MailTest" time="0.0"/>
  <testcase name="weighs[2](bronze)" classname="shop.MailTest" time="0.0"/>
  <testcase name="faxes" classname="shop.MailTest" time="0.0">
    <skipped message="org.testng.SkipException: no fax" type="org.testng.SkipException">org.testng.SkipException: no fax
	at shop.MailTest.faxes(MailTest.java:11)
</skipped>
  </testcase>
  <testcase name="prints" classname="shop.MailTest" time="0.0"/>
  <testcase name="reportsBounce" classname="shop.MailTest" time="0.0">
    <skipped message="java.lang.Throwable: Method shop.MailTest.reportsBounce() on instance shop.MailTest@1e0b4072 depends on not successfully finished methods &#10;[shop.MailTest.bounces() on instance shop.MailTest@1e0b4072]" type="java.lang.Throwable">java.lang.Throwable: Method shop.MailTest.reportsBounce() on instance shop.MailTest@1e0b4072 depends on not successfully finished methods 
[shop.MailTest.bounces() on instance shop.MailTest@1e0b4072]
</skipped>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
