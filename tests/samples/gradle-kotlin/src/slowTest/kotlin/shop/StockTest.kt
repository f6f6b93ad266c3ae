package shop

class StockTest {
    @org.junit.jupiter.api.Test
    fun restocks() {}
}
