//! Reads line coverage from LCOV, Cobertura, JaCoCo and Go profiles.
//!
//! The lines themselves are counted, and the totals in a report's headers are never believed.

use super::input::Input;
use super::proportion::Allowance;
use super::xml::{self, Element, Ending, Item};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::ops::RangeInclusive;

/// Every line that a Go block spans takes room, and a profile may claim any span. Real blocks span a few lines.
const LONGEST_BLOCK: u32 = 100_000;
const LINES_PER_BYTE_OF_PROFILE: u64 = 1;

const XML_ROOTS: [&str; 2] = ["coverage", "report"];
const GO_HEADER: &str = "mode:";

/// The coverage of any number of reports together. A line is covered if any of them covers it.
#[derive(Clone, Debug, Default)]
pub struct LineCoverage {
    /// Whether each line is covered, by file and line number.
    files: HashMap<String, HashMap<u32, bool>>,
    /// The blocks of Go profiles, by their file and span.
    go_blocks: HashMap<String, GoBlock>,
}

#[derive(Clone, Debug)]
struct GoBlock {
    statements: u32,
    is_covered: bool,
}

/// How many lines or statements are covered, out of how many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    pub covered: u64,
    pub total: u64,
}

impl LineCoverage {
    /// Whether a file that starts with this text is a coverage report.
    pub fn recognises(head: &str) -> bool {
        match xml::root_name(head) {
            Some(root) => XML_ROOTS.contains(&root),
            None => [GO_HEADER, "TN:", "SF:"].iter().any(|start| head.trim_start().starts_with(start)),
        }
    }

    pub fn lines(&self) -> Counts {
        let lines = self.files.values().flat_map(HashMap::values);
        let covered = lines.clone().filter(|&&is_covered| is_covered).count();
        Counts { covered: covered as u64, total: lines.count() as u64 }
    }

    /// The statements, as `go tool cover` counts them. Gives `None` unless all of the coverage is Go's.
    pub fn statements(&self) -> Option<Counts> {
        let mut covered = 0;
        let mut total = 0;
        for block in self.go_blocks.values() {
            total += u64::from(block.statements);
            if block.is_covered {
                covered += u64::from(block.statements);
            }
        }
        let is_all_go = self.files.keys().all(|file| file.ends_with(".go"));
        if is_all_go && total > 0 { Some(Counts { covered, total }) } else { None }
    }

    /// Adds a report. An error names the line.
    pub fn read(&mut self, input: &mut Input) -> Result<()> {
        let head = input.head.trim_start();
        let result = if head.starts_with(GO_HEADER) {
            self.read_go(input)
        } else if head.starts_with('<') {
            self.read_xml(input)
        } else if head.lines().any(|line| line.starts_with("SF:")) {
            self.read_lcov(input)
        } else {
            bail!("it is not LCOV, Cobertura, JaCoCo or a Go profile");
        };
        result.with_context(|| format!("line {}", input.line()))
    }

    fn add(&mut self, file: &str, lines: RangeInclusive<u32>, is_covered: bool) {
        let known = self.files.entry(file.to_owned()).or_default();
        for line in lines {
            *known.entry(line).or_default() |= is_covered;
        }
    }

    fn add_line(&mut self, file: &str, number: &str, count: &str) -> Result<()> {
        let line = parse_line_number(number)?;
        self.add(file, line..=line, is_covered(count)?);
        Ok(())
    }

    fn read_go(&mut self, input: &mut Input) -> Result<()> {
        let mut allowance = Allowance::new(&input.meter, LINES_PER_BYTE_OF_PROFILE);
        input.lines(|line, _| {
            // Profiles that were joined into one file each keep their header.
            if line.starts_with(GO_HEADER) { Ok(()) } else { self.add_go_block(line, &mut allowance) }
        })
    }

    /// Reads `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`.
    fn add_go_block(&mut self, line: &str, allowance: &mut Allowance) -> Result<()> {
        const NO_BLOCK: &str = "this is no block";
        let (file, rest) = line.rsplit_once(':').context(NO_BLOCK)?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        let [span, statements, count] = fields[..] else { bail!("the block is cut off") };
        let (start, end) = span.split_once(',').context(NO_BLOCK)?;
        let line_of = |position: &str| parse_line_number(position.split('.').next().unwrap_or_default());
        let first_line = line_of(start)?;
        let last_line = line_of(end)?;
        let is_covered = is_covered(count)?;
        let statements = statements.parse().context(NO_BLOCK)?;

        let length = last_line.saturating_sub(first_line);
        ensure!(length < LONGEST_BLOCK && allowance.spend(length as usize), "the block is too long to be one");
        self.add(file, first_line..=last_line, is_covered);
        let block = self.go_blocks.entry(format!("{file}:{span}")).or_insert(GoBlock { statements, is_covered });
        block.is_covered |= is_covered;
        Ok(())
    }

    fn read_lcov(&mut self, input: &mut Input) -> Result<()> {
        let mut current_file: Option<String> = None;
        input.lines(|line, _| {
            let line = line.trim();
            if let Some(path) = line.strip_prefix("SF:") {
                current_file = Some(path.trim_start_matches("./").to_owned());
            } else if let Some(fields) = line.strip_prefix("DA:") {
                // The fields are the line's number, its count, and perhaps a checksum.
                let mut fields = fields.split(',');
                let (number, count) = fields.next().zip(fields.next()).context("the record is cut off")?;
                let file = current_file.as_deref().context("a line comes before its file")?;
                self.add_line(file, number, count)?;
            } else if line == "end_of_record" {
                current_file = None;
            }
            Ok(())
        })?;
        ensure!(current_file.is_none(), "it stops before end_of_record");
        Ok(())
    }

    fn read_xml(&mut self, input: &mut Input) -> Result<()> {
        let mut position = XmlPosition::default();
        let ending = xml::read(input, &mut |item| match item {
            Item::Open(element) => self.open_element(element, &mut position),
            Item::Close("method") => {
                position.is_in_method = false;
                Ok(())
            }
            Item::Close(_) | Item::Text(_) => Ok(()),
        })?;
        ensure!(ending == Ending::Whole, xml::CUT_OFF);
        Ok(())
    }

    fn open_element(&mut self, element: &Element, position: &mut XmlPosition) -> Result<()> {
        match element.name() {
            name if XML_ROOTS.contains(&name) => {
                ensure!(element.attribute("clover").is_none(), "it is Clover, which is not read");
                position.is_in_root = true;
            }
            root if !position.is_in_root => bail!("XML with the root <{root}> is no coverage report"),
            "package" => position.package = element.attribute_or_empty("name"),
            "sourcefile" => position.file = format!("{}/{}", position.package, element.attribute_or_empty("name")),
            "class" => position.file = element.attribute_or_empty("filename"),
            "method" => position.is_in_method = true,
            // The lines of a method are those of its class again, or only say where the method is declared.
            "line" if !position.is_in_method => {
                let cobertura = element.attribute("number").zip(element.attribute("hits"));
                let jacoco = || element.attribute("nr").zip(element.attribute("ci"));
                let (number, count) = cobertura.or_else(jacoco).context("a line has no number or count")?;
                self.add_line(&position.file, &number, &count)?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Where the reader is in a Cobertura or JaCoCo report.
#[derive(Default)]
struct XmlPosition {
    is_in_root: bool,
    package: String,
    file: String,
    is_in_method: bool,
}

/// A count of executions may be beyond any integer type, or be written as `1.2e3`.
fn is_covered(count: &str) -> Result<bool> {
    let executions: f64 = count.trim().parse().with_context(|| format!("`{count:.20}` is no count"))?;
    Ok(executions > 0.0)
}

fn parse_line_number(text: &str) -> Result<u32> {
    text.trim().parse().with_context(|| format!("`{text:.20}` is no line number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    // In each of these, two of three distinct lines are covered.
    const LCOV: &str = "TN:\r\nSF:a.c\r\nDA:1,99999999999999999999999\r\nDA:2,0,sum\r\nDA:3,0\r\nLF:9\r\n\
                        end_of_record\r\nSF:a.c\nDA:2,1\nend_of_record";
    const GO: &str = "mode: set\nC:/my app/a.go:1.1,2.2 2 0\nm/a.go:3.1,3.9 5 0\n\
                      mode: set\nC:/my app/a.go:1.1,2.2 2 1\n";
    const COBERTURA: &str = r#"<coverage lines-valid="9">
        <class filename="a">
            <method><line number="9" hits="1"/></method>
            <line number="1" hits="1"/><line number="2" hits="0"/>
        </class>
        <class filename="b"><line number="2" hits="3"/></class>
    </coverage>"#;
    const JACOCO: &str = r#"<report>
        <package name="p">
            <class name="A"/>
            <sourcefile name="A"><line nr="1" mi="1" ci="1"/><line nr="2" mi="1" ci="0"/></sourcefile>
        </package>
        <package name="q"><sourcefile name="A"><line nr="2" mi="0" ci="2"/></sourcefile></package>
    </report>"#;
    const SAMPLES: [&str; 4] = [LCOV, GO, COBERTURA, JACOCO];

    fn read(bytes: impl AsRef<[u8]>) -> Result<LineCoverage> {
        let mut coverage = LineCoverage::default();
        coverage.read(&mut Input::new(bytes.as_ref())?)?;
        Ok(coverage)
    }

    #[test]
    fn each_line_counts_once_in_every_format() {
        for sample in SAMPLES {
            assert_eq!(read(sample).unwrap().lines(), Counts { covered: 2, total: 3 }, "{sample}");
        }
    }

    #[test]
    fn a_go_profile_also_counts_statements() {
        assert_eq!(read(GO).unwrap().statements(), Some(Counts { covered: 2, total: 7 }));
    }

    #[test]
    fn what_is_cut_off_or_foreign_is_refused() {
        for text in ["", "SF:a\nDA:1,1\n", "mode: set\na.go:1.1,2.2 2", "<coverage><class>", "<testsuite/>"] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_small_go_profile_cannot_claim_any_number_of_lines() {
        let profile = format!("mode: set\n{}", "a.go:1.1,99999.1 1 1\n".repeat(100));
        assert!(format!("{:#}", read(profile).unwrap_err()).contains("too long"));
    }

    #[test]
    fn damage_never_gives_more_than_all_lines() {
        let mut random = fastrand::Rng::with_seed(7);
        for sample in SAMPLES.iter().cycle().take(1000) {
            let mut bytes = sample.as_bytes().to_vec();
            let position = random.usize(..bytes.len());
            bytes[position] = random.u8(..);
            bytes.truncate(random.usize(position..bytes.len() * 2));
            if let Ok(coverage) = read(bytes) {
                assert!(coverage.lines().covered <= coverage.lines().total);
            }
        }
    }
}
