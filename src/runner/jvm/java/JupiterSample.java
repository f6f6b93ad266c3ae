package flakelab;

import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A test of our own, whose run shows which of JUnit's classes every attempt loads. */
class JupiterSample {
  private int count;

  @BeforeEach
  void setUp() {
    count = 1;
  }

  @Test
  void runs() {
    Assertions.assertEquals(1, count);
  }
}
