//! The titles of JavaScript tests as the source has them, with placeholders that are filled in when the test runs.

use super::tools::ENDINGS;
use regex::Regex;
use std::sync::LazyLock;

/// `${name}` in a template literal, and `%s`, `$name` or `$0` in a table of cases. `%%` is a percent sign.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:[^{}]|\{[^}]*\})*\}|%[sdifjopOc#$%]|\$#|\$[A-Za-z0-9_]+(?:\.[A-Za-z0-9_]+)*")
        .expect("a valid pattern")
});

/// A title, or several joined with `::`, in which each placeholder stands for any text.
#[derive(Clone, Debug)]
pub struct TitlePattern {
    /// The text around the placeholders. There is one piece more than there are placeholders.
    pieces: Vec<String>,
}

impl TitlePattern {
    pub fn new(title: &str) -> Self {
        Self { pieces: PLACEHOLDER.split(title).map(String::from).collect() }
    }

    /// A title from a report, in which nothing is a placeholder.
    pub fn literal(title: &str) -> Self {
        Self { pieces: vec![title.into()] }
    }

    pub fn pieces(&self) -> &[String] {
        &self.pieces
    }

    pub fn has_placeholders(&self) -> bool {
        self.pieces.len() > 1
    }

    /// Of several patterns that fit a title, the one with the most of this is taken for its source.
    pub fn precision(&self) -> usize {
        self.pieces.iter().map(String::len).sum::<usize>() + usize::from(!self.has_placeholders())
    }

    pub fn fits(&self, title: &str) -> bool {
        let [first, middle @ .., last] = &self.pieces[..] else { return self.pieces[0] == title };
        let between = title.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        middle.iter().fold(between, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
    }
}

/// Whether a path is that of a JavaScript or TypeScript file.
pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

/// Splits `adds #2`, which is how the second test called `adds` is told from the first.
pub fn namesake_number(name: &str) -> Option<(&str, usize)> {
    let (title, number) = name.rsplit_once(" #")?;
    Some((title, number.parse().ok().filter(|number| *number > 1)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_placeholder_is_known() {
        let pattern = TitlePattern::new("a %s b $user.name. c ${f({ x })} d $0 e $#");
        assert_eq!(pattern.pieces(), ["a ", " b ", ". c ", " d ", " e ", ""]);
    }

    #[test]
    fn a_pattern_fits_as_its_regular_expression_would() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut text =
            |parts: &[&str]| (0..random.usize(..6)).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
        for _ in 0..300 {
            let (source, title) = (text(&["a", "é", "%s"]), text(&["a", "é"]));
            let expression = Regex::new(&format!("^{}$", source.replace("%s", ".*"))).unwrap();
            assert_eq!(TitlePattern::new(&source).fits(&title), expression.is_match(&title), "{source} {title}");
        }
    }
}
