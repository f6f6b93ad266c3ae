//! Splits source into tokens for display.

use super::{lang, parse, tree::Role};
use crate::model::{SourceExcerpt, Token, TokenKind, text};
use std::ops::RangeInclusive;

const LONGEST_LINE: usize = 1000;

/// The given lines of a file. Text in a language that we do not parse is plain.
pub fn highlight(path: &str, source: &str, lines: RangeInclusive<u32>) -> SourceExcerpt {
    let mut kinds = vec![TokenKind::Plain; source.len()];
    if let Some(grammar) = lang::of(path).map(lang::Language::grammar)
        && let Some(parsed) = parse(grammar, source)
    {
        let mut cursor = parsed.walk();
        'walk: loop {
            let node = cursor.node();
            let kind = match grammar.role(node.kind_id()) {
                Role::Comment => Some(TokenKind::Comment),
                Role::Text => Some(TokenKind::Text),
                Role::Number => Some(TokenKind::Number),
                _ => (!node.is_named() && node.kind().bytes().all(|byte| byte.is_ascii_alphabetic()))
                    .then_some(TokenKind::Keyword),
            };
            if let Some((kind, bytes)) = kind.zip(kinds.get_mut(node.byte_range())) {
                bytes.fill(kind);
            } else if cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'walk;
                }
            }
        }
    }
    let mut shown = SourceExcerpt { first_line: *lines.start(), lines: Vec::new() };
    let mut start = 0;
    for (line, number) in source.split_inclusive('\n').zip(1..) {
        if lines.contains(&number) {
            let mut rest = &line.trim_end()[..line.trim_end().floor_char_boundary(LONGEST_LINE)];
            let runs = kinds[start..start + rest.len()].chunk_by(|a, b| a == b).map(|run| {
                let (piece, after) = rest.split_at(rest.floor_char_boundary(run.len()));
                rest = after;
                Token { kind: run[0], text: text::one_line(piece) }
            });
            shown.lines.push(runs.collect());
        }
        start += line.len();
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_code_from_strings_and_comments() {
        let source = highlight("test_a.py", "x = 0\nif 'é if': 1 # if\n", 2..=9);
        let tokens: Vec<_> =
            source.lines[0].iter().filter(|it| it.kind != TokenKind::Plain).map(|it| (it.kind, &*it.text)).collect();
        assert_eq!(
            tokens,
            [
                (TokenKind::Keyword, "if"),
                (TokenKind::Text, "'é if'"),
                (TokenKind::Number, "1"),
                (TokenKind::Comment, "# if")
            ]
        );
    }
}
