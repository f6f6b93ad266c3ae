package flakelab;

import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A test of our own, whose run shows which of JUnit's classes a parameterised test loads. */
class JupiterRowsSample {
  @ParameterizedTest
  @ValueSource(strings = "row")
  void runs(String row) {
    Assertions.assertNotNull(row);
  }
}
