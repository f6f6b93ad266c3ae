//! Cuts YAML into the lines of each key or each item, so that one can be replaced and all else stays as it was typed.

use serde_yaml::Value;

/// A key with its value, or an item of a list.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The comments and blank lines above it.
    pub lead: String,
    pub body: String,
}

impl Block {
    pub fn text(&self) -> String {
        format!("{}{}", self.lead, self.body)
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.body.trim_start().strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
    }
}

pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn indented(text: &str, indent: usize) -> String {
    let indent_line =
        |line: &str| if line.is_empty() { "\n".into() } else { format!("{}{line}\n", " ".repeat(indent)) };
    text.lines().map(indent_line).collect()
}

pub fn is_item(line: &str) -> bool {
    line.trim_start().starts_with("- ")
}

/// The keys of a mapping that has this indent.
pub fn keys(text: &str, indent: usize) -> Vec<Block> {
    split(text, indent, |line| !is_item(line))
}

/// The items of a list that has this indent.
pub fn items(text: &str, indent: usize) -> Vec<Block> {
    split(text, indent, is_item)
}

/// Comments at the very end go with the last block.
fn split(text: &str, indent: usize, begins_block: fn(&str) -> bool) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut lead = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let is_remark = content.is_empty() || content.starts_with('#');
        let is_deeper = indent_of(line) > indent;
        match blocks.last_mut() {
            Some(block) if is_deeper || !(is_remark || begins_block(line)) => {
                block.body += &std::mem::take(&mut lead);
                block.body += line;
            }
            _ if is_remark => lead += line,
            _ => blocks.push(Block { lead: std::mem::take(&mut lead), body: line.into() }),
        }
    }
    match blocks.last_mut() {
        Some(block) => block.body += &lead,
        None if !lead.is_empty() => blocks.push(Block { lead, body: String::new() }),
        None => {}
    }
    blocks
}

/// The comments of `yaml` that are not in `other`. A `#` begins a comment if the YAML means the same without it and the
/// rest of its line.
pub fn comments_missing_from(other: &str, yaml: &str) -> Vec<String> {
    let meaning_of = |text: &str| serde_yaml::from_str::<Value>(text).ok();
    let meaning = std::cell::LazyCell::new(|| meaning_of(yaml));
    let mut comments = Vec::new();
    let mut end_of_last = 0;
    for (start, _) in yaml.match_indices('#') {
        let end = yaml[start..].find('\n').map_or(yaml.len(), |length| start + length);
        let comment = yaml[start..end].trim_end();
        let may_begin_one = start >= end_of_last && (start == 0 || yaml[..start].ends_with(char::is_whitespace));
        let is_missing = || !other.lines().any(|line| line.trim_end().ends_with(comment));
        if may_begin_one && is_missing() && meaning_of(&[&yaml[..start], &yaml[end..]].concat()) == *meaning {
            comments.push(comment.to_owned());
            end_of_last = end;
        }
    }
    comments
}

pub fn comments_in(yaml: &str) -> Vec<String> {
    comments_missing_from("", yaml)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_in_a_value_is_no_comment() {
        let yaml = "# top\na: 'see #7' # soon # really\nb: |\n  # text\nc: x#y\n";
        assert_eq!(comments_in(yaml), ["# top", "# soon # really"]);
    }

    #[test]
    fn blocks_hold_every_line_once() {
        let yaml =
            "# top\n\nversion: 2\ntests:\n# about a\n- id: a\n\n  # inner\n  x: 1\n\n# the log\nlog: []\n# end\n";
        let blocks = keys(yaml, 0);
        assert_eq!(blocks.iter().map(Block::text).collect::<String>(), yaml);
        assert_eq!(Vec::from_iter(blocks.iter().map(|block| &*block.lead)), ["# top\n\n", "", "\n# the log\n"]);
    }
}
