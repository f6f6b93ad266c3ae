<?xml version="1.0" encoding="utf-8"?>
<assemblies schema-version="3" timestamp="03/02/2026 09:00:01">
  <assembly name="/ci/Shop.Tests.dll" test-framework="xUnit.net v3" run-date="2026-03-02" run-time="09:00:00" total="7" passed="4" failed="1" skipped="1" not-run="1" errors="0" time="0.020">
    <errors/>
    <collection name="Test collection for Shop.TillTests" total="7" passed="4" failed="1" skipped="1" not-run="1" time="0.015">
      <test name="Shop.TillTests.Opens" type="Shop.TillTests" method="Opens" time="0.012" result="Fail">
        <output><![CDATA[pressing the key]]></output>
        <failure exception-type="Xunit.Sdk.TrueException">
          <message><![CDATA[drawer stuck]]></message>
          <stack-trace><![CDATA[   at Shop.TillTests.Opens() in /ci/shop/TillTests.cs:line 6]]></stack-trace>
        </failure>
      </test>
      <test name="Shop.TillTests.Adds(price: 1.5, item: \&quot;a\&quot;)" type="Shop.TillTests" method="Adds" time="0.001" result="Pass"/>
      <test name="beeps at each item" type="Shop.TillTests" method="Beeps" time="0.001" result="Pass">
        <traits><trait name="Category" value="Sound"/></traits>
      </test>
      <test name="a light parcel" type="Shop.TillTests" method="Weighs" time="0" result="Pass"/>
      <test name="a heavy parcel" type="Shop.TillTests" method="Weighs" time="0" result="Pass"/>
      <test name="Shop.TillTests.Prints" type="Shop.TillTests" method="Prints" time="0" result="Skip">
        <reason><![CDATA[no printer]]></reason>
      </test>
      <test name="Shop.TillTests.Scans" type="Shop.TillTests" method="Scans" time="0" result="NotRun"/>
    </collection>
  </assembly>
</assemblies>
