//! The conditions that each runner applies for a diagnosis, and the causes that they reveal.

mod clock;
mod delays;
mod go;
mod javascript;
mod jvm;
mod python;
mod races;
mod rust;
mod steering;
mod workbench;
