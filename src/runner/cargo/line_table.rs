//! Where the code of each line of the project lies in a test binary, from the binary's DWARF line table.

use crate::model::trace::SourceLine;
use anyhow::{Context, Result, ensure};
use gimli::{Dwarf, EndianSlice, LittleEndian, Unit};
use object::{Architecture, Object, ObjectSection};
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

/// The linker keeps the rows of a function that it has dropped, and has them begin no later than at this address.
const DROPPED: u64 = 1;

type Reader<'data> = EndianSlice<'data, LittleEndian>;

/// Instructions that follow each other and belong to one line.
struct Stretch {
    addresses: Range<u64>,
    place: SourceLine,
    /// It is the line's first in its function, so a thread that runs the line comes by here.
    begins_line: bool,
}

pub struct LineTable {
    /// In the order of their addresses.
    stretches: Vec<Stretch>,
}

impl LineTable {
    /// Reads the lines of the files under `root`.
    pub fn read(binary: &Path, root: &Path) -> Result<Self> {
        let bytes = std::fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
        let file = object::File::parse(&*bytes)?;
        ensure!(file.architecture() == Architecture::X86_64, "flakelab can pause Rust tests only on x86-64");
        let text = file.section_by_name(".text").context("the test binary has no code")?;
        let code = text.address()..text.address() + text.size();
        let sections = gimli::DwarfSections::load(|id| match file.section_by_name(id.name()) {
            Some(section) => section.uncompressed_data(),
            None => Ok(Cow::Borrowed(&[][..])),
        })?;
        let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));

        let mut stretches = Vec::new();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            stretches.extend(stretches_of(&dwarf, &dwarf.unit(header)?, root)?);
        }
        stretches.retain(|stretch| code.contains(&stretch.addresses.start));
        stretches.sort_by_key(|stretch| stretch.addresses.start);
        stretches.dedup_by_key(|stretch| stretch.addresses.start);
        ensure!(
            !stretches.is_empty(),
            "the test binary has no line tables. Set CARGO_PROFILE_TEST_DEBUG=line-tables-only, and do not strip it"
        );
        Ok(Self { stretches })
    }

    /// The list of breakpoints that `helpers/rust/delays.rs` reads.
    pub fn breakpoints(&self, is_wanted: impl Fn(&SourceLine) -> bool) -> String {
        let mut list = String::new();
        for stretch in self.stretches.iter().filter(|stretch| stretch.begins_line && is_wanted(&stretch.place)) {
            let _ = writeln!(list, "{}\t{}\t{}", stretch.addresses.start, stretch.place.line, stretch.place.file);
        }
        list
    }

    /// Turns what `helpers/rust/stacks.rs` writes into the project's lines. A thread that is in none is left out.
    pub fn describe_stacks(&self, stacks: &str) -> String {
        let mut described = String::new();
        for (thread, addresses) in stacks.lines().filter_map(|stack| stack.split_once('\t')) {
            // A return address lies just after its call.
            let calls = addresses.split('\t').filter_map(|address| address.parse::<u64>().ok()?.checked_sub(1));
            let frames: Vec<String> = calls.filter_map(|call| self.place_of(call)).map(ToString::to_string).collect();
            if !frames.is_empty() {
                let _ = writeln!(described, "{thread}\n  at {}", frames.join("\n  at "));
            }
        }
        described
    }

    fn place_of(&self, address: u64) -> Option<&SourceLine> {
        let following = self.stretches.partition_point(|stretch| stretch.addresses.start <= address);
        let stretch = &self.stretches[following.checked_sub(1)?];
        stretch.addresses.contains(&address).then_some(&stretch.place)
    }
}

fn stretches_of(dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, root: &Path) -> Result<Vec<Stretch>> {
    let Some(program) = unit.line_program.clone() else { return Ok(Vec::new()) };
    // Files count from 1 up to DWARF 4, and from 0 since.
    let numbers = 0..=program.header().file_names().len() as u64;
    let own_files: Vec<Option<String>> = numbers.map(|number| own_file(dwarf, unit, number, root)).collect();
    if own_files.iter().all(Option::is_none) {
        return Ok(Vec::new());
    }

    let mut stretches: Vec<Stretch> = Vec::new();
    let mut seen_in_function = HashSet::new();
    let mut open: Option<(u64, SourceLine)> = None;
    let mut entry = None;
    // Each function has a sequence of rows, and a row holds until the next.
    let mut rows = program.rows();
    while let Some((_, row)) = rows.next_row()? {
        if let Some((start, place)) = open.take().filter(|(start, _)| *start < row.address()) {
            // The entry of a closure has the line that creates it, which another thread may run.
            let begins_line = entry != Some(start) && seen_in_function.insert(place.clone());
            stretches.push(Stretch { addresses: start..row.address(), place, begins_line });
        }
        if row.end_sequence() {
            seen_in_function.clear();
            entry = None;
        } else if *entry.get_or_insert(row.address()) > DROPPED {
            let file = own_files.get(row.file_index() as usize).cloned().flatten();
            let line = row.line().and_then(|line| u32::try_from(line.get()).ok());
            open = file.zip(line).map(|(file, line)| (row.address(), SourceLine { file, line }));
        }
    }
    Ok(stretches)
}

/// The path from `root` of a unit's file, if it lies there.
fn own_file(dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, number: u64, root: &Path) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let entry = header.file(number)?;
    let text = |value| Some(dwarf.attr_string(unit, value).ok()?.to_string_lossy().into_owned());
    let folder = entry.directory(header).and_then(text).unwrap_or_default();
    let written = Path::new(&*unit.comp_dir?.to_string_lossy()).join(folder).join(text(entry.path_name())?);
    // `#[path]` and `include!` can lead through `..`.
    let mut path = PathBuf::new();
    for component in written.components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
    }
    Some(path.strip_prefix(root).ok()?.to_str()?.to_owned())
}
