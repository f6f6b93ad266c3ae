package shop;

import org.junit.Assert;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class TillTest {
    @Parameterized.Parameter public int cents;

    @Parameterized.Parameters
    public static Object[] amounts() {
        return new Object[] {10, 15};
    }

    @Test
    public void rounds() {
        Assert.assertEquals("odd change", 0, cents % 10);
    }
}
