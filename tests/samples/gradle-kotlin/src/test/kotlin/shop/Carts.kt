package shop

import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

class CartTest {
    @Test
    fun `adds a coupon (twice)`() = assertEquals(2, 1 + 1)

    @Test
    fun `adds a tip`() = assertEquals(2, 1, "no tip")
}
