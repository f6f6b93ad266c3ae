//! Go's conditions.
