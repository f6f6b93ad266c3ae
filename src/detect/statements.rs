//! Lists the statements of a source file, so that a line in a stack trace can be named by its code.

use super::lang;
use super::syntax::{Node, Role};
use std::ops::Range;

/// The kinds of node, besides blocks, whose children are statements.
const STATEMENT_LISTS: [&str; 6] =
    ["statement_list", "constructor_body", "class_body", "declaration_list", "match_block", "statements"];

const C_ENDINGS: [&str; 7] = [".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    pub bytes: Range<usize>,
    /// Its text, without comments and without the blocks and statements inside it.
    pub code: String,
    /// The classes, functions and titled groups around it, outermost first.
    pub scope: Vec<String>,
    /// It is the expression that makes up the body of a lambda.
    pub is_lambda_body: bool,
}

/// The statements in the order in which they begin. There are none if the language is unknown.
pub fn statements_in(path: &str, text: &str) -> Vec<Statement> {
    if C_ENDINGS.iter().any(|ending| path.ends_with(ending)) {
        return c_statements(text);
    }
    let Some(tree) = lang::of(path).and_then(|language| language.parse(text)) else { return Vec::new() };
    let mut bare = text.as_bytes().to_vec();
    for comment in &tree.comments {
        bare[comment.clone()].fill(b' ');
    }
    let nodes = Node::root_of(&tree).subtree().filter(|node| is_statement(*node) || is_lambda_body(*node));
    let statements = nodes.map(|node| Statement {
        bytes: node.bytes(),
        code: own_code(node, &bare),
        scope: scope_of(node),
        is_lambda_body: !is_statement(node),
    });
    statements.collect()
}

fn holds_statements(node: Node) -> bool {
    node.is(Role::Block) || node.parent().is_none() || STATEMENT_LISTS.contains(&node.kind())
}

fn is_statement(node: Node) -> bool {
    !holds_statements(node) && (node.kind().ends_with("_statement") || node.parent().is_some_and(holds_statements))
}

fn is_lambda_body(node: Node) -> bool {
    let function = node.parent().filter(|parent| parent.is(Role::Function));
    !holds_statements(node) && function.and_then(|function| function.field("body")) == Some(node)
}

/// `bare` is the file's text with its comments blanked.
fn own_code(statement: Node, bare: &[u8]) -> String {
    let mut code = Vec::new();
    let mut copied_up_to = statement.bytes().start;
    let mut to_visit: Vec<Node> = statement.children().collect();
    to_visit.reverse();
    while let Some(node) = to_visit.pop() {
        if holds_statements(node) || is_statement(node) {
            code.extend(bare.get(copied_up_to..node.bytes().start).unwrap_or_default());
            copied_up_to = node.bytes().end;
        } else {
            let first_added = to_visit.len();
            to_visit.extend(node.children());
            to_visit[first_added..].reverse();
        }
    }
    code.extend(bare.get(copied_up_to..statement.bytes().end).unwrap_or_default());
    String::from_utf8_lossy(&code).into_owned()
}

fn scope_of(statement: Node) -> Vec<String> {
    let mut scope: Vec<String> = statement.ancestors().filter_map(name_of_scope).map(Into::into).collect();
    scope.reverse();
    scope
}

/// A function that has no name goes by the title of the call that it is passed to, as in `it("adds", () => …)`.
fn name_of_scope(node: Node<'_>) -> Option<&str> {
    if node.is(Role::Function) {
        let title = || node.passed_to()?.first_argument().filter(|argument| argument.is(Role::String));
        // Go wraps each side of an assignment in a list.
        let variable = || node.parent().filter(|parent| parent.kind() == "expression_list")?.assigned_to();
        return node.function_name().or_else(variable).map(Node::text).or_else(|| title().map(Node::unquoted));
    }
    let is_named_group = node.kind().starts_with("class") || node.kind() == "mod_item";
    is_named_group.then(|| node.field("name")).flatten().map(Node::text)
}

/// There is no grammar for C and C++ here. A statement of theirs ends at a `;` or a brace outside parentheses, and
/// its scope is what stands before each open brace that is not a loop's or a condition's.
fn c_statements(text: &str) -> Vec<Statement> {
    const CONTROL_WORDS: [&str; 8] = ["if", "else", "for", "while", "do", "switch", "try", "catch"];
    let mut statements = Vec::new();
    let mut scopes: Vec<Option<String>> = Vec::new();
    let mut current = Statement::default();
    let mut parentheses = 0_usize;
    let mut offset = 0;
    while offset < text.len() {
        let (piece, is_code) = next_c_piece(&text[offset..]);
        if current.code.is_empty() {
            current.bytes.start = offset;
        }
        offset += piece.len();
        match piece {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            _ => {}
        }
        if parentheses > 0 || !matches!(piece, ";" | "{" | "}") {
            if is_code && !(current.code.is_empty() && piece.trim().is_empty()) {
                current.code.push_str(piece);
            }
            continue;
        }
        let mut ended = std::mem::take(&mut current);
        ended.bytes.end = offset;
        ended.scope = scopes.iter().flatten().cloned().collect();
        if piece == "{" {
            let first_word = ended.code.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
            scopes.push((!CONTROL_WORDS.contains(&first_word)).then(|| ended.code.split_whitespace().collect()));
        } else if piece == "}" {
            scopes.pop();
        }
        if !ended.code.is_empty() {
            statements.push(ended);
        }
    }
    statements
}

/// The comment, directive, literal or single character with which `text` begins, and whether that is code.
fn next_c_piece(text: &str) -> (&str, bool) {
    let line_end = || text.find('\n').unwrap_or(text.len());
    if text.starts_with("//") || text.starts_with('#') {
        return (&text[..line_end()], false);
    }
    if text.starts_with("/*") {
        return (&text[..text.find("*/").map_or(text.len(), |end| end + "*/".len())], false);
    }
    let first = text.chars().next().unwrap_or_default();
    if first == '"' || first == '\'' {
        let mut is_escaped = false;
        for (offset, character) in text.char_indices().skip(1).take_while(|(_, character)| *character != '\n') {
            if character == first && !is_escaped {
                return (&text[..=offset], true);
            }
            is_escaped = character == '\\' && !is_escaped;
        }
    }
    (&text[..first.len_utf8()], true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(path: &str, text: &str) -> Vec<String> {
        let line = |statement: Statement| {
            let code: Vec<&str> = statement.code.split_whitespace().collect();
            format!("{}: {}", statement.scope.join("/"), code.join(" "))
        };
        statements_in(path, text).into_iter().map(line).collect()
    }

    #[test]
    fn a_statement_leaves_out_its_comments_and_its_blocks() {
        let script = "it('adds', () => {\n  expect(a /* the sum */)\n    .toBe(1);\n});";
        assert_eq!(listed("a.js", script), [": it('adds', () => );", "adds: expect(a ) .toBe(1);"]);
        let python = "class A:\n  def b(self):\n    with raises(E):\n      f()\n";
        assert_eq!(listed("a.py", python), [": class A:", "A: def b(self):", "A/b: with raises(E):", "A/b: f()"]);
    }

    #[test]
    fn c_is_split_without_a_grammar() {
        let source = "#include <a>\nTEST(A, B) {\n  // one;\n  if (a) {\n  EXPECT_EQ(f({1}),\n \";\");\n}}";
        let expected = [": TEST(A, B)", "TEST(A,B): if (a)", "TEST(A,B): EXPECT_EQ(f({1}), \";\")"];
        assert_eq!(listed("a.cc", source), expected);
    }
}
