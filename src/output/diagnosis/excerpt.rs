//! Chooses the part of a failure's output that is worth showing.

use crate::model::text;
use crate::model::trace::STACKS_HEADING;
use crate::output::phrases;

const MOST_LINES: usize = 25;
const LONGEST_LINE: usize = 300;

/// Whether the output holds the stacks of a test that was stopped for hanging.
pub fn has_stacks(output: &str) -> bool {
    has_goroutine_dump(output) || output.contains(STACKS_HEADING)
}

fn has_goroutine_dump(output: &str) -> bool {
    output.contains("SIGQUIT")
}

/// The report of a data race, else the stack of a hung test, else the lines around the failure's message.
pub fn excerpt(output: &str, message: &str) -> Vec<String> {
    let output = text::clean(output);
    let lines: Vec<&str> = output.trim_matches('\n').lines().collect();
    let first_line = if let Some(race_report) = lines.iter().position(|line| line.contains("DATA RACE")) {
        race_report
    } else if let Some(heading) = lines.iter().position(|line| *line == STACKS_HEADING) {
        heading
    } else if has_goroutine_dump(&output)
        && let Some(stack) = start_of_test_stack(&lines)
    {
        stack
    } else {
        phrases::line_with_message(&lines, message).unwrap_or(0).saturating_sub(MOST_LINES / 2)
    };
    lines.iter().skip(first_line).take(MOST_LINES).map(|line| text::fit(line, LONGEST_LINE)).collect()
}

/// The test's own goroutine is the first whose stack has a frame in a test file.
fn start_of_test_stack(lines: &[&str]) -> Option<usize> {
    let frame = lines.iter().position(|line| line.contains("_test.go:") && line.contains(" +0x"))?;
    lines[..frame].iter().rposition(|line| line.starts_with("goroutine "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_where_the_failure_is() {
        let noise = "noise\n".repeat(100);
        let race = format!("{noise}WARNING: DATA RACE\n{noise}");
        assert_eq!(excerpt(&race, "noise")[0], "WARNING: DATA RACE");

        let hang = format!("SIGQUIT: quit\ngoroutine 1:\n{noise}goroutine 7:\n\tpay_test.go:9 +0x1d\n");
        assert_eq!(excerpt(&hang, "timed out")[0], "goroutine 7:");

        let assertion = format!("{noise}E assert 1 == 2\n{noise}");
        assert_eq!(excerpt(&assertion, "assert 1 == 2")[MOST_LINES / 2], "E assert 1 == 2");
    }
}
