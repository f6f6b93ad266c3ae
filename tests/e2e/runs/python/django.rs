//! Django's test command, live, with each kind of database.

use super::{ENDS_OF_THE_RANGES, sample_in};
use crate::runners::check;
use crate::runs::{Mood, outcomes, run};
use crate::support::{Done, Repo};
use serde_json::json;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// Both pass only in a database that no other attempt has used: a sequence and a committed row outlive a test.
const IN_A_NEW_DATABASE: &str = "test_first_order\t--runs 15\ttransient\t\"forked\":3
test_leaves_a_row\t--runs 15 --jobs 2\ttransient\t\"forked\":3";

fn set_variables(repo: &Repo, variables: serde_json::Value) {
    repo.write(".flakelab/config.yml", json!({"runner": {"env": variables}}).to_string()).commit();
}

#[test]
#[ignore = "needs the oldest and the newest Python and Django"]
fn the_projects_own_runner_runs_each_attempt_in_a_new_database() {
    for end in ENDS_OF_THE_RANGES {
        let repo = sample_in(&["django"], end);
        let answer = run(&repo, Mood::Passing, &[]);
        assert_eq!((outcomes(&answer).len(), &answer["gate"]), (5, &json!("green")), "{end}: {answer}");
        check(&repo, "test_leaves_a_row\t--runs 15\ttransient\t\"forked\":3");
    }
}

#[test]
#[ignore = "needs the newest Python and Django"]
fn a_database_in_a_file_is_never_the_real_one() {
    let repo = sample_in(&["django"], "newest");
    repo.write("real.sqlite3", "the real data");
    set_variables(&repo, json!({"SHOP_DATABASE": json!({"TEST": {"NAME": "real.sqlite3"}}).to_string()}));
    check(&repo, IN_A_NEW_DATABASE);
    assert_eq!(run(&repo, Mood::Passing, &[])["gate"], "green");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs the newest Python and Django"]
fn nothing_hides_behind_a_pass_or_a_quarantined_failure() {
    let repo = sample_in(&["django"], "newest");
    set_variables(&repo, json!({"SHOP_LEAKS": "1"}));
    let answer = run(&repo, Mood::Passing, &[]);
    assert!(outcomes(&answer).contains(&"shop/tests.py::ShopTest::test_pays fail".into()), "{answer}");

    set_variables(&repo, json!({"SHOP_REFUSES": "1"}));
    assert_eq!(run(&repo, Mood::Passing, &[])["complete"], true);
    set_variables(&repo, json!({"SHOP_REFUSES": "1", "SHOP_AUDIT_FAILS": "1"}));
    assert_eq!(run(&repo, Mood::Passing, &[])["complete"], false);
}

#[test]
#[ignore = "needs the newest Python and Django"]
fn the_projects_own_command_gives_the_options_and_what_it_misses_is_named() {
    const TAGGED: &str = "from django.test import SimpleTestCase, tag
@tag('slow')
class SlowTest(SimpleTestCase):
    def test_waits(self): pass
";
    let repo = sample_in(&["django"], "newest");
    repo.write("Makefile", "test:\n\t./manage.py test --exclude-tag=slow\n");
    repo.write("shop/test_slow.py", TAGGED).write("loose/test_loose.py", super::CASE).commit();
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(outcomes(&answer).len(), 5, "{answer}");
    assert!(answer["notes"].to_string().contains("loose/test_loose.py"), "{answer}");
    check(&repo, "test_waits\t--runs 1\ttransient");
}

#[test]
#[ignore = "needs the newest Python and Django"]
fn a_test_that_empties_the_tables_never_runs_before_one_that_django_runs_first() {
    const TESTS: &str = "from django.contrib.contenttypes.models import ContentType
from django.test import TestCase, TransactionTestCase
class Seeded(TestCase):
    def test_has_what_the_migrations_made(self): self.assertTrue(ContentType.objects.exists())
class Flushing(TransactionTestCase):
    available_apps = ['django.contrib.contenttypes']
    def test_commits(self): pass
";
    let repo = sample_in(&["django"], "newest");
    let settings = repo.read("shop/settings.py") + "INSTALLED_APPS.append('django.contrib.contenttypes')\n";
    repo.write("shop/settings.py", settings).write("shop/test_kinds.py", TESTS).commit();
    let provoke = |test, first| repo.run(&["provoke", test, "--after", first, "--runs", "1"]);

    let impossible = provoke("test_has_what_the_migrations_made", "test_commits");
    assert!(impossible.code == 3 && impossible.stdout.contains("did not run before it"), "{impossible:?}");
    assert_eq!(provoke("test_commits", "test_has_what_the_migrations_made").code, 0);
}

/// A PostgreSQL server of the test's own, on loopback.
struct Server {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
}

impl Server {
    /// PostgreSQL refuses to run as root, so then it runs as `nobody`.
    const NOBODY: u32 = 65534;

    fn start() -> Self {
        let programs = std::env::var_os("FLAKELAB_TEST_POSTGRES").expect("FLAKELAB_TEST_POSTGRES is set by .ci/run");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { programs: programs.into(), folder: TempDir::new().unwrap(), port };
        if server.folder.path().metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(server.folder.path(), Some(Self::NOBODY), None).unwrap();
        }
        server.run("initdb", &["--pgdata=data", "--username=shop", "--auth=trust", "--no-sync"]);
        let options = format!("--options=-p {port} -h 127.0.0.1 -k '' -F");
        server.run("pg_ctl", &["start", "--pgdata=data", "--log=log", "--wait", &options]);
        server
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.args(arguments).current_dir(self.folder.path()).uid(self.folder.path().metadata().unwrap().uid());
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let done = Done::from(self.command(program, arguments).output().unwrap());
        assert_eq!(done.code, 0, "{done:?}");
        done.stdout
    }

    fn query(&self, database: &str, sql: &str) -> String {
        let address = format!("postgresql://shop@127.0.0.1:{}/{database}", self.port);
        self.run("psql", &["--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, &address])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A test that has already failed must not fail again here.
        let _ = self.command("pg_ctl", &["stop", "--pgdata=data", "--mode=immediate"]).output();
    }
}

#[test]
#[ignore = "needs PostgreSQL, and the newest Python and Django"]
fn databases_on_a_server_are_each_attempts_own_and_none_is_left() {
    let server = Server::start();
    server.query("postgres", "CREATE DATABASE shop");
    server.query("postgres", "CREATE DATABASE test_shop");
    let repo = sample_in(&["django"], "newest");
    let database = json!({
        "ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "shop", "HOST": "127.0.0.1", "PORT": server.port,
    });
    set_variables(&repo, json!({"SHOP_DATABASE": database.to_string(), "SHOP_DIES": "1"}));
    check(&repo, "test_first_order\t--runs 16 --jobs 2\ttransient\tfresh processes stood behind");
    check(&repo, "test_dies\t--runs 2\treal_failure\tdied");
    let side_by_side = repo.run(&["provoke", "test_leaves_a_row", "--copies", "3", "--runs", "1"]);
    assert_eq!(side_by_side.code, 0, "{side_by_side:?}");

    let databases = server.query("postgres", "SELECT datname FROM pg_database WHERE NOT datistemplate ORDER BY 1");
    assert_eq!(databases, "postgres\nshop\ntest_shop\n");
    for untouched in ["shop", "test_shop"] {
        assert_eq!(server.query(untouched, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0\n");
    }
}
