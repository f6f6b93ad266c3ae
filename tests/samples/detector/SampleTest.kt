import kotlinx.coroutines.delay as pause

class SampleTest {
    @Test
    fun `waits for real`() = runBlocking {
        pause(50) // => hard-sleep
        repeat(3) {
            Thread.sleep(50) // => hard-sleep
        }
        while (!ready()) {
            delay(5)
        }
        launch {
            delay(50) // => hard-sleep low
        }
    }

    @Test
    fun virtualTime() = runTest(dispatcher) {
        delay(50)
        withContext(Dispatchers.IO) { delay(50) } // => hard-sleep
        Thread.sleep(50) // => hard-sleep
    }

    @Test
    fun chanceAndTheClock() {
        use(listOf(1, 2).random()) // => unseeded-random
        use(listOf(1, 2).random(Random(1)))
        use(Random(1).nextInt())
        val took = measureTimeMillis { work() }
        assertTrue(took < 50) // => time-dependency
        assertEquals(LocalDate.now(), day()) // => time-dependency
    }
}
