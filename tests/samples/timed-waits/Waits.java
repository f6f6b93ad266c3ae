import java.time.Year;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

public class Waits {
  static final long SHORT = 50;

  interface Wait {
    void run() throws Exception;
  }

  public static void main(String[] arguments) throws Exception {
    if (!List.of(2001, 2041).contains(Year.now().getValue())) throw new AssertionError("the date is real");
    List<Wait> waits = List.of(
        () -> Thread.sleep(SHORT),
        () -> { synchronized (Waits.class) { Waits.class.wait(SHORT); } },
        () -> LockSupport.parkNanos(SHORT * 1_000_000),
        () -> LockSupport.parkUntil(System.currentTimeMillis() + SHORT),
        () -> new CountDownLatch(1).await(SHORT, TimeUnit.MILLISECONDS));
    for (Wait wait : waits) {
      long began = System.nanoTime();
      wait.run();
      if (System.nanoTime() - began < SHORT * 500_000) throw new AssertionError(waits.indexOf(wait) + " ended early");
    }
  }
}
