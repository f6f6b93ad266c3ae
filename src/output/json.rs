//! The name by which `cli::diagnose` knows [`crate::json::document`].

pub use crate::json::document;
