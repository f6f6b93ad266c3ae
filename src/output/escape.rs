//! Makes untrusted text safe in Markdown, XML and HTML.

use crate::model::text;

/// Text on one line, with nothing in it that Markdown, HTML or a mention would act on.
pub fn markdown(untrusted: &str) -> String {
    let mut escaped = String::new();
    for character in text::one_line(untrusted).chars() {
        match character {
            '<' | '>' | '&' | '@' => escaped += &format!("&#{};", u32::from(character)),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '!' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    // A space of no width keeps an address from becoming a link.
    escaped.replace("://", ":\u{200b}//")
}

/// A Markdown code block that nothing in the code can end.
pub fn code_block(code: &str) -> String {
    let fence = fence_for(code, 3);
    format!("{fence}\n{code}\n{fence}")
}

/// Markdown's inline code, on one line.
pub fn code_span(code: &str) -> String {
    let code = text::one_line(code);
    let fence = fence_for(&code, 1);
    // Two fences with nothing between them would open a span, and not be one.
    let padding = if code.contains('`') || code.is_empty() { " " } else { "" };
    format!("{fence}{padding}{code}{padding}{fence}")
}

/// A row of backticks that is longer than any in the code.
fn fence_for(code: &str, shortest: usize) -> String {
    let longest_inside = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_inside + 1))
}

/// Text that is safe in XML and HTML, both in an element and in a quoted attribute.
pub fn xml(untrusted: &str) -> String {
    const NOT_ALLOWED_IN_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
    quick_xml::escape::escape(text::clean(untrusted).replace(NOT_ALLOWED_IN_XML, "")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_stay_text() {
        assert_eq!(markdown("<b>@all [x](y)\n# *"), r"&#60;b&#62;&#64;all \[x\](y) \# \*");
        assert_eq!(xml("<b a=\"1\">\u{ffff}\x07"), "&lt;b a=&quot;1&quot;&gt;");
    }

    #[test]
    fn backticks_cannot_end_code() {
        assert_eq!(code_span("a `` b"), "``` a `` b ```");
        assert_eq!(code_span(""), "`  `");
        assert_eq!(code_block("```"), "````\n```\n````");
    }
}
