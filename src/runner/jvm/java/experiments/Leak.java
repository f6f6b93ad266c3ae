package flakelab;

/** A difference between a snapshot and the present. */
final class Leak {
  final Slot.Owner owner;
  private final String kind;
  private final String name;
  private final String value;
  private final boolean isRemoved;

  /** The value is null if it cannot be shown. */
  Leak(String kind, String name, Slot.Owner owner, String value, boolean isRemoved) {
    this.kind = kind;
    this.name = name;
    this.owner = owner;
    this.value = value;
    this.isRemoved = isRemoved;
  }

  /** How flakelab names it when it asks for it to be restored. */
  String id() {
    return kind + ":" + name;
  }

  String toJson() {
    String texts = "\"kind\":" + Json.quote(kind) + Json.field("name", name) + Json.field("value", value);
    return "{" + texts + ",\"is_removed\":" + isRemoved + ",\"can_restore\":" + !kind.equals("thread") + "}";
  }
}
