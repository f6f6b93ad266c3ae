//! How PHPUnit spells the rows of a data provider. An ID has them in brackets, as it has any test's parameters.

use crate::model::TestId;

/// Turns `adds with data set #0` into `adds[0]`, and `adds with data set "half"` into `adds[half]`.
pub fn with_row_in_brackets(reported: &str) -> Option<String> {
    let (method, row) = reported.split_once(" with data set ").filter(|(method, _)| !method.contains(' '))?;
    let key = row.strip_prefix('#').or_else(|| row.strip_prefix('"')?.strip_suffix('"'))?;
    Some(format!("{method}[{key}]"))
}

/// A test's own name as `--filter` takes it, if the test is a row in PHP. The filter is a pattern.
pub fn filter_for_row(test: &TestId) -> Option<String> {
    let key = test.parameters().strip_prefix('[')?.strip_suffix(']').filter(|_| test.path().ends_with(".php"))?;
    let mark = if key.parse::<u64>().is_ok() { '#' } else { '@' };
    let pattern = key.replace(|character: char| character.is_ascii_punctuation(), ".");
    Some(format!("{}{mark}{pattern}", test.bare_name()))
}
