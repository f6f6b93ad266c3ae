//! The conditions of the JavaScript runners.
