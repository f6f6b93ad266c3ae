package flakelab;

/** Which tests of this attempt may run at the same time. */
final class Parallelism {
  /** Tests of different classes may. */
  final boolean ofClasses;
  /** Tests of one class may. */
  final boolean ofMethods;
  /** The most that may run at once. */
  final int threads;

  Parallelism(boolean ofClasses, boolean ofMethods, int threads) {
    this.ofClasses = ofClasses;
    this.ofMethods = ofMethods;
    this.threads = threads;
  }
}
