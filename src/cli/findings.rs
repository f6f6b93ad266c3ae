//! The commands about findings: `scan`, `baseline`, `rules` and `trust`.

use super::args::{BaselineArgs, Format, ScanArgs};
use super::console::{self, Console};
use super::{Status, campaign};
use crate::app::{self, App, Proposal, Reruns, Scan, clipboard};
use crate::config::{self, ScanSettings};
use crate::git::Scope;
use crate::json;
use crate::model::{Verdict, text};
use crate::output::findings::Listing;
use crate::output::{Look, cards, github, markdown, phrases, rules as pages};
use anyhow::{Result, ensure};

pub fn scan(app: &App, console: &Console, args: &ScanArgs) -> Result<Status> {
    let mut scan = app.scan(&args.scope.scope().unwrap_or_default())?;
    scan.notices().for_each(|notice| console::notice(&notice));
    match app.reruns(args.rerun)? {
        _ if scan.findings().next().is_none() => {}
        Reruns::Granted(0) => {}
        Reruns::Granted(runs) => confirm(app, console, &mut scan, runs)?,
        Reruns::Untrusted => console::notice(
            "Nothing was rerun: scan.rerun needs `flakelab trust`, which has not been given or has lapsed with a change to the runner settings.",
        ),
    }
    let listing = if args.show_hidden { Listing::WithHidden } else { Listing::Visible };
    let render = |look: Look| match console.format {
        Format::Text | Format::Cards | Format::Junit => cards::scan(look, &scan, args.show_hidden),
        Format::Json => json::document(json::scan::Scan::new(look.lang, &scan, listing)),
        Format::Markdown => markdown::scan(look.lang, &scan, args.show_hidden),
        Format::Sarif => json::indented(&json::sarif::Log::new(look.lang, &scan, listing)),
        Format::Github => github::scan(look.lang, &scan),
    };
    console::print(&render(console.look))?;
    if args.copy {
        console::notice(clipboard::copy(&render(Look { colour: false, ..console.look })));
    }
    let threshold = args.fail_on.unwrap_or(app.config()?.scan.fail_on);
    Ok(if scan.findings().any(|finding| threshold.is_met_by(finding.severity)) { Status::Red } else { Status::Fine })
}

fn confirm(app: &App, console: &Console, scan: &mut Scan, runs: u32) -> Result<()> {
    let cancel = console::cancel_on_signal()?;
    let mut named: Vec<Proposal> = Vec::new();
    app.confirm(scan, runs, |proposal| {
        ensure!(!cancel.is_cancelled(), "cancelled");
        if !named.iter().any(|it| it.is_run_like(proposal)) {
            let (command, folder) = (phrases::command(&proposal.command), phrases::folder(&proposal.folder));
            console::notice(&format!(
                "Rerunning flagged tests against the working tree, up to {runs} times each, as in `{command}` {folder}"
            ));
            named.push(proposal.clone());
        }
        campaign(app, console, proposal, &cancel)
    });
    for finding in scan
        .findings()
        .filter(|finding| scan.answer(finding).is_none_or(|it| it.campaign.verdict() == Verdict::Inconclusive))
    {
        let why = console.look.lang.confirmation(scan, finding).unwrap_or_default();
        console::notice(&text::one_line(&format!("warning: {}:{}: {why}", finding.file, finding.line)));
    }
    Ok(())
}

pub fn baseline(app: &App, console: &Console, args: &BaselineArgs) -> Result<Status> {
    let scope = args.scope.scope().unwrap_or(Scope::All);
    let done = app.tend_baseline(Some(&scope).filter(|_| !args.prune))?;
    let path = config::baseline::PATH;
    let text = || {
        let change = if args.prune {
            format!("Pruned {}", done.pruned)
        } else {
            format!("Accepted {}", text::count(done.added, "finding"))
        };
        let hint = (done.unmatched > 0).then(|| format!(" {} no longer match; --prune removes them.", done.unmatched));
        format!("{change}. {path} now holds {}; commit it.{}\n", done.total, hint.unwrap_or_default())
    };
    console.answer(text, || json::scan::Baseline {
        path,
        added: done.added,
        pruned: done.pruned,
        unmatched: done.unmatched,
        total: done.total,
    })?;
    Ok(Status::Fine)
}

pub fn rules(settings: &ScanSettings, console: &Console, id: Option<&str>) -> Result<Status> {
    let (rules, look) = (app::rules(settings, id)?, console.look);
    let text = || match console.format {
        Format::Markdown => pages::page(look.lang, &rules),
        _ if id.is_some() => pages::explanation(look, &rules[0]),
        _ => pages::list(look, &rules),
    };
    console.answer(text, || json::rules::Rules::new(look.lang, &rules))?;
    Ok(Status::Fine)
}

pub fn trust(app: &App, console: &Console, granted: bool) -> Result<Status> {
    let commands = app.trust(granted)?;
    let text = || match granted {
        true => {
            let list: String = commands
                .iter()
                .map(|(key, argv)| format!("  {}: {}\n", text::one_line(key), phrases::command(argv)))
                .collect();
            format!(
                "Trusted, for you and this repository, until the runner settings change:\n  the built-in runners\n{list}scan.rerun may now run the repository's tests.\n"
            )
        }
        false => "Nothing in this repository is trusted or approved any more.\n".into(),
    };
    console.answer(text, || json::setup::Trust::new(granted, &commands))?;
    Ok(Status::Fine)
}
