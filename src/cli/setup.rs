//! The commands that set up a repository or a machine: `init`, `trust` and `doctor`.

use super::args::setup::InitArgs;
use super::console::Console;
use super::status::Status;
use crate::app::{App, Health, InitRequest};
use crate::{json, output};
use anyhow::Result;

pub fn init(app: &App, console: &Console, args: &InitArgs) -> Result<Status> {
    let result = app.init(&InitRequest { with_workflows: args.github, install: args.install() })?;
    console.answer(
        || format!("{}Next: {}\n", output::setup::init(&result.projects, &result.files), step_after_init(args)),
        || json::setup::Init::new(&result.projects, &result.files),
    )?;
    Ok(Status::Fine)
}

fn step_after_init(args: &InitArgs) -> &'static str {
    if !args.github {
        "`flakelab` opens the workbench, and `flakelab init --github` adds workflows."
    } else if args.source.is_none() && args.archive.is_none() {
        "set the repository variable FLAKELAB_SOURCE to flakelab's git URL, \
         check the workflows' set-up steps, and commit."
    } else {
        "check the workflows' set-up steps, and commit."
    }
}

pub fn trust(app: &App, console: &Console) -> Result<Status> {
    let commands = app.trust()?;
    console.answer(|| output::setup::trusted(&commands), || json::setup::Trust::new(true, &commands))?;
    Ok(Status::Fine)
}

pub fn revoke_trust(app: &App, console: &Console) -> Result<Status> {
    let commands = app.revoke_trust()?;
    console.answer(
        || "Nothing in this repository is trusted or approved any more.\n".into(),
        || json::setup::Trust::new(false, &commands),
    )?;
    Ok(Status::Fine)
}

pub fn doctor(app: &App, console: &Console) -> Result<Status> {
    let checks = app.doctor();
    console.answer(|| output::setup::checks(console.look, &checks), || json::setup::Doctor::new(&checks))?;
    let is_broken = checks.iter().any(|check| check.status == Health::Broken);
    Ok(if is_broken { Status::Red } else { Status::Fine })
}
