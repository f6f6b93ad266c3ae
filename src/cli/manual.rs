//! The commands that describe the command line itself: `completions` and `man`.

use super::console::{self, Console};
use super::grammar::Cli;
use super::status::Status;
use crate::json;
use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use std::fs;
use std::path::Path;

pub fn completions(console: &Console, shell: Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "flakelab", &mut script);
    let script = String::from_utf8(script)?;
    console.answer(|| script.clone(), || json::setup::Completions { script: script.clone() })?;
    Ok(Status::Fine)
}

pub fn print_page(console: &Console) -> Result<Status> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    let page = String::from_utf8(page)?;
    console.answer(|| page.clone(), || json::setup::Manual { page: page.clone() })?;
    Ok(Status::Fine)
}

pub fn write_pages(console: &Console, folder: &Path) -> Result<Status> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    console::notice(&format!("Wrote a page for each command to {}.", folder.display()));
    console.answer(String::new, || json::setup::Written::from(folder))?;
    Ok(Status::Fine)
}
