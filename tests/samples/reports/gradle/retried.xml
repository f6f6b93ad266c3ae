<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" tests="15" skipped="0" failures="3" errors="0" timestamp="2027-01-01T08:37:52.793Z" hostname="ci" time="1.632">
  <properties/>
  <testcase name="repetition 1 of 2" classname="shop.CartTest" time="0.032"/>
  <testcase name="repetition 2 of 2" classname="shop.CartTest" time="0.002"/>
  <testcase name="is free (when empty)" classname="shop.CartTest" time="0.004"/>
  <testcase name="[1] a, b" classname="shop.CartTest" time="0.013"/>
  <testcase name="[2] c, d" classname="shop.CartTest" time="0.0"/>
  <testcase name="repetition 1 of 2" classname="shop.CartTest" time="0.001"/>
  <testcase name="repetition 2 of 2" classname="shop.CartTest" time="0.0"/>
  <testcase name="adds()" classname="shop.CartTest" time="0.001"/>
  <testcase name="[1] a, b" classname="shop.CartTest" time="0.034">
    <failure message="org.opentest4j.AssertionFailedError: expected: &lt;c&gt; but was: &lt;a&gt;" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: expected: &lt;c&gt; but was: &lt;a&gt;
	at shop.CartTest.joins(CartTest.java:11)
</failure>
  </testcase>
  <testcase name="[2] c, d" classname="shop.CartTest" time="0.0"/>
  <testcase name="saves()" classname="shop.CartTest" time="0.01">
    <failure message="org.opentest4j.AssertionFailedError: disk busy ==&gt; expected: &lt;false&gt; but was: &lt;true&gt;" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: disk busy ==&gt; expected: &lt;false&gt; but was: &lt;true&gt;
	at shop.CartTest.saves(CartTest.java:10)
</failure>
  </testcase>
  <testcase name="reports(TestInfo)" classname="shop.CartTest" time="0.007"/>
  <testcase name="[1] a, b" classname="shop.CartTest" time="0.054">
    <failure message="org.opentest4j.AssertionFailedError: expected: &lt;c&gt; but was: &lt;a&gt;" type="org.opentest4j.AssertionFailedError">org.opentest4j.AssertionFailedError: expected: &lt;c&gt; but was: &lt;a&gt;
	at shop.CartTest.joins(CartTest.java:11)
</failure>
  </testcase>
  <testcase name="[2] c, d" classname="shop.CartTest" time="0.001"/>
  <testcase name="saves()" classname="shop.CartTest" time="0.001"/>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
