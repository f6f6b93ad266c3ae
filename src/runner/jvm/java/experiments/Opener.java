package flakelab;

import java.lang.reflect.AccessibleObject;
import java.util.function.Consumer;

/** Makes a member accessible. {@link Internals} loads it into a module of its own. */
public final class Opener implements Consumer<AccessibleObject> {
  @Override
  public void accept(AccessibleObject member) {
    member.setAccessible(true);
  }
}
