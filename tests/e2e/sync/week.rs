//! A team's week, played through the workbench in three clones.

use super::{run_with, sync};
use crate::support::{Repo, Team, Terminal};

/// Once `pay.sh` has the race, the test fails unless the machine is `LUCKY`. Nothing here is left to chance.
const TEST: &str = "source pay.sh\n[ -z \"$RACE\" -o -n \"$LUCKY\" ] || { echo 'Error: gateway busy'; exit 1; }";

#[test]
fn a_flake_is_found_blamed_quarantined_fixed_and_released() {
    let repo = Repo::new();
    repo.write("t.sh", TEST).write("test_pay.py", "def test_pay(): pass\n").write("pay.sh", "RACE=\n");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n").commit();
    repo.write("pay.sh", "RACE=yes\n").git(&["commit", "-qam", "Settle in the background"]);
    let team = Team::around(repo);
    let (ci, on_call, operator, developer) = (&team.first, team.join(), team.join(), team.join());

    for luck in ["yes", ""] {
        run_with(ci, &["run"], &[("GITHUB_ACTIONS", "true"), ("GITHUB_RUN_ID", "7"), ("LUCKY", luck)]);
    }
    sync(ci);

    let mut screen = Terminal::open(&on_call, &[]);
    screen.shows("No findings").press("2").shows("never synced").press("P").shows("Share the history?");
    screen.press("y").shows("Pulled 2 runs and reports").shows("synced just now").shows("gateway busy");
    screen.press("B").shows("Blame test_pay").press("\r").shows("Run this command?").press("y");
    screen.shows("Settle in the background (9").shows("+RACE=yes");
    screen.press("q").lacks("Blame of").press("P").shows("pushed 1 blame");

    let mut operators = Terminal::open(&operator, &[]);
    operators.shows("No findings").press("2P").shows("Share the history?").press("y").shows("Introduced by");
    operators.press("x").shows("Quarantine test_pay").press("a race\t\t@pay\r").shows("Quarantined test_pay");
    operator.commit().git(&["push", "-q"]);

    developer.git(&["pull", "-q"]);
    let mut screen = Terminal::open(&developer, &[]);
    screen.shows("No findings").press("2P").shows("Share the history?").press("y").shows("gateway busy");
    screen.press("r").shows("Run this command?").press("y").shows("real failure");
    developer.write("pay.sh", "RACE=\n");
    screen.shows("1 changed").press("v").shows("fixed").press("P").shows("1 verification");
    developer.commit().git(&["push", "-q"]);

    operator.git(&["pull", "-q"]);
    operators.press("4P").shows("1 verification").shows("✓ ready").press("u").shows("earned it (1)");
    operators.press("\r").shows("Release test_pay").press("\r").shows("Released test_pay").shows("is empty");
}
