//! Test classes, and the tests that they inherit.
//!
//! A runner reports an inherited test under the class that ran it, so that is the class in its ID. One file does not
//! show this: `read` takes what each file says, and `family` puts the files together.

mod class;
mod family;
mod jvm_names;
mod read;
#[cfg(test)]
mod tests;

pub use class::Class;
pub use family::Classes;
pub use jvm_names::{JvmName, JvmNames};
pub(super) use read::classes_in;
