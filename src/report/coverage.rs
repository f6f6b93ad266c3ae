//! Line coverage from LCOV, Cobertura, JaCoCo and Go profiles. Lines are counted, and headers never believed.

use super::Input;
use super::xml::{self, Item};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// Whether any report covered each line of each file.
    lines: HashMap<String, HashMap<u32, bool>>,
    /// The same for Go's blocks, each with its count of statements.
    blocks: HashMap<String, (u32, bool)>,
}

/// A block's span is untrusted, and each line of it takes room.
const LONGEST_BLOCK: u32 = 100_000;

/// Counts can be beyond any integer type, or written as `1.2e3`.
fn is_hit(count: &str) -> Result<bool> {
    Ok(count.trim().parse::<f64>().with_context(|| format!("`{count:.20}` is no count"))? > 0.0)
}

fn number(text: &str) -> Result<u32> {
    text.trim().parse().with_context(|| format!("`{text:.20}` is no line number"))
}

impl Lines {
    /// Covered, and in all.
    pub fn counts(&self) -> (u64, u64) {
        let lines = self.lines.values().flat_map(HashMap::values);
        lines.fold((0, 0), |(covered, all), &hit| (covered + u64::from(hit), all + 1))
    }

    /// The same in statements, as `go tool cover` counts, if there are only Go profiles.
    pub fn statements(&self) -> Option<(u64, u64)> {
        let is_go = self.lines.keys().all(|file| file.ends_with(".go"));
        let sum = self.blocks.values().fold((0, 0), |(covered, all), &(count, hit)| {
            (covered + u64::from(count) * u64::from(hit), all + u64::from(count))
        });
        (is_go && sum.1 > 0).then_some(sum)
    }

    fn add(&mut self, file: &str, lines: RangeInclusive<u32>, hit: bool) {
        let known = self.lines.entry(file.into()).or_default();
        lines.for_each(|line| *known.entry(line).or_default() |= hit);
    }

    /// Whether a file begins like a coverage report, and not like a test report.
    pub fn fits(head: &str) -> bool {
        match super::format::root_element(head).filter(|_| head.trim_start().starts_with('<')) {
            Some(root) => ["coverage", "report"].contains(&root),
            None => ["mode:", "TN:", "SF:"].iter().any(|start| head.trim_start().starts_with(start)),
        }
    }

    /// Merges a report in. An error names the line.
    pub fn read(&mut self, input: &mut Input) -> Result<()> {
        let head = input.head.trim_start();
        let read = match () {
            () if head.starts_with("mode:") => Self::go,
            () if head.starts_with('<') => Self::xml,
            () if head.lines().any(|line| line.starts_with("SF:")) => Self::lcov,
            () => bail!("it is not LCOV, Cobertura, JaCoCo or a Go profile"),
        };
        read(self, input).with_context(|| format!("line {}", input.line()))
    }

    fn go(&mut self, input: &mut Input) -> Result<()> {
        input.lines(|line, _| {
            if !line.starts_with("mode:") {
                let (file, rest) = line.rsplit_once(':').context("this is no block")?;
                let [block, statements, count] = rest.split_whitespace().collect::<Vec<_>>()[..] else {
                    bail!("the block is cut off")
                };
                let (from, to) = block.split_once(',').context("this is no block")?;
                let [from, to] = [from, to].map(|place| number(place.split('.').next().unwrap_or(place)));
                let (from, to, hit) = (from?, to?, is_hit(count)?);
                ensure!(to.saturating_sub(from) < LONGEST_BLOCK, "the block is too long to be one");
                self.add(file, from..=to, hit);
                self.blocks
                    .entry(format!("{file}:{block}"))
                    .or_insert((statements.parse().context("this is no block")?, false))
                    .1 |= hit;
            }
            Ok(())
        })
    }

    fn lcov(&mut self, input: &mut Input) -> Result<()> {
        let mut file: Option<String> = None;
        input.lines(|line, _| {
            match line.trim().split_once(':') {
                Some(("SF", name)) => file = Some(name.trim_start_matches("./").into()),
                Some(("DA", data)) => {
                    let (at, rest) = data.split_once(',').context("the record is cut off")?;
                    let hit = is_hit(rest.split(',').next().unwrap_or(rest))?;
                    self.add(file.as_deref().context("a line comes before its file")?, number(at)?..=number(at)?, hit);
                }
                None if line.trim() == "end_of_record" => file = None,
                _ => {}
            }
            Ok(())
        })?;
        ensure!(file.is_none(), "it stops before end_of_record");
        Ok(())
    }

    fn xml(&mut self, input: &mut Input) -> Result<()> {
        let (mut package, mut file, mut is_root) = (String::new(), String::new(), true);
        let mut in_method = false;
        let is_whole = xml::read(input, &mut |item| {
            // A method's lines are its class's again, or only say where it is declared.
            in_method &= !matches!(item, Item::Close("method"));
            let Item::Open(element) = item else { return Ok(()) };
            in_method |= element.name() == "method";
            match (element.name(), std::mem::take(&mut is_root)) {
                ("coverage" | "report", _) => {
                    ensure!(element.get("clover").is_none(), "it is Clover, which is not read")
                }
                (root, true) => bail!("XML with the root <{root}> is no coverage report"),
                ("package", _) => package = element.text("name"),
                ("sourcefile", _) => file = format!("{package}/{}", element.text("name")),
                ("class", _) => file = element.text("filename"),
                ("line", _) if !in_method => {
                    let line = element
                        .get("number")
                        .zip(element.get("hits"))
                        .or_else(|| element.get("nr").zip(element.get("ci")));
                    let (at, count) = line.context("a line has no number or count")?;
                    self.add(&file, number(&at)?..=number(&at)?, is_hit(&count)?);
                }
                _ => {}
            }
            Ok(())
        })?;
        ensure!(is_whole, xml::CUT_OFF);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [&str; 4] = [
        "TN:\r\nSF:a.c\r\nDA:1,99999999999999999999999\r\nDA:2,0,sum\r\nDA:3,0\r\nLF:9\r\nend_of_record\r\nSF:a.c\nDA:2,1\nend_of_record",
        "mode: set\nC:/my app/a.go:1.1,2.2 2 0\nm/a.go:3.1,3.9 5 0\nmode: set\nC:/my app/a.go:1.1,2.2 2 1\n",
        r#"<coverage lines-valid="9"><class filename="a"><method><line number="9" hits="1"/></method><line number="1" hits="1"/><line number="2" hits="0"/></class><class filename="b"><line number="2" hits="3"/></class></coverage>"#,
        r#"<report><package name="p"><class name="A"/><sourcefile name="A"><line nr="1" mi="1" ci="1"/><line nr="2" mi="1" ci="0"/></sourcefile></package><package name="q"><sourcefile name="A"><line nr="2" mi="0" ci="2"/></sourcefile></package></report>"#,
    ];

    fn counts(bytes: &[u8]) -> Result<(u64, u64)> {
        let mut lines = Lines::default();
        lines.read(&mut Input::new(bytes)?).map(|()| lines.counts())
    }

    #[test]
    fn each_line_counts_once_in_every_format() {
        SAMPLES.iter().for_each(|sample| assert_eq!(counts(sample.as_bytes()).unwrap(), (2, 3), "{sample}"));
    }

    #[test]
    fn a_go_profile_also_counts_statements() {
        let mut lines = Lines::default();
        lines.read(&mut Input::new(SAMPLES[1].as_bytes()).unwrap()).unwrap();
        assert_eq!(lines.statements(), Some((2, 7)));
    }

    #[test]
    fn what_is_cut_off_or_foreign_is_refused() {
        for text in ["", "SF:a\nDA:1,1\n", "mode: set\na.go:1.1,2.2 2", "<coverage><class>", "<testsuite/>"] {
            assert!(counts(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn damage_never_gives_more_than_all_lines() {
        let mut rng = fastrand::Rng::with_seed(7);
        for sample in SAMPLES.iter().cycle().take(1000) {
            let mut bytes = sample.as_bytes().to_vec();
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            bytes.truncate(rng.usize(at..bytes.len() * 2));
            assert!(counts(&bytes).map_or(true, |(covered, all)| covered <= all));
        }
    }
}
