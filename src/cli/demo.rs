//! The `demo` command.

use super::args::Format;
use super::args::history::HistoryArgs;
use super::console::{self, Console};
use super::history;
use super::status::Status;
use crate::app::demo::Demo;
use crate::output::Opening;
use anyhow::Result;

/// Makes a throwaway project, runs its tests and opens the workbench on it. Without a terminal, prints its history.
pub fn demo(console: &Console, open_workbench: fn(Opening) -> Result<()>, opening: Opening) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let demo = Demo::create()?;
    let root = demo.app.repo.root.display();
    console::notice(&format!("Made a throwaway project in {root}. Running its tests…"));
    demo.run_tests(&cancel, |result| {
        let campaign = &result.campaign;
        console::notice(&format!("  {:<32}{}", campaign.test.leaf(), console.look.lang.summary(campaign)));
    })?;

    if !console::has_terminal() || console.format == Format::Json {
        return history::history(&demo.app, console, &HistoryArgs::default());
    }
    let greeting = format!("Press r to rerun this test and d to diagnose it, or edit the project in {root}");
    open_workbench(Opening { folder: demo.app.repo.root.clone(), store: None, greeting: Some(greeting), ..opening })?;
    Ok(Status::Fine)
}
