//! Works out how to add a suppression comment to a file. It works on bytes, so the rest of the file stays as it is.

use super::lang;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Text to insert into a file.
pub struct Insertion {
    /// The byte before which the text goes.
    pub offset: usize,
    pub text: String,
}

impl Insertion {
    pub fn applied_to(&self, file: &[u8]) -> Vec<u8> {
        [&file[..self.offset], self.text.as_bytes(), &file[self.offset..]].concat()
    }
}

/// The ways to suppress a rule on a line, best first: a comment above the line, and a comment at its end.
///
/// There are none if the file has no such line, or if it is not known how its comments are written.
pub fn insertions(path: &str, file: &[u8], line: u32, rule_id: &str, reason: &str) -> Vec<Insertion> {
    let Some(comment) = as_comment(path, &format!("flakelab-ignore[{rule_id}]: {reason}")) else { return Vec::new() };
    let mut lines = file.split_inclusive(|&byte| byte == b'\n');
    let mut line_start: usize = lines.by_ref().take(line as usize - 1).map(<[u8]>::len).sum();
    let Some(mut content) = lines.next() else { return Vec::new() };
    if let Some(after_mark) = content.strip_prefix(BYTE_ORDER_MARK) {
        line_start += BYTE_ORDER_MARK.len();
        content = after_mark;
    }
    let lines_above = &file[..line_start];

    let mut insertions = Vec::new();
    if !is_continued(lines_above) {
        // The last line of a file may have no ending of its own to copy.
        let with_ending = if content.ends_with(b"\n") { content } else { lines_above };
        let newline = if with_ending.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        insertions.push(Insertion { offset: line_start, text: format!("{}{comment}{newline}", indent_of(content)) });
    }
    if !is_continued(content) {
        let offset = line_start + content.trim_ascii_end().len();
        insertions.push(Insertion { offset, text: format!("  {comment}") });
    }
    insertions
}

fn as_comment(path: &str, text: &str) -> Option<String> {
    if let Some(language) = lang::of(path) {
        return Some(format!("{} {text}", language.line_comment()));
    }
    // A team's own rules may apply to languages that are not parsed.
    match path.rsplit('.').next()? {
        "c" | "cc" | "cpp" | "h" | "hpp" | "swift" | "scala" | "dart" | "groovy" | "kts" => Some(format!("// {text}")),
        "sql" | "lua" | "hs" => Some(format!("-- {text}")),
        "html" | "xml" | "md" => Some(format!("<!-- {text} -->")),
        "sh" | "bash" | "bats" | "yml" | "yaml" | "toml" | "feature" | "ex" | "exs" | "pl" | "t" | "r" | "R" => {
            Some(format!("# {text}"))
        }
        _ => None,
    }
}

fn indent_of(line: &[u8]) -> String {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|&byte| char::from(byte)).collect()
}

/// Whether the code ends in a backslash, which continues it on the next line. No comment can stand in between.
fn is_continued(code: &[u8]) -> bool {
    code.trim_ascii_end().ends_with(b"\\")
}
