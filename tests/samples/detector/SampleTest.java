import static java.lang.Thread.sleep;
import static java.util.concurrent.TimeUnit.SECONDS;

class SampleTest {
    private final Random shared = new Random(); // => unseeded-random

    @AfterAll
    static void stop() {
        System.exit(0); // => verdict-overwrite
    }

    @Test
    void waits() throws Exception {
        sleep(50); // => hard-sleep
        SECONDS.sleep(1); // => hard-sleep
        Thread.sleep(0);
        clock.sleep(50);
        do {
            Thread.sleep(5);
        } while (!ready());
        pool.submit(() -> { Thread.sleep(50); }); // => hard-sleep low
        log("Thread.sleep(50)");
    }

    @RetryingTest(3) // => rerun-marker
    void chanceAndTheClock() {
        use(ThreadLocalRandom.current().nextInt()); // => unseeded-random
        use(new Random(System.nanoTime())); // => unseeded-random
        Collections.shuffle(list, new Random(1));
        Random later = new Random();
        later.setSeed(42);
        long start = System.nanoTime();
        assertTrue(System.nanoTime() - start < 100); // => time-dependency
        assertThat(System.nanoTime() - start).isLessThan(100); // => time-dependency
        assertThat(System.nanoTime() - start).isGreaterThan(100);
        assertThat(day()).isEqualTo(LocalDate.now()); // => time-dependency
        assertThat(day()).isEqualTo(LocalDate.now(clock));
        Calendar calendar = Calendar.getInstance();
        calendar.setTime(monday);
        assertEquals(MONDAY, calendar.get(DAY_OF_WEEK));
    }

    @Test
    void mocks() { // => over-mock
        Store a = mock(Store.class), b = mock(Store.class), c = spy(real);
        when(a.get()).thenReturn(1).thenReturn(2);
        when(b.get()).thenReturn(1);
        given(c.get()).willReturn(1);
        doThrow(oops).when(a).put();
        doNothing().when(b).put();
    }
}
