package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CartTest {
    @Test
    @DisplayName("has the build's settings")
    void isConfigured() {
        assertEquals("USD", System.getProperty("shop.currency"));
        assertEquals("yes", System.getProperty("shop.late"));
        assertEquals("north", System.getenv("SHOP_REGION"));
        assertTrue(new File("src/test/java/shop/CartTest.java").isFile());
    }

    @Test
    void adds() {
        assertEquals(2, 1, "added once");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 200})
    void holds(int count) {
        assertTrue(count < 100, "too big");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 200})
    void counts(int count) {
        assertTrue(count > 0);
    }

    @Test
    @Tag("slow")
    void restocks() {}

    @Test
    @Disabled("no carrier")
    void ships() {}

    @Nested
    class Empty {
        @Test
        void adds() {}
    }
}
