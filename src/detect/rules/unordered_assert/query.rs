//! Recognises a query whose rows come in no promised order.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Role;

/// Calls that run a query and give all its rows.
const QUERIES: &[&str] = &["execute", "query", "queryForList", "Query", "select_values", "select_rows"];

/// Databases, in lower case, that give a table's rows in the same order in every run.
const STEADY_DATABASES: &[&str] = &["sqlite", "duckdb", "cassandra", "scylla"];

/// Whether a call runs a `SELECT` on a table, with no `ORDER BY`.
pub fn is_unordered<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let Some(query) = call.node.first_argument().filter(|_| QUERIES.contains(&call.name())) else { return false };
    // A double gives the rows that the test has lined up.
    let is_mocked = || file.scopes.test_of(call.node).is_some_and(|test| test.node.mentions_any(&["mock", "fake"]));
    query.is(Role::String)
        && selects_from_table(&query.unquoted().to_lowercase())
        && !file.root.mentions_any(STEADY_DATABASES)
        && !is_mocked()
}

fn selects_from_table(sql: &str) -> bool {
    let words: Vec<&str> = sql.split_whitespace().collect();
    let source = words.iter().skip_while(|word| **word != "from").nth(1);
    // A function such as `generate_series(1, 3)`, or a list of values, makes its rows in order.
    let is_table = source.is_some_and(|source| !source.contains('('));
    let is_ordered = words.windows(2).any(|pair| pair == ["order", "by"]);
    words.first() == Some(&"select") && is_table && !is_ordered
}
