package flakelab;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Has tests that the framework runs in parallel start together, and notes whether the judged one met another. */
final class Rendezvous implements RunObserver {
  /** The framework may keep a test back until the others have ended, so they cannot wait for it for ever. */
  private static final long PATIENCE_SECONDS = 2;
  /** Each test starts up to 2 to the power of this many microseconds late, so that each gets its turn to be first. */
  private static final int LONGEST_DELAY_EXPONENT = 12;

  private final TestMethod judged;
  private final File proofOfOverlap;
  private final CountDownLatch absent;
  private final List<TestMethod> running = new ArrayList<>();

  Rendezvous(LaunchRequest request) {
    judged = request.tests().get(0);
    proofOfOverlap = new File(request.value("proof-of-overlap"));
    absent = new CountDownLatch(Math.min(request.tests().size(), request.parallelism().threads));
  }

  @Override
  public void started(TestMethod test) {
    noteStart(test);
    absent.countDown();
    try {
      absent.await(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    while (absent.getCount() > 0) {
      absent.countDown();
    }
    int exponent = ThreadLocalRandom.current().nextInt(LONGEST_DELAY_EXPONENT + 1);
    LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(1L << exponent));
  }

  @Override
  public synchronized void ended(TestMethod test) {
    running.remove(test);
  }

  private synchronized void noteStart(TestMethod test) {
    running.add(test);
    if (running.contains(judged) && !running.stream().allMatch(judged::equals)) {
      try {
        proofOfOverlap.createNewFile();
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
  }
}
