class RisksTest {
    private static final int PORT = 8080;

    @Test
    void ports() throws Exception {
        new ServerSocket(PORT); // => fixed-port
        new ServerSocket(0, 2048);
        new ServerSocket(freePort(), 2048);
        HttpServer.create(new InetSocketAddress("localhost", 8081), 0); // => fixed-port
        HttpServer.create(new InetSocketAddress(0), 2048);
    }

    @Test(timeout = 50) // => tight-timeout
    void limits() throws Exception {
        worker.start();
        assertTrue(latch.await(50, TimeUnit.MILLISECONDS)); // => tight-timeout
        assertThat(latch.await(50, MILLISECONDS)).isTrue(); // => tight-timeout
        assertTrue(latch.await(50, TimeUnit.SECONDS));
        assertFalse(latch.await(50, TimeUnit.MILLISECONDS));
        assertNotNull(queue.poll(10, TimeUnit.MILLISECONDS)); // => tight-timeout
        assertNull(queue.poll(10, TimeUnit.MILLISECONDS));
        future.get(100, TimeUnit.MILLISECONDS); // => tight-timeout
        await().atMost(Duration.ofMillis(200)).until(cart::isPaid); // => tight-timeout
        list.get(1);
        assertTrue(latch.await(Duration.ofSeconds(5).toMillis(), MILLISECONDS));
    }

    @Test
    @Timeout(5)
    void orders() {
        Set<String> tags = new HashSet<>();
        tags.add("new");
        tags.add("sale");
        assertEquals(List.of("new", "sale"), new ArrayList<>(tags)); // => unordered-assert
        assertEquals("[new, sale]", tags.toString()); // => unordered-assert
        assertThat(tags).containsExactly("new", "sale"); // => unordered-assert
        assertThat(tags).containsExactlyInAnyOrder("new", "sale");
        assertEquals(Set.of("new", "sale"), tags);
        assertEquals(List.of("new", "sale"), tags.stream().sorted().toList());
    }

    @Test
    void outrunsTask() {
        AtomicInteger count = new AtomicInteger();
        executor.submit(() -> count.incrementAndGet()); // => unawaited
        assertEquals(1, count.get());
    }

    @Test
    void waitsForTask() throws Exception {
        AtomicInteger count = new AtomicInteger();
        executor.submit(() -> count.incrementAndGet()).get();
        assertEquals(1, count.get());
    }

    @Test
    void filesAndHosts() throws Exception {
        File export = new File(System.getProperty("java.io.tmpdir"), "export.csv");
        new FileWriter(export); // => shared-temp-path
        Files.writeString(Paths.get("/tmp", "state.json"), ""); // => shared-temp-path
        Files.writeString(Files.createTempFile("export", ".csv"), "");
        new URL("https://example.org/rates").openStream(); // => real-network
        new URL("https://example.org/rates").getHost();
        HttpClient client = HttpClient.newHttpClient();
        HttpRequest request = HttpRequest.newBuilder().uri(URI.create("https://example.org")).build();
        client.send(request, BodyHandlers.ofString()); // => real-network
        Locale.setDefault(Locale.GERMANY); // => leaked-global-state
    }

    @Test
    void namesakes() {
        cluster.mkdirs(new Path("/tmp/spool"));
        context.bind("10.0.0.1:8091:4242");
        assertEquals("", Texts.join(parts, ',', 2, 0));
        assertTrue(limiter.tryAcquire(100, MILLISECONDS));
        assertNull(parseRetryAfter(Instant.now().toString()));
    }

    @Test
    void callsBackAtOnce() throws Exception {
        cart.close(closed::countDown);
        assertTrue(closed.await(10, MILLISECONDS));
    }
}
