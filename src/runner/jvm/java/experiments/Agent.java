package flakelab;

import java.lang.instrument.Instrumentation;

/** Keeps the JVM's instrumentation for the conditions that need it. Other attempts start without this agent. */
public final class Agent {
  static Instrumentation instrumentation;

  private Agent() {}

  public static void premain(String options, Instrumentation given) {
    instrumentation = given;
  }
}
