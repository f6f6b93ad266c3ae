package shop;

import org.testng.Assert;
import org.testng.annotations.DataProvider;
import org.testng.annotations.Test;

public class PostTest {
    private boolean isStamped;

    @Test
    public void stamps() {
        isStamped = true;
    }

    @Test(dependsOnMethods = "stamps")
    public void sends() {
        Assert.assertTrue(isStamped);
    }

    @DataProvider
    public Object[][] tiers() {
        return new Object[][] {{"gold"}, {"tin"}};
    }

    @Test(dataProvider = "tiers")
    public void weighs(String tier) {
        Assert.assertEquals(tier, "gold");
    }
}
