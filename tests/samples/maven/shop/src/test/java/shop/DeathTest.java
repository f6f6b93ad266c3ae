package shop;

import org.junit.jupiter.api.Test;

class DeathTest {
    @Test void exits() { System.exit(0); }

    @Test void hangs() throws Exception { Thread.sleep(600_000); }
}
