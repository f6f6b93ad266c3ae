package flakelab;

/** The way from a static field to a piece of state, such as {@code shop.Tills.OPEN[*].currency}. */
final class StatePath {
  final String name;
  final Slot.Owner owner;
  /** Whether the name goes all the way. Inside a dependency's objects it stops, and stands for all that lies beyond. */
  final boolean isExact;
  final int depth;

  StatePath(String name, Slot.Owner owner) {
    this(name, owner, true, 0);
  }

  private StatePath(String name, Slot.Owner owner, boolean isExact, int depth) {
    this.name = name;
    this.owner = owner;
    this.isExact = isExact;
    this.depth = depth;
  }

  StatePath field(String field, boolean isOfProject) {
    return step("." + field, isOfProject);
  }

  /** A key or a position might differ in the next process, so all the elements have one name. */
  StatePath element() {
    return step("[*]", owner == Slot.Owner.PROJECT);
  }

  private StatePath step(String text, boolean isOfProject) {
    boolean isNamed = isExact && (isOfProject || depth == 0);
    return new StatePath(isNamed ? name + text : name, owner, isNamed, depth + 1);
  }
}
