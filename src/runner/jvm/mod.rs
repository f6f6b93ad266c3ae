//! What the build tools of the JVM share: the names of tests, and flakelab's launcher.
//!
//! A build tool describes the JVM in which it runs tests as a [`TestJvm`]. [`build_launcher`] compiles the launcher
//! for that JVM, and each attempt then starts such a JVM without the build tool. docs/jvm.md has the rest.

mod class_sharing;
pub mod javac;
mod launcher;
pub mod names;
mod parallelism;
mod reading;
mod request;
mod sources;
pub mod suite;
mod test_jvm;
mod testng;

pub use launcher::{Purpose, build_launcher};
pub use parallelism::{Parallelism, THREADS_BY_CORES};
pub use test_jvm::{Framework, TestJvm};

use super::version::Tool;

pub const JUNIT: Tool = Tool { name: "JUnit", oldest: &[5, 4], newest: &[6] };
pub const JUNIT_4: Tool = Tool { name: "JUnit", oldest: &[4, 11], newest: &[4] };
pub const TESTNG: Tool = Tool { name: "TestNG", oldest: &[6, 8], newest: &[7] };
