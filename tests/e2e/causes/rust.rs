//! Cargo's conditions.
