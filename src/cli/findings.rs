//! The commands about findings: `scan`, `baseline findings` and `rules`.

use super::args::Format;
use super::args::findings::{BaselineArgs, ScanArgs};
use super::console::{self, Console};
use super::rerun;
use super::status::Status;
use crate::app::{self, App, Listing, Proposal, Reruns, Scan, clipboard};
use crate::config::{self, Config};
use crate::git::Scope;
use crate::json;
use crate::model::{Lang, Verdict, text};
use crate::output::{self, Look, phrases};
use anyhow::{Result, ensure};

const NOT_TRUSTED: &str = "Nothing was rerun: scan.rerun needs `flakelab trust`, which has not been given or has \
    lapsed with a change to the runner settings.";

pub fn scan(app: &App, console: &Console, args: &ScanArgs) -> Result<Status> {
    let mut scan = app.scan(&args.scope.chosen().unwrap_or_default())?;
    for notice in scan.notices() {
        console::notice(&notice);
    }

    let reruns = app.reruns(args.rerun)?;
    if scan.findings().next().is_some() {
        match reruns {
            Reruns::Granted(0) => {}
            Reruns::Granted(runs) => rerun_flagged_tests(app, console, &mut scan, runs)?,
            Reruns::Untrusted => console::notice(NOT_TRUSTED),
        }
    }

    let listing = if args.show_hidden { Listing::WithHidden } else { Listing::Visible };
    console::print(&render(console.format, console.look, &scan, listing))?;
    if args.copy {
        let without_colour = Look { colour: false, ..console.look };
        console::notice(clipboard::copy(&render(console.format, without_colour, &scan, listing)));
    }

    let threshold = args.fail_on.unwrap_or(app.config()?.scan.fail_on);
    let fails = scan.findings().any(|finding| finding.fails_at(threshold));
    Ok(if fails { Status::Red } else { Status::Fine })
}

fn render(format: Format, look: Look, scan: &Scan, listing: Listing) -> String {
    match format {
        Format::Json => json::document(json::scan::Scan::new(look.lang, scan, listing)),
        Format::Sarif => json::indented(&json::sarif::Log::new(look.lang, scan, listing)),
        Format::Markdown => output::markdown::scan(look.lang, scan, listing),
        Format::Github => output::github::scan(look.lang, scan),
        Format::Text | Format::Cards | Format::Junit => output::cards::scan(look, scan, listing),
    }
}

fn rerun_flagged_tests(app: &App, console: &Console, scan: &mut Scan, runs: u32) -> Result<()> {
    let cancel = console::cancel_on_signal()?;
    let mut announced: Vec<Proposal> = Vec::new();
    app.confirm(scan, runs, |proposal| {
        ensure!(!cancel.is_cancelled(), "cancelled");
        if !announced.iter().any(|earlier| earlier.is_run_like(proposal)) {
            let command = phrases::command_in_folder(&proposal.command, &proposal.folder);
            console::notice(&format!(
                "Rerunning flagged tests against the working tree, up to {runs} times each, as in {command}"
            ));
            announced.push(proposal.clone());
        }
        rerun::run_with_progress(app, console, proposal, &cancel)
    });
    warn_of_findings_without_verdict(console.look.lang, scan);
    Ok(())
}

fn warn_of_findings_without_verdict(lang: Lang, scan: &Scan) {
    for finding in scan.findings() {
        let verdict = scan.campaign_for(finding).map(|result| result.campaign.verdict());
        if matches!(verdict, None | Some(Verdict::Inconclusive)) {
            let reason = lang.confirmation(scan, finding).unwrap_or_default();
            console::notice(&text::one_line(&format!("warning: {}:{}: {reason}", finding.file, finding.line)));
        }
    }
}

pub fn baseline(app: &App, console: &Console, args: &BaselineArgs) -> Result<Status> {
    let scope = args.scope.chosen().unwrap_or(Scope::All);
    let counts = if args.prune { app.prune_baseline()? } else { app.accept_scope(&scope)? };
    let path = config::baseline::PATH;

    let change = if args.prune {
        format!("Pruned {}", counts.pruned)
    } else {
        format!("Accepted {}", text::count(counts.added, "finding"))
    };
    let mut sentences = format!("{change}. {path} now holds {}; commit it.", counts.total);
    if counts.unmatched > 0 {
        sentences += &format!(" {} no longer match; --prune removes them.", counts.unmatched);
    }
    let answer = json::scan::Baseline {
        path,
        added: counts.added,
        pruned: counts.pruned,
        unmatched: counts.unmatched,
        total: counts.total,
    };
    console.answer(|| sentences + "\n", || answer)?;
    Ok(Status::Fine)
}

/// Outside a repository there is no `app`, and the rules are shown with their default settings.
pub fn rules(app: Option<&App>, console: &Console, id: Option<&str>) -> Result<Status> {
    let config = match app {
        Some(app) => app.config()?,
        None => Config::default(),
    };
    let rules = app::rules(&config.scan, id)?;
    let look = console.look;
    let text = || {
        if console.format == Format::Markdown {
            output::rules::page(look.lang, &rules)
        } else if id.is_some() {
            rules.iter().map(|rule| output::rules::explanation(look, rule)).collect()
        } else {
            output::rules::list(look, &rules)
        }
    };
    console.answer(text, || json::rules::Rules::new(look.lang, &rules))?;
    Ok(Status::Fine)
}
