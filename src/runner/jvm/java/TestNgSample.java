package flakelab;

import org.testng.Assert;
import org.testng.annotations.BeforeMethod;
import org.testng.annotations.Test;

/** A test of our own, whose run shows which of TestNG's classes every attempt loads. */
public class TestNgSample {
  private int count;

  @BeforeMethod
  public void setUp() {
    count = 1;
  }

  @Test
  public void runs() {
    Assert.assertEquals(count, 1);
  }
}
