package shop;

import org.testng.Assert;
import org.testng.IRetryAnalyzer;
import org.testng.ITestResult;
import org.testng.annotations.Test;

/** Its test always fails the first time, and TestNG's own retry then lets it pass. */
public class CourierTest {
  private static int executions;

  public static class RetryOnce implements IRetryAnalyzer {
    @Override
    public boolean retry(ITestResult result) {
      return executions < 2;
    }
  }

  @Test(retryAnalyzer = RetryOnce.class)
  public void delivers() {
    executions++;
    Assert.assertTrue(executions > 1, "nobody was home");
  }
}
