//! Whether the changes around a lapse look like a break and its mending.

use crate::model::{Change, Reach};

/// So many of the latest commits show what a usual change is.
pub const USUAL_COMMITS: usize = 40;

/// The files that differ between two commits, or `None` if git does not have both.
pub type Diff<'a> = Option<&'a [String]>;

/// `onset` leads from the pass before a lapse to its first failure, and `recovery` from its last failure to the next
/// pass. `usual` are the changes of the repository's latest commits.
pub fn classify(onset: Diff, recovery: Diff, usual: &[&[String]], reach: impl Fn(&str) -> Reach) -> Change {
    let nearest = |files: &[String]| files.iter().map(|file| reach(file)).max().unwrap_or(Reach::Prose);
    let (Some(onset), Some(recovery)) = (onset, recovery) else {
        let is_unrelated = onset.or(recovery).is_some_and(|files| nearest(files) < Reach::Possible);
        return if is_unrelated { Change::Unrelated } else { Change::Unknown };
    };
    let farther = nearest(onset).min(nearest(recovery));
    let nearer = nearest(onset).max(nearest(recovery));

    // What happens in most commits is no sign of a break.
    let is_rare =
        |happens: &dyn Fn(&[String]) -> bool| 2 * usual.iter().filter(|files| happens(files)).count() < usual.len();
    let is_rarely_reached = |level: Reach| is_rare(&|files| nearest(files) >= level);
    let changed_twice = onset.iter().filter(|file| recovery.contains(file) && is_rare(&|files| files.contains(file)));
    let changed_twice = changed_twice.map(|file| reach(file)).max().unwrap_or(Reach::Prose);
    let is_own_file_edited = nearer == Reach::OwnFile && is_rarely_reached(Reach::OwnFile);

    if farther < Reach::Possible {
        // A test can depend on a file with no import to show for it.
        let is_doubtful = changed_twice > Reach::Prose || is_own_file_edited;
        return if is_doubtful { Change::Ordinary } else { Change::Unrelated };
    }
    if changed_twice >= Reach::Possible || is_own_file_edited || is_rarely_reached(farther) {
        Change::Mended
    } else {
        Change::Ordinary
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: &str) -> Vec<String> {
        names.split_whitespace().map(Into::into).collect()
    }

    fn reach(file: &str) -> Reach {
        match file {
            "notes" => Reach::Prose,
            "other" => Reach::OtherTests,
            "tax" | "cart" => Reach::Imported,
            "test" => Reach::OwnFile,
            _ => Reach::Possible,
        }
    }

    #[test]
    fn each_pair_of_changes_gets_its_class() {
        // Every usual commit changes the version. A question mark is a commit that git lacks.
        let usual = [files("version notes"), files("version"), files("version tax")];
        let usual: Vec<&[String]> = usual.iter().map(Vec::as_slice).collect();
        for (onset, recovery, expected) in [
            ("notes", "notes", Change::Unrelated),
            ("", "", Change::Unrelated),
            ("tax", "notes other", Change::Unrelated),
            ("?", "other", Change::Unrelated),
            ("?", "tax", Change::Unknown),
            ("?", "?", Change::Unknown),
            ("other", "other", Change::Ordinary),
            ("notes", "test", Change::Ordinary),
            ("version", "version", Change::Ordinary),
            ("version data", "version data", Change::Mended),
            ("tax", "tax", Change::Mended),
            ("tax", "cart", Change::Mended),
            ("version", "test", Change::Mended),
        ] {
            let [first, second] = [onset, recovery].map(|names| (names != "?").then(|| files(names)));
            assert_eq!(classify(first.as_deref(), second.as_deref(), &usual, reach), expected, "{onset}; {recovery}");
        }
    }
}
