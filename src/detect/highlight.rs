//! Splits source code into tokens, so that it can be shown in colour.

use super::lang;
use super::syntax::{Grammar, Role};
use crate::model::{SourceExcerpt, Token, TokenKind, text};
use std::ops::RangeInclusive;

/// The rest of a longer line is not shown.
const MAX_LINE_BYTES: usize = 1000;

/// The given lines of a file, as tokens. Text in a language that is not parsed is plain.
pub fn highlight(path: &str, source: &str, lines: RangeInclusive<u32>) -> SourceExcerpt {
    let mut kind_of_byte = vec![TokenKind::Plain; source.len()];
    if let Some(language) = lang::of(path) {
        mark_tokens(language.grammar(), source, &mut kind_of_byte);
    }
    let mut excerpt = SourceExcerpt { first_line: *lines.start(), lines: Vec::new() };
    let mut line_start = 0;
    for (number, line) in (1..).zip(source.split_inclusive('\n')) {
        if lines.contains(&number) {
            excerpt.lines.push(split_line(line, &kind_of_byte[line_start..]));
        }
        line_start += line.len();
    }
    excerpt
}

/// Walks tree-sitter's own tree, since the flattened one leaves out keywords and comments.
fn mark_tokens(grammar: &Grammar, source: &str, kind_of_byte: &mut [TokenKind]) {
    let Some(parsed) = grammar.parse(source) else { return };
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        if let Some(kind) = token_kind(grammar, node)
            && let Some(bytes) = kind_of_byte.get_mut(node.byte_range())
        {
            bytes.fill(kind);
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

fn token_kind(grammar: &Grammar, node: tree_sitter::Node) -> Option<TokenKind> {
    let is_keyword = || !node.is_named() && node.kind().bytes().all(|byte| byte.is_ascii_alphabetic());
    match grammar.role(node.kind_id()) {
        Role::Comment => Some(TokenKind::Comment),
        Role::String => Some(TokenKind::Text),
        Role::Number => Some(TokenKind::Number),
        _ => is_keyword().then_some(TokenKind::Keyword),
    }
}

/// Makes one token of each run of bytes that are of the same kind.
fn split_line(line: &str, kind_of_byte: &[TokenKind]) -> Vec<Token> {
    let line = line.trim_end();
    let mut rest = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let mut tokens = Vec::new();
    for run in kind_of_byte[..rest.len()].chunk_by(TokenKind::eq) {
        let (token, after) = rest.split_at(rest.floor_char_boundary(run.len()));
        tokens.push(Token { kind: run[0], text: text::one_line(token) });
        rest = after;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_code_from_strings_and_comments() {
        let excerpt = highlight("test_a.py", "x = 0\nif 'é if': 1 # if\n", 2..=9);
        let coloured = excerpt.lines[0].iter().filter(|token| token.kind != TokenKind::Plain);
        let tokens: Vec<_> = coloured.map(|token| (token.kind, token.text.as_str())).collect();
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
