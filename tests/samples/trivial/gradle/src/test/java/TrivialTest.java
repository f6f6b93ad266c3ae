class TrivialTest {
    @org.junit.jupiter.api.Test
    void passes() {}
}
