//! The conditions of the JVM's launcher.
