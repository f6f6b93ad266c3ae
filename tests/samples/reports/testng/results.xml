<?xml version="1.0" encoding="UTF-8"?>
<testng-results retried="3" ignored="3" total="18" passed="8" failed="2" skipped="2">
  <reporter-output>
  </reporter-output>
  <suite started-at="2027-01-01T08:38:05 UTC" name="Surefire suite" finished-at="2027-01-01T08:38:05 UTC" duration-ms="144">
    <groups>
    </groups>
    <test started-at="2027-01-01T08:38:05 UTC" name="Surefire test" finished-at="2027-01-01T08:38:05 UTC" duration-ms="144">
      <class name="shop.MailTest">
        <test-method retried="true" signature="bounces()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="bounces" finished-at="2027-01-01T08:38:05 UTC" duration-ms="6" status="SKIP">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[no such address]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: no such address
at shop.MailTest.bounces(MailTest.java:9)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- bounces -->
        <test-method signature="bounces()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="bounces" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="FAIL">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[no such address]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: no such address
at shop.MailTest.bounces(MailTest.java:9)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- bounces -->
        <test-method retried="true" signature="sends()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="sends" finished-at="2027-01-01T08:38:05 UTC" duration-ms="9" status="SKIP">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[outbox empty expected [true] but found [false]]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: outbox empty expected [true] but found [false]
at shop.MailTest.sends(MailTest.java:8)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- sends -->
        <test-method signature="sends()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="sends" finished-at="2027-01-01T08:38:05 UTC" duration-ms="5" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- sends -->
        <test-method signature="stamps(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="stamps" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="2" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[gold]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- stamps -->
        <test-method retried="true" signature="stamps(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="stamps" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="1" status="SKIP">
          <params>
            <param index="0">
              <value>
                <![CDATA[silver]]>
              </value>
            </param>
          </params>
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[out of stamps expected [true] but found [false]]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: out of stamps expected [true] but found [false]
at shop.MailTest.stamps(MailTest.java:13)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- stamps -->
        <test-method signature="stamps(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="stamps" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[silver]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- stamps -->
        <test-method signature="stamps(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="stamps" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[bronze]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- stamps -->
        <test-method signature="weighs(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="weighs" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="FAIL">
          <params>
            <param index="0">
              <value>
                <![CDATA[gold]]>
              </value>
            </param>
          </params>
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[did not expect [gold] but found [gold]]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: did not expect [gold] but found [gold]
at shop.MailTest.weighs(MailTest.java:14)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- weighs -->
        <test-method signature="weighs(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="weighs" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[silver]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- weighs -->
        <test-method signature="weighs(java.lang.String)[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="weighs" data-provider="tiers" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[bronze]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- weighs -->
        <test-method signature="faxes()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="faxes" finished-at="2027-01-01T08:38:05 UTC" duration-ms="1" status="SKIP">
          <exception class="org.testng.SkipException">
            <message>
              <![CDATA[no fax]]>
            </message>
            <full-stacktrace>
              <![CDATA[org.testng.SkipException: no fax
at shop.MailTest.faxes(MailTest.java:11)
]]>
            </full-stacktrace>
          </exception> <!-- org.testng.SkipException -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- faxes -->
        <test-method signature="prints()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="prints" finished-at="2027-01-01T08:38:05 UTC" duration-ms="0" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- prints -->
        <test-method signature="reportsBounce()[pri:0, instance:shop.MailTest@7f77e91b]" started-at="2027-01-01T08:38:05 UTC" name="reportsBounce" finished-at="2027-01-01T08:38:05 UTC" depends-on-methods="shop.MailTest.bounces" duration-ms="0" status="SKIP">
          <exception class="java.lang.Throwable">
            <message>
              <![CDATA[Method shop.MailTest.reportsBounce() on instance shop.MailTest@7f77e91b depends on not successfully finished methods 
[shop.MailTest.bounces() on instance shop.MailTest@7f77e91b]]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.Throwable: Method shop.MailTest.reportsBounce() on instance shop.MailTest@7f77e91b depends on not successfully finished methods 
[shop.MailTest.bounces() on instance shop.MailTest@7f77e91b]
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.Throwable -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- reportsBounce -->
      </class> <!-- shop.MailTest -->
      <class name="shop.DepotTest">
        <test-method signature="opens()[pri:0, instance:shop.DepotTest@221af3c0]" started-at="2027-01-01T08:38:05 UTC" name="opens" finished-at="2027-01-01T08:38:05 UTC" duration-ms="8" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- opens -->
        <test-method is-config="true" signature="closes()[pri:0, instance:shop.DepotTest@221af3c0]" started-at="2027-01-01T08:38:05 UTC" name="closes" finished-at="2027-01-01T08:38:05 UTC" duration-ms="9" status="FAIL">
          <exception class="java.lang.IllegalStateException">
            <message>
              <![CDATA[door stuck]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.IllegalStateException: door stuck
at shop.DepotTest.closes(DepotTest.java:5)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.IllegalStateException -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- closes -->
      </class> <!-- shop.DepotTest -->
    </test> <!-- Surefire test -->
  </suite> <!-- Surefire suite -->
</testng-results>
