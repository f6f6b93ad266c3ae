//! flakelab is a terminal workbench for flaky tests. Its interface is the command line; this library is
//! only the program's body. docs/architecture.md is the map.

mod app;
mod blame;
mod campaign;
mod checkout;
mod cli;
mod config;
mod detect;
mod diagnose;
mod git;
mod hunt;
mod json;
mod mcp;
mod model;
mod output;
mod platform;
mod policy;
mod report;
mod runner;
mod sandbox;
mod session;
mod share;
mod signature;
mod store;
mod suite;
mod tui;

use std::process::ExitCode;

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    let helper = match args.get(1).and_then(|arg| arg.to_str()) {
        Some(sandbox::supervisor::ARGUMENT) => sandbox::supervisor::main(),
        Some(runner::cargo_probe::ARGUMENT) => runner::cargo_probe::main(&args[2..]),
        Some(sandbox::stage::ARGUMENT) => sandbox::stage::main(&args[2..]),
        _ => return cli::main(args, cli::Others { screen: tui::run, mcp: mcp::serve }),
    };
    helper.map_or_else(|error| cli::fail(&error), |()| ExitCode::SUCCESS)
}
