package shop;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CartTest {
    static int executions;

    @Test void coin() { assertTrue(Math.random() < 0.5); }

    @Test void adds() {}

    @Test void addsTwice() { fail("added once"); }

    @Test @Disabled("no carrier") void ships() {}

    @Test void retried() { assertTrue(executions++ > 0, "first try"); }

    @ParameterizedTest @ValueSource(ints = {1, 2}) void holds(int size) { assertTrue(size < 2, "too big"); }

    @Nested
    class Inner {
        @Test void adds() { fail("the namesake"); }
    }
}
