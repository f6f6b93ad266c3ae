package flakelab;

import java.lang.instrument.UnmodifiableClassException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** Pins the two orders that differ between JVMs: that of identity hash codes, and that of Set.of and Map.of. */
final class HashSeed implements RunObserver {
  private static final String COLLECTIONS = "java.util.ImmutableCollections";
  /** One identity hash code in so many is a landmark. */
  private static final int LANDMARK_SPACING = 1 << 17;
  /** A JVM can be told to give every object the same code, and then has no landmark. */
  private static final int LONGEST_SEARCH = 20 * LANDMARK_SPACING;
  /** Each takes several milliseconds to reach, which a run of a whole suite cannot afford for every test. */
  private static final int MOST_LANDMARKS = 32;

  private final int landmark;
  private int landmarksReached;

  HashSeed(LaunchRequest request) throws ReflectiveOperationException, UnmodifiableClassException {
    SplittableRandom random = new SplittableRandom(Long.parseLong(request.value("hash-seed")));
    landmark = random.nextInt(LANDMARK_SPACING);
    setSalt(random.nextInt());
  }

  @Override
  public void beforePlanning(List<TestMethod> tests, boolean endsWithJudged) {
    skipToLandmark();
  }

  @Override
  public void beforeSetUp() {
    skipToLandmark();
  }

  /**
   * The main thread draws its identity hash codes from a fixed sequence. How many the JVM and the framework have used
   * up varies a little, but the next landmark is so far away that it is nearly always the same one.
   */
  private void skipToLandmark() {
    if (landmarksReached == MOST_LANDMARKS) {
      return;
    }
    landmarksReached++;
    int drawn = 0;
    while (new Object().hashCode() % LANDMARK_SPACING != landmark && drawn < LONGEST_SEARCH) {
      drawn++;
    }
  }

  /** Java 8 has no such collections. In 9 and 10 the salt also places elements, so it cannot be changed. */
  private static void setSalt(int salt) throws ReflectiveOperationException, UnmodifiableClassException {
    if (Arrays.asList("1.8", "9", "10").contains(System.getProperty("java.specification.version"))) {
      return;
    }
    Class<?> collections = Class.forName(COLLECTIONS);
    Internals internals = new Internals();
    try {
      internals.setStatic(collections.getDeclaredField("SALT32L"), Integer.toUnsignedLong(salt));
      internals.setStatic(collections.getDeclaredField("REVERSE"), (salt & 1) == 0);
    } catch (NoSuchFieldException beforeJava15) {
      internals.setStatic(collections.getDeclaredField("SALT"), salt);
    }
    // The JIT takes the salt for a constant. This discards the code that it has compiled with the old one.
    Class<?>[] loaded = Agent.instrumentation.getAllLoadedClasses();
    Agent.instrumentation.retransformClasses(Arrays.stream(loaded).filter(HashSeed::usesSalt).toArray(Class<?>[]::new));
  }

  private static boolean usesSalt(Class<?> type) {
    String name = type.getName();
    return (name.startsWith(COLLECTIONS + "$Set") || name.startsWith(COLLECTIONS + "$Map")) && !type.isSynthetic();
  }
}
