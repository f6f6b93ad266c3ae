<?xml version="1.0" encoding="utf-8" standalone="no"?>
<test-run id="0" testcasecount="10" result="Failed" total="10" passed="4" failed="3" warnings="1" inconclusive="1" skipped="1" start-time="2026-03-02 09:00:00Z">
  <command-line><![CDATA[nunit3-console Shop.Tests.dll]]></command-line>
  <test-suite type="Assembly" name="Shop.Tests.dll" fullname="/ci/Shop.Tests.dll" runstate="Runnable" testcasecount="10" result="Failed" site="Child" total="10" passed="4" failed="3">
    <failure><message><![CDATA[One or more child tests had errors]]></message></failure>
    <test-suite type="TestFixture" name="TillTests" fullname="Shop.TillTests" classname="Shop.TillTests" testcasecount="7" result="Failed" site="Child" total="7" failed="2">
      <failure><message><![CDATA[One or more child tests had errors]]></message></failure>
      <test-case name="Opens" fullname="Shop.TillTests.Opens" methodname="Opens" classname="Shop.TillTests" result="Failed" start-time="2026-03-02T09:00:00.2500000Z" duration="0.012000">
        <failure>
          <message><![CDATA[  drawer stuck
  Expected: True
  But was:  False
]]></message>
          <stack-trace><![CDATA[   at Shop.TillTests.Opens() in /ci/shop/TillTests.cs:line 6
]]></stack-trace>
        </failure>
        <assertions><assertion result="Failed"><message><![CDATA[  drawer stuck]]></message></assertion></assertions>
      </test-case>
      <test-suite type="ParameterizedMethod" name="Adds" fullname="Shop.TillTests.Adds" testcasecount="2" result="Passed" total="2" failed="0">
        <test-case name="Adds(1.5d,&quot;a&quot;)" fullname="Shop.TillTests.Adds(1.5d,&quot;a&quot;)" methodname="Adds" classname="Shop.TillTests" result="Passed" duration="0.001"/>
        <test-case name="with nothing" fullname="Shop.TillTests.with nothing" methodname="Adds" classname="Shop.TillTests" result="Passed" duration="0.001"/>
      </test-suite>
      <test-case name="Prints" fullname="Shop.TillTests.Prints" methodname="Prints" classname="Shop.TillTests" runstate="Ignored" result="Skipped" label="Ignored">
        <reason><message><![CDATA[no printer]]></message></reason>
      </test-case>
      <test-case name="Weighs" fullname="Shop.TillTests.Weighs" methodname="Weighs" classname="Shop.TillTests" result="Inconclusive"/>
      <test-case name="Beeps" fullname="Shop.TillTests.Beeps" methodname="Beeps" classname="Shop.TillTests" result="Warning">
        <reason><message><![CDATA[too quiet]]></message></reason>
      </test-case>
      <test-case name="Scans" fullname="Shop.TillTests.Scans" methodname="Scans" classname="Shop.TillTests" runstate="NotRunnable" result="Failed" label="Invalid">
        <failure><message><![CDATA[No arguments were provided]]></message></failure>
      </test-case>
    </test-suite>
    <test-suite type="ParameterizedFixture" name="TaxTests" fullname="Shop.TaxTests" testcasecount="2" result="Failed" site="Child" total="2" failed="1">
      <test-suite type="TestFixture" name="TaxTests(0.07d)" fullname="Shop.TaxTests(0.07d)" testcasecount="1" result="Passed" total="1" failed="0">
        <test-case name="Rounds" fullname="Shop.TaxTests(0.07d).Rounds" methodname="Rounds" classname="Shop.TaxTests" result="Passed"/>
      </test-suite>
      <test-suite type="TestFixture" name="TaxTests(0.19d)" fullname="Shop.TaxTests(0.19d)" testcasecount="1" result="Failed" label="Error" site="SetUp" total="1" failed="1">
        <failure><message><![CDATA[System.IO.IOException : no rates]]></message></failure>
        <test-case name="Rounds" fullname="Shop.TaxTests(0.19d).Rounds" methodname="Rounds" classname="Shop.TaxTests" result="Failed" label="Error" site="Parent">
          <failure><message><![CDATA[OneTimeSetUp: System.IO.IOException : no rates]]></message></failure>
        </test-case>
      </test-suite>
    </test-suite>
    <test-suite type="TestFixture" name="KioskTests" fullname="Shop.KioskTests" testcasecount="1" result="Passed" total="1" failed="0">
      <test-case name="Opens" fullname="Shop.KioskTests.Opens" methodname="Opens" classname="Shop.TillTests" result="Passed"/>
    </test-suite>
  </test-suite>
</test-run>
