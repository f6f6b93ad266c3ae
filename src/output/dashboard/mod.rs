//! The dashboard: one HTML page that loads nothing else. Every untrusted text in it goes through `escape::xml`.

mod cards;
mod charts;
mod html;
mod stories;
mod tables;

use super::{escape, phrases};
use crate::app::{Overview, RunReport};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn page(overview: &Overview, latest_reports: &[RunReport]) -> String {
    let name = escape::xml(&overview.name);
    let written_at = phrases::date_and_time(overview.at);
    // The page's policy lets only the style and the script with this number run.
    let nonce = uuid::Uuid::new_v4().simple();
    let sections = [
        cards::cards(overview),
        tables::flakes(overview),
        tables::quarantined_tests(overview),
        tables::regressions_and_fixes(overview, latest_reports),
        cards::coverage(overview),
        tables::stored_runs(overview),
        stories::stories(overview),
    ]
    .concat();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; img-src data:">
<link rel="icon" href="data:,">
<title>{name}: flakelab</title>
<style nonce="{nonce}">{STYLE}</style>
</head>
<body>
<header>
<h1>{name}</h1>
<span class="Quiet">flakelab, {written_at} UTC</span>
<input type="search" placeholder="Filter every table" aria-label="Filter every table">
</header>
<main>{sections}</main>
<script nonce="{nonce}">{SCRIPT}</script>
</body>
</html>
"#
    )
}
