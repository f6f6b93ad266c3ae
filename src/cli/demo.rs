//! The `demo` command.

use super::args::Format;
use super::args::history::HistoryArgs;
use super::console::{self, Console};
use super::history;
use super::status::Status;
use crate::app::demo::{Demo, RACING_TEST};
use crate::model::TestId;
use crate::output::Opening;
use anyhow::Result;

/// Makes a throwaway project, runs its tests and opens the workbench on it. Without a terminal, prints its history.
pub fn demo(console: &Console, open_workbench: fn(Opening) -> Result<()>, opening: Opening) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let demo = Demo::create()?;
    let root = demo.app.repo.root.display();
    console::notice(&format!("Made a throwaway project in {root}, with four weeks of sample runs. Running its tests…"));
    demo.run_tests(&cancel, |result| {
        let campaign = &result.campaign;
        console::notice(&format!("  {:<32}{}", campaign.test.leaf(), console.look.lang.summary(campaign)));
    })?;

    if !console::has_terminal() || console.format == Format::Json {
        return history::history(&demo.app, console, &HistoryArgs::default());
    }
    let greeting = format!("The past runs are samples, and all else is really run. The project is in {root}");
    open_workbench(Opening {
        folder: demo.app.repo.root.clone(),
        store: None,
        greeting: Some(greeting),
        tour: Some(TestId::parse(RACING_TEST)),
        ..opening
    })?;
    Ok(Status::Fine)
}
