//! The tools, which answer with the same JSON as the commands, a page at a time.

use super::paging::Window;
use crate::app::{App, Filter, Listing, Order};
use crate::git::Scope;
use crate::json;
use crate::json::mcp::Page;
use crate::model::{Lang, RunTest, Signal};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// An argument that a tool takes, as its schema describes it.
struct Parameter {
    name: &'static str,
    json_type: &'static str,
    description: &'static str,
}

impl Parameter {
    const fn string(name: &'static str, description: &'static str) -> Self {
        Self { name, json_type: "string", description }
    }

    const fn integer(name: &'static str, description: &'static str) -> Self {
        Self { name, json_type: "integer", description }
    }
}

const SCOPE: Parameter = Parameter::string("scope", "uncommitted (the default), staged or all");
const BASE: Parameter = Parameter::string("base", "A revision: everything since the merge base with it");
const TEST: Parameter = Parameter::string(
    "test",
    "A test ID (PATH::NAME), PATH:LINE, the name that CI printed, or a part of a name that only one test has",
);
const SIGNAL: Parameter =
    Parameter::string("signal", "strong_flake, scattered, environment, infrastructure, broken or inputs_changed");
const RUN: Parameter = Parameter::string("run", "The start of a run's ID, or latest");
const AGAINST: Parameter = Parameter::string("against", "Another run, to compare with instead of the baseline");
const LIMIT: Parameter = Parameter::integer(
    "limit",
    "The most items in a list; by default 50, or fewer if they are large. `total` says how many there are",
);
const OFFSET: Parameter = Parameter::integer("offset", "How many items to skip. Give the last answer's `next_offset`");

/// The arguments of one call, to any tool.
#[derive(Deserialize)]
struct Arguments {
    scope: Option<String>,
    base: Option<String>,
    test: Option<String>,
    signal: Option<Signal>,
    run: Option<String>,
    against: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Arguments {
    fn window(&self) -> Window {
        Window { offset: self.offset.unwrap_or(0), limit: self.limit }
    }
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    parameters: &'static [Parameter],
    answer: fn(&App, &Arguments) -> Result<Page>,
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "findings",
        description: "Risky test code on added lines, such as fixed waits and unseeded randomness",
        parameters: &[SCOPE, BASE, LIMIT, OFFSET],
        answer: findings,
    },
    Tool {
        name: "history",
        description: "Each test's passes, failures, flip rate and signal, the worst first; or one test's attempts",
        parameters: &[TEST, SIGNAL, LIMIT, OFFSET],
        answer: history,
    },
    Tool {
        name: "diagnoses",
        description: "Stored causes, each with its evidence, usual fix and reproducer",
        parameters: &[TEST, LIMIT, OFFSET],
        answer: diagnoses,
    },
    Tool {
        name: "quarantine",
        description: "The quarantined tests, the evidence for their release, and the log",
        parameters: &[LIMIT, OFFSET],
        answer: quarantine,
    },
    Tool {
        name: "runs",
        description: "The stored runs; or one run's gate and its tests other than plain passes and skips",
        parameters: &[RUN, AGAINST, LIMIT, OFFSET],
        answer: runs,
    },
];

impl Tool {
    /// The JSON Schema of the tool's arguments.
    pub fn schema(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        for parameter in self.parameters {
            let property = json!({"type": parameter.json_type, "description": parameter.description});
            properties.insert(parameter.name.into(), property);
        }
        let mut schema = Map::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), properties.into());
        schema.insert("additionalProperties".into(), false.into());
        schema
    }

    pub fn call(&self, app: &App, arguments: Map<String, Value>) -> Result<Page> {
        let known: Vec<&str> = self.parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = arguments.keys().find(|name| !known.contains(&name.as_str())) {
            bail!("{} has no argument `{unknown}`. It takes {}", self.name, known.join(", "));
        }
        let arguments = serde_json::from_value(arguments.into()).context("an argument has the wrong type")?;
        (self.answer)(app, &arguments)
    }
}

fn findings(app: &App, arguments: &Arguments) -> Result<Page> {
    ensure!(arguments.base.is_none() || arguments.scope.is_none(), "give scope or base, not both");
    let scope = match arguments.scope.as_deref() {
        None | Some("uncommitted") => arguments.base.clone().map(Scope::Base).unwrap_or_default(),
        Some("staged") => Scope::Staged,
        Some("all") => Scope::All,
        Some(other) => bail!("`{other}` is not a scope. Give uncommitted, staged or all"),
    };
    let scan = app.scan(&scope)?;
    arguments.window().page(json::scan::Scan::new(Lang::English, &scan, Listing::Visible), "findings")
}

fn history(app: &App, arguments: &Arguments) -> Result<Page> {
    let filter = Filter { signal: arguments.signal, ..Filter::default() };
    let lookup = app.look_up(arguments.test.as_deref(), &filter, Order::default())?;
    arguments.window().page(json::history::History::new(Lang::English, &lookup), "tests")
}

fn diagnoses(app: &App, arguments: &Arguments) -> Result<Page> {
    let lookup = app.look_up(arguments.test.as_deref(), &Filter::default(), Order::default())?;
    arguments.window().page(json::mcp::Diagnoses::from(&lookup.history), "diagnoses")
}

fn quarantine(app: &App, arguments: &Arguments) -> Result<Page> {
    let status = app.quarantine_status()?;
    arguments.window().page(json::quarantine::Quarantine::from(&status), "tests")
}

fn runs(app: &App, arguments: &Arguments) -> Result<Page> {
    if arguments.run.is_none() && arguments.against.is_none() {
        return arguments.window().page(json::runs::List::from(&app.runs()?), "runs");
    }
    let mut report = app.run_report(arguments.run.as_deref().unwrap_or("latest"), arguments.against.as_deref())?;
    report.tests.retain(RunTest::is_notable);
    arguments.window().page(json::runs::Report::from(&report), "tests")
}
