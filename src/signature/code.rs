//! One source file as statements, each with what tells it from the others.

use crate::detect::{self, Statement};
use std::collections::HashMap;

/// What a formatter may add or remove.
const LAYOUT: &str = "()[]{},;'\"`\\";

pub struct Code {
    pub path: String,
    text: String,
    line_starts: Vec<usize>,
    statements: Vec<Placed>,
}

/// A statement, and how it stands among those in its scope that read the same.
pub struct Placed {
    pub statement: Statement,
    pub tokens: String,
    /// Which of those it is, counted from 1.
    pub occurrence: usize,
    pub occurrences: usize,
    /// The tokens of what comes before it, which outlast the addition of another statement like it.
    pub lead_in: String,
}

impl Code {
    pub fn new(path: &str, text: String) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        Self { path: path.into(), statements: placed(detect::statements_in(path, &text)), line_starts, text }
    }

    /// A line without its indentation. Lines count from 1.
    pub fn line(&self, line: u32) -> &str {
        let start = self.start_of(line).unwrap_or(self.text.len());
        self.text[start..].lines().next().unwrap_or_default().trim()
    }

    pub fn lines_that_read(&self, wanted: &str) -> impl Iterator<Item = u32> {
        self.text.lines().zip(1..).filter(move |(line, _)| line.trim() == wanted).map(|(_, number)| number)
    }

    /// The innermost statement at a column, and how many of its tokens come before that column.
    pub fn at_column(&self, line: u32, column: u32) -> Option<(&Placed, usize)> {
        let start = self.start_of(line)?;
        let (offset, _) = self.text[start..].lines().next()?.char_indices().nth(column.checked_sub(1)? as usize)?;
        let offset = start + offset;
        // A formatter may give a lambda a block, so its body does not count as a statement where a column can tell.
        let is_around = |placed: &&Placed| placed.statement.bytes.contains(&offset) && !placed.statement.is_lambda_body;
        let placed = self.beginning_before(offset + 1).iter().rfind(is_around)?;
        let own_part = self.text.get(placed.statement.bytes.start..offset)?;
        let tokens_before = if placed.statement.code.starts_with(own_part) { tokens(own_part).len() } else { 0 };
        Some((placed, tokens_before))
    }

    /// The last statement that begins on a line, else the innermost one that goes on through it.
    pub fn at_line(&self, line: u32) -> Option<&Placed> {
        let start = self.start_of(line)?;
        let end = self.start_of(line.saturating_add(1)).unwrap_or(self.text.len());
        let candidates = self.beginning_before(end);
        let on_the_line = &candidates[self.beginning_before(start).len()..];
        let whole_statement = on_the_line.iter().rfind(|placed| !placed.statement.is_lambda_body);
        whole_statement.or_else(|| candidates.iter().rfind(|placed| placed.statement.bytes.end > start))
    }

    pub fn statements(&self) -> &[Placed] {
        &self.statements
    }

    /// The statements in the same function as this one, without it.
    pub fn beside<'a>(&'a self, placed: &'a Placed) -> impl Iterator<Item = &'a Placed> {
        let is_inside = move |other: &&Placed| other.statement.scope.starts_with(&placed.statement.scope);
        let position = self.beginning_before(placed.statement.bytes.start).len();
        let before = self.statements[..position].iter().rev().take_while(is_inside);
        let after = self.statements[position..].iter().take_while(is_inside);
        before.chain(after).filter(move |other| !std::ptr::eq(*other, placed))
    }

    fn start_of(&self, line: u32) -> Option<usize> {
        self.line_starts.get(line.checked_sub(1)? as usize).copied()
    }

    fn beginning_before(&self, offset: usize) -> &[Placed] {
        &self.statements[..self.statements.partition_point(|placed| placed.statement.bytes.start < offset)]
    }
}

/// The characters of some code that no formatter changes.
pub fn tokens(code: &str) -> String {
    code.chars().filter(|character| !character.is_whitespace() && !LAYOUT.contains(*character)).collect()
}

fn placed(statements: Vec<Statement>) -> Vec<Placed> {
    let mut placed: Vec<Placed> = Vec::with_capacity(statements.len());
    let mut counts: HashMap<(Vec<String>, String), usize> = HashMap::new();
    let mut counts_by_lead_in: HashMap<(Vec<String>, String, String), usize> = HashMap::new();
    for statement in statements {
        let tokens = tokens(&statement.code);
        let lead_in = lead_in(&statement, &placed);
        let occurrence = counts.entry((statement.scope.clone(), tokens.clone())).or_default();
        *occurrence += 1;
        let repeat = counts_by_lead_in.entry((statement.scope.clone(), tokens.clone(), lead_in.clone())).or_default();
        *repeat += 1;
        let lead_in = format!("{lead_in} {repeat}");
        placed.push(Placed { statement, tokens, occurrence: *occurrence, occurrences: 0, lead_in });
    }
    for one in &mut placed {
        one.occurrences = counts[&(one.statement.scope.clone(), one.tokens.clone())];
    }
    placed
}

/// The statement before this one. If that is the head of its block, such as `if err != nil`, it says too little,
/// and the one before it counts too.
fn lead_in(statement: &Statement, earlier: &[Placed]) -> String {
    let mut in_scope = earlier.iter().rev().take(2).take_while(|other| other.statement.scope == statement.scope);
    let Some(previous) = in_scope.next() else { return String::new() };
    let is_head = previous.statement.bytes.end >= statement.bytes.end;
    let before_head = in_scope.next().filter(|_| is_head).map_or("", |other| &other.tokens);
    format!("{before_head} {}", previous.tokens)
}
