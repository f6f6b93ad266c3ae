package flakelab;

import org.junit.Assert;
import org.junit.Before;
import org.junit.Test;

/** A test of our own, whose run shows which of JUnit's classes every attempt loads. */
public class JUnit4Sample {
  private int count;

  @Before
  public void setUp() {
    count = 1;
  }

  @Test
  public void runs() {
    Assert.assertEquals(1, count);
  }
}
