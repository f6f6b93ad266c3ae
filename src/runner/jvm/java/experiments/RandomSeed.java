package flakelab;

import java.util.Collections;
import java.util.Random;
import java.util.SplittableRandom;

/** Seeds the JDK's global generators, which are those of Math.random, StrictMath.random and Collections.shuffle. */
final class RandomSeed implements RunObserver {
  RandomSeed(LaunchRequest request) throws ReflectiveOperationException {
    // Given small seeds as they are, a Random begins with nearly the same number for each.
    SplittableRandom seeds = new SplittableRandom(Long.parseLong(request.value("random-seed")));
    Internals internals = new Internals();
    for (Class<?> math : new Class<?>[] {Math.class, StrictMath.class}) {
      Class<?> holder = Class.forName(math.getName() + "$RandomNumberGeneratorHolder");
      Random generator = (Random) internals.field(holder, "randomNumberGenerator").get(null);
      generator.setSeed(seeds.nextLong());
    }
    internals.field(Collections.class, "r").set(null, new Random(seeds.nextLong()));
  }
}
