//! The command that finds flaky tests which nobody has named: `hunt`.

use super::args::Format;
use super::args::hunt::HuntArgs;
use super::console::{self, Console};
use super::runs::append_to_summary;
use super::status::Status;
use crate::app::App;
use crate::model::hunt::Hunt;
use crate::{json, output};
use anyhow::Result;

pub fn hunt(app: App, console: &Console, args: &HuntArgs) -> Result<Status> {
    let app = app.writing(&args.summary);
    let cancel = console::cancel_on_signal()?;
    let proposal = app.propose_hunt(args.request(&app)?)?;
    if !proposal.tests.is_empty() {
        console::notice(&output::hunt::announcement(&proposal));
    }

    let mut flakes_told = 0;
    let hunt = app.hunt(&proposal, &cancel, &mut |so_far| {
        for flake in so_far.flakes.iter().skip(flakes_told) {
            console::progress("");
            console::notice(&format!("Found {}: {}.", flake.test, flake.cause));
        }
        flakes_told = so_far.flakes.len();
        console::progress(&output::hunt::progress(so_far));
    });
    console::progress("");
    let hunt = hunt?;

    let as_text = || match console.format {
        Format::Markdown => output::hunt::markdown(&hunt),
        Format::Github => output::github::hunt(&hunt),
        _ => output::hunt::text(console.look, &hunt),
    };
    console.answer(as_text, || json::hunt::Hunt::from(&hunt))?;
    if let Some(path) = &args.summary {
        append_to_summary(path, &output::hunt::markdown(&hunt))?;
    }
    Ok(status_of(&hunt))
}

fn status_of(hunt: &Hunt) -> Status {
    if !hunt.flakes.is_empty() {
        Status::Red
    } else if hunt.is_finished() {
        Status::Fine
    } else {
        Status::Unknown
    }
}
