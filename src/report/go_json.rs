//! The output of `go test -json`.

use super::go::Package;
use super::{Case, Input, Report, Sink, failure};
use crate::model::{Execution, Millis, Outcome, time};
use anyhow::Result;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    time: String,
    action: String,
    package: String,
    import_path: String,
    test: String,
    output: String,
    elapsed: f64,
    failed_build: String,
}

/// A package's results wait for its end, which alone says whether they came from the cache.
struct Pending {
    package: Package,
    results: Report,
    at: Option<Millis>,
    is_cached: bool,
    /// A test to which the package's own `ok` line was attributed, because it exited in mid-run.
    exited: Option<String>,
}

impl Pending {
    fn flush(&mut self, sink: &mut dyn Sink) {
        let execution = if self.is_cached { Execution::LocalActionCache } else { Execution::Local };
        self.results.cases.drain(..).for_each(|case| sink.case(Case { at: self.at, execution, ..case }));
    }

    fn close(&mut self, is_cut_off: bool) {
        let has_panicked = self
            .results
            .cases
            .iter()
            .any(|case| case.detail.lines().any(|it| it.starts_with("panic: ")) && case.outcome.failed());
        self.package.close(&mut self.results);
        super::acquit_bystanders(&mut self.results.cases, is_cut_off || has_panicked);
    }

    /// Ends a package that has no final result.
    fn abandon(mut self, sink: &mut dyn Sink) {
        self.close(self.exited.is_none());
        self.flush(sink);
    }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut packages: BTreeMap<String, Pending> = BTreeMap::new();
    let mut build_output = String::new();
    input.lines(|line, is_whole| {
        // The go command and wrappers print plain lines among the events.
        let Some(event) =
            line.starts_with("{\"").then(|| super::record::<Event>(line, is_whole, sink)).transpose()?.flatten()
        else {
            return Ok(());
        };
        match &*event.action {
            "build-output" => super::append(&mut build_output, &event.output),
            "build-fail" => sink.error(format!(
                "{} did not build: {}",
                event.import_path,
                failure::complaint(&std::mem::take(&mut build_output))
            )),
            "start" => packages.remove(&event.package).into_iter().for_each(|pending| pending.abandon(sink)),
            _ => follow(event, &mut packages, sink),
        }
        Ok(())
    })?;
    for (name, pending) in packages {
        sink.incomplete(format!("package {name} has no final result"));
        pending.abandon(sink);
    }
    Ok(())
}

fn follow(event: Event, packages: &mut BTreeMap<String, Pending>, sink: &mut dyn Sink) {
    let new = || Pending {
        package: Package::named(&event.package),
        results: Report::default(),
        at: time::parse(&event.time),
        is_cached: false,
        exited: None,
    };
    let pending = packages.entry(event.package.clone()).or_insert_with(new);
    let outcome = match &*event.action {
        "pass" => Outcome::Pass,
        "fail" => Outcome::Fail,
        "skip" => Outcome::Skip,
        "run" => return pending.package.run(&event.test),
        "pause" | "cont" => return pending.package.pause(&event.test, event.action == "pause"),
        "output" if event.output.starts_with(&format!("ok  \t{}\t", event.package)) => {
            pending.is_cached = event.output.contains("\t(cached)");
            return pending.exited = Some(event.test);
        }
        "output" if ["=== ", "--- "].iter().any(|marker| event.output.trim_start().starts_with(marker)) => {
            return pending.exited = None;
        }
        "output" => return pending.package.print(&event.test, &event.output),
        _ => return,
    };
    if !event.test.is_empty() {
        if pending.exited.as_ref() != Some(&event.test) {
            pending.package.end(&event.test, outcome, event.elapsed, &mut pending.results);
        }
        // So many results did not come from the cache, and must not pile up.
        if pending.results.cases.len() >= 20_000 {
            pending.flush(sink);
        }
    } else if let Some(mut pending) = packages.remove(&event.package) {
        pending.close(false);
        if outcome == Outcome::Fail
            && event.failed_build.is_empty()
            && pending.results.cases.iter().all(|case| !case.outcome.failed())
        {
            sink.error(format!("package {} failed outside any test", event.package));
        }
        pending.flush(sink);
    }
}
