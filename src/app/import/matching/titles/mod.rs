//! Gives a reported JavaScript test the ID that a run gives it: its file, and its titles as they were filled in.
//!
//! Reporters join the titles, and some leave out the file. The source says where each title ends, and whose they are.

mod reported;
#[cfg(test)]
mod tests;

use crate::app::import::languages::spaced;
use crate::model::TestId;
use crate::report::Case;
use crate::runner::title_pattern::{TitlePattern, is_script};
use reported::{ARROWS, BOUNDARY, Reported};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Longer titles are not compared with patterns, which could take long.
const MOST_BYTES_MATCHED: usize = 2000;

/// A test or a group in the source.
struct Site {
    id: TestId,
    /// Outermost first.
    titles: Vec<TitlePattern>,
}

/// One way of reading a report's titles.
struct Match<'a> {
    path: &'a str,
    titles: Vec<&'a str>,
    /// How much of them the source spells out.
    precision: usize,
}

/// Sites under the names by which they are looked up.
#[derive(Default)]
struct Sites {
    /// Those without placeholders, under their titles joined with spaces.
    literal: HashMap<String, Vec<Site>>,
    /// The others, under the name of their file.
    templates: HashMap<String, Vec<Site>>,
}

pub(super) struct TitledTests {
    tests: Sites,
    /// The repository's scripts, under the last part of their paths.
    files: HashMap<String, Vec<String>>,
    /// Only a test that is declared in another file needs these.
    groups: OnceCell<Sites>,
}

impl TitledTests {
    pub fn new<'a>(tests: impl Iterator<Item = &'a TestId>, paths: impl Iterator<Item = String>) -> Self {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        for path in paths.filter(|path| is_script(path)) {
            files.entry(file_name(&path).into()).or_default().push(path);
        }
        Self { tests: Sites::new(tests.filter(|test| is_script(test.path())).cloned()), files, groups: OnceCell::new() }
    }

    /// `read_groups` gives every `describe` in the source. It is called at most once.
    pub fn find(&self, case: &Case, read_groups: &dyn Fn() -> Vec<TestId>) -> Option<TestId> {
        let reported = Reported::of(case).filter(|_| !self.files.is_empty())?;
        let paths = reported.file.map(|file| self.paths_of(file));
        let paths = paths.as_deref();
        let declared = self.tests.matches(&reported.titles, paths, &reported);
        if declared.iter().any(|found| found.precision > 0) {
            return best(declared, &reported);
        }
        if paths.is_some_and(<[_]>::is_empty) {
            return None;
        }
        let groups = self.groups.get_or_init(|| Sites::new(read_groups().into_iter()));
        let mut matches = self.matches_through_helpers(groups, paths, &reported);
        if let Some([only]) = paths {
            matches.extend(declared);
            // The report alone will do, unless it has joined the titles with spaces.
            if matches.is_empty() && (reported.has_arrows || case.suite.trim() != case.name().trim()) {
                matches.push(Match { path: only, titles: reported.split(&reported.titles), precision: 0 });
            }
        }
        best(matches, &reported)
    }

    /// Reads the titles as a group of one file, and then a test that a helper in another file declares.
    fn matches_through_helpers<'a>(
        &'a self,
        groups: &'a Sites,
        paths: Option<&[&str]>,
        reported: &'a Reported,
    ) -> Vec<Match<'a>> {
        let mut matches = Vec::new();
        for (outer, rest) in splits(&reported.titles, reported).take(MOST_BYTES_MATCHED / 20) {
            for group in groups.matches(outer, paths, reported) {
                let declared = self.tests.matches(rest, None, reported).into_iter().max_by_key(|test| test.precision);
                let is_file_known = paths.is_some() || group.precision > 0;
                let (titles, precision) = match declared {
                    Some(test) if test.precision > 0 && group.precision > 0 => (test.titles, test.precision),
                    _ if is_file_known && reported.titles[outer.len()..].starts_with(BOUNDARY) => {
                        (reported.split(rest), 0)
                    }
                    _ => continue,
                };
                matches.push(Match {
                    titles: [group.titles, titles].concat(),
                    precision: group.precision + precision,
                    ..group
                });
            }
        }
        matches
    }

    /// The files that a report's path may mean. It is from another machine, or from a folder inside the repository.
    fn paths_of(&self, reported: &str) -> Vec<&str> {
        let reported = format!("/{}", reported.replace('\\', "/").trim_start_matches("./"));
        let namesakes = self.files.get(file_name(&reported)).into_iter().flatten().map(String::as_str);
        let is_absolute = reported.starts_with("//") || reported.contains(":/");
        // Of `a.js` and `sub/a.js`, a path that ends with both means the longer.
        let longest =
            namesakes.clone().filter(|path| reported.ends_with(&format!("/{path}"))).max_by_key(|path| path.len());
        let in_folders = namesakes.filter(|path| !is_absolute && path.ends_with(&reported));
        longest.into_iter().chain(in_folders).collect()
    }
}

impl Sites {
    fn new(ids: impl Iterator<Item = TestId>) -> Self {
        let mut sites = Self::default();
        for id in ids {
            let titles: Vec<TitlePattern> = id.name().split("::").map(TitlePattern::new).collect();
            let list = if titles.iter().any(TitlePattern::has_placeholders) {
                sites.templates.entry(id.path().into())
            } else {
                sites.literal.entry(spaced(id.name()))
            };
            list.or_default().push(Site { id, titles });
        }
        sites
    }

    /// The sites that `text` can be. `paths` are the files to look in, or `None` for all.
    fn matches<'a>(&'a self, text: &'a str, paths: Option<&[&str]>, reported: &Reported) -> Vec<Match<'a>> {
        let mut sites: Vec<&Site> =
            self.literal.get(&spaced(&text.replace(BOUNDARY, " "))).into_iter().flatten().collect();
        sites.retain(|site| paths.is_none_or(|paths| paths.contains(&site.id.path())));
        if sites.is_empty() && text.len() <= MOST_BYTES_MATCHED {
            match paths {
                Some(paths) => sites.extend(paths.iter().filter_map(|path| self.templates.get(*path)).flatten()),
                None => sites.extend(self.templates.values().flatten()),
            }
        }
        let as_match = |site: &'a Site| {
            let mut pieces = site.titles.iter().flat_map(TitlePattern::pieces);
            let precision = pieces.clone().map(|piece| piece.trim().len()).sum();
            pieces.all(|piece| text.contains(piece.trim())).then_some(())?;
            let titles = divide(text, &site.titles, reported, &mut HashSet::new())?;
            Some(Match { path: site.id.path(), titles, precision })
        };
        sites.into_iter().filter_map(as_match).collect()
    }
}

/// Each way of cutting `text` in two between titles.
fn splits<'t>(text: &'t str, reported: &Reported) -> impl Iterator<Item = (&'t str, &'t str)> {
    let has_arrows = reported.has_arrows && ARROWS.iter().any(|arrow| reported.titles.contains(arrow));
    let separators = if has_arrows { ARROWS } else { [BOUNDARY, " "] };
    let cuts = separators.into_iter().flat_map(|separator| text.match_indices(separator));
    cuts.map(|(start, separator)| (&text[..start], &text[start + separator.len()..]))
}

/// Cuts `text` into titles that fit the patterns. `dead_ends` keeps many placeholders from taking long.
fn divide<'t>(
    text: &'t str,
    patterns: &[TitlePattern],
    reported: &Reported,
    dead_ends: &mut HashSet<(usize, usize)>,
) -> Option<Vec<&'t str>> {
    let (first, others) = patterns.split_first()?;
    let fits = |title: &str| first.fits(title) && !title.contains(BOUNDARY);
    if others.is_empty() {
        return fits(text).then(|| vec![text]);
    }
    if !dead_ends.insert((text.len(), patterns.len())) {
        return None;
    }
    let mut cuts = splits(text, reported).filter(|(title, _)| fits(title));
    cuts.find_map(|(title, rest)| Some([vec![title], divide(rest, others, reported, dead_ends)?].concat()))
}

/// The most precise reading, and of those the one that is cut as the report has it. Two different ones are none.
fn best(matches: Vec<Match>, reported: &Reported) -> Option<TestId> {
    let as_reported = reported.split(&reported.titles);
    let rank = |found: &Match| (found.titles == as_reported && as_reported.len() > 1, found.precision);
    let best_rank = matches.iter().map(rank).max()?;
    let best = matches.iter().filter(|found| rank(found) == best_rank);
    let mut ids: BTreeSet<TestId> = best.map(|found| TestId::new(found.path, &found.titles.join("::"))).collect();
    ids.pop_first().filter(|_| ids.is_empty())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
