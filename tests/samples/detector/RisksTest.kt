private const val PORT = 8080

class RisksTest {
    @Test
    fun ports() {
        ServerSocket(PORT) // => fixed-port
        ServerSocket(0)
        embeddedServer(Netty, port = 8081) { routes() } // => fixed-port
    }

    @Test
    fun limits() = runBlocking {
        worker.start()
        withTimeout(50) { cart.paid() } // => tight-timeout
        assertTrue(withTimeoutOrNull(50) { cart.paid() } == null)
        withTimeout(5.seconds) { cart.paid() }
        assertTrue(latch.await(10, TimeUnit.MILLISECONDS)) // => tight-timeout
    }

    @Test
    fun virtualLimits() = runTest {
        worker.start()
        withTimeout(50) { cart.paid() }
    }

    @Test
    fun orders() {
        val tags = hashSetOf("new", "sale")
        assertEquals(listOf("new", "sale"), tags.toList()) // => unordered-assert
        assertEquals(listOf("new", "sale"), tags.sorted())
        assertEquals(listOf("new", "sale"), setOf("new", "sale").toList())
    }

    @Test
    fun outrunsCoroutine() {
        var isPaid = false
        GlobalScope.launch { isPaid = true } // => unawaited
        assertTrue(isPaid)
    }

    @Test
    fun filesAndHosts() {
        File("/tmp/export.csv").writeText("") // => shared-temp-path
        File(folder, "export.csv").writeText("")
        URL("https://example.org/rates").readText() // => real-network
        URL("http://localhost/rates").readText()
        System.setProperty("region", "north") // => leaked-global-state
    }
}
