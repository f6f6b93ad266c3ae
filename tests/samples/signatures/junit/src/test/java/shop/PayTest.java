package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PayTest {
  static final String MOOD = System.getenv().getOrDefault("MOOD", "");
  static final String VALUE = System.getenv().getOrDefault("VALUE", "");

  int status(boolean isBad) {
    return isBad ? 500 + VALUE.length() : 200;
  }

  void check(int got, int want) {
    assertEquals(want, got);
  }

  @AfterEach
  void close() {
    if (MOOD.equals("twice")) throw new IllegalStateException("the gateway is still open");
  }

  @Test
  void pays() {
    if (MOOD.equals("raise")) throw new IllegalStateException("bucket " + VALUE + " was not ready");
    check(status(MOOD.equals("flake") || MOOD.equals("twice")), 200);
    check(status(MOOD.equals("other")), 200);
  }
}
