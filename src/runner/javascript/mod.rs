//! The JavaScript runners.
//!
//! They differ in little but their command lines. So `runner` implements `Runner` once for all of them, and each
//! framework's file says what is its own.

pub mod jest;
pub mod mocha;
pub mod node;
pub mod playwright;
pub mod vitest;

mod detection;
mod package;
mod project;
mod runner;
mod script;
mod titles;
mod tools;
