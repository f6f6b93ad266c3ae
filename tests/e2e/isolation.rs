//! Attempts leave nothing behind, for the user or for each other, at either level of isolation.

use crate::support::{Done, Puppet, Repo};
use serde_json::Value;
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The user and group that tests switch to when they run as root.
const ORDINARY_ID: u32 = 4242;

/// Reruns the repository's one test, and checks that flakelab kept to the level and cleaned up.
pub fn rerun(repo: &Repo, level: &str, options: &[&str]) -> Value {
    let answer = repo.json(&[&["rerun", "t.sh::it", "--isolation", level], options].concat());
    assert_eq!(answer["isolation"], level, "{answer}");
    assert!(repo.temp_is_empty());
    answer
}

/// Runs flakelab as a user who needs a user namespace to mount. That is another user if the tests run as root.
pub struct OrdinaryUser<'a> {
    repo: &'a Repo,
    pub id: u32,
    pub home: PathBuf,
    binary: PathBuf,
}

impl<'a> OrdinaryUser<'a> {
    /// Hands the repository over, so nothing may be committed afterwards.
    pub fn take_over(repo: &'a Repo) -> Self {
        let home = repo.folder.path().join("home");
        fs::create_dir(&home).unwrap();
        // The build folder may be out of that user's reach. `cp` makes the copy, because a file that this process had
        // open for writing while another test forked could not be run.
        let binary = repo.folder.path().join("flakelab");
        assert_succeeds(repo.program("cp").arg(env!("CARGO_BIN_EXE_flakelab")).arg(&binary));
        let mut id = rustix::process::geteuid().as_raw();
        if id == 0 {
            id = ORDINARY_ID;
            assert_succeeds(repo.program("chown").args(["-R", &format!("{id}:{id}")]).arg(repo.folder.path()));
        }
        Self { repo, id, home, binary }
    }

    /// A command that reruns the repository's one test.
    pub fn rerun(&self, level: &str, options: &[&str]) -> Command {
        let mut command = self.repo.program(&self.binary);
        command.args(["rerun", "t.sh::it", "--format=json", "--isolation", level]).args(options);
        command.env("HOME", &self.home);
        if rustix::process::geteuid().is_root() {
            command.uid(self.id).gid(self.id);
        }
        command
    }
}

pub fn run(command: &mut Command) -> Done {
    command.output().unwrap().into()
}

pub fn assert_succeeds(command: &mut Command) {
    let done = run(command);
    assert_eq!(done.code, 0, "{done:?}");
}

/// Runs a line of shell as root of a user namespace with mounts of its own. `$0` is flakelab.
fn run_in_user_namespace(repo: &Repo, script: &str) -> Done {
    run(repo.program("unshare").args(["-Urm", "sh", "-c", script, env!("CARGO_BIN_EXE_flakelab")]))
}

fn python_repo(code: &str) -> Repo {
    Repo::with_script(&format!("exec python3 - <<'END'\nimport os, socket\n{code}\nEND\n"))
}

fn assert_attempts_are_independent(level: &str) {
    // `set -C` makes it an error to write to a file that an earlier attempt left.
    let repo = Repo::with_script(
        r#"set -eC
        test "$(cat data/kept)$(cat deps/lib)" = keptlib
        test -z "$(cat)"
        echo > litter
        echo > "$TMPDIR/litter"
        echo more >> data/kept
        echo more >> deps/lib
        rm -r gone
        mkdir gone
        chmod 500 data"#,
    );
    repo.write("data/kept", "kept").write("gone/file", "").write(".gitignore", "deps").write("deps/lib", "lib");
    repo.commit();

    let answer = rerun(&repo, level, &["--runs=6"]);

    assert_eq!(answer["passes"], 6, "{answer}");
    let left_behind = answer["left_behind"].as_array().unwrap();
    for file in ["litter", "$TMPDIR/litter", "data/kept", "deps/lib"] {
        assert!(left_behind.contains(&file.into()), "{file} is not in {left_behind:?}");
    }
    assert!(answer["peak_memory_bytes"].as_u64().unwrap() > 100_000);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.read("deps/lib"), "lib");
}

fn assert_no_process_outlives_an_attempt(level: &str) {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let flakelab = repo.start(&["rerun", "t.sh::it", "--runs=2", "--isolation", level]);
    let start_daemon = if cfg!(target_os = "linux") { "setsid -f sleep 600" } else { "sleep 600 &" };
    puppet.next().tell(start_daemon).assert_ends();
    puppet.play(&["exit 0"]);
    assert_eq!(Done::of(flakelab).json()["passes"], 2);

    let deaf_to_sigterm = Repo::with_script("trap '' TERM; sleep 600");
    let answer = rerun(&deaf_to_sigterm, level, &["--runs=1", "--timeout=0.2"]);
    assert_eq!(answer["failure"]["outcome"], "timeout", "{answer}");
}

#[test]
fn attempts_in_copies_are_independent() {
    assert_attempts_are_independent("copy");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn attempts_in_namespaces_are_independent() {
    assert_attempts_are_independent("namespace");
}

#[test]
fn no_process_outlives_an_attempt_in_a_copy() {
    assert_no_process_outlives_an_attempt("copy");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn no_process_outlives_an_attempt_in_a_namespace() {
    assert_no_process_outlives_an_attempt("namespace");
}

#[test]
fn output_is_capped() {
    let repo = Repo::with_script("echo first; head -c 30000000 /dev/zero; echo last; exit 1");
    let answer = rerun(&repo, "copy", &["--runs=1"]);
    let output = answer["failure"]["output"].as_str().unwrap();
    assert!(output.len() < 100_000);
    assert!(output.starts_with("first"));
    assert!(output.ends_with("last\n"));
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn an_ordinary_user_gets_every_level() {
    let in_system_temp = tempfile::tempdir_in("/tmp").unwrap();
    let litter_in_system_temp = in_system_temp.path().with_extension("litter");
    let repo = Repo::with_script(
        r#"set -eC
        test $(id -u) = $USER_ID
        test $$ != 1
        echo > litter
        rm -r gone
        mkdir gone
        if [ $LEVEL = namespace ]; then
            test $PWD = $ROOT
            echo > ~/litter
            echo > $LITTER
        fi"#,
    );
    repo.write("gone/file", "").commit();
    let user = OrdinaryUser::take_over(&repo);

    for (level, layers) in [("namespace", "memory"), ("namespace", "disk"), ("copy", "")] {
        let mut command = user.rerun(level, &["--runs=6"]);
        command.env("FLAKELAB_LAYERS", layers).env("LEVEL", level).env("USER_ID", user.id.to_string());
        command.env("ROOT", &repo.root).env("LITTER", &litter_in_system_temp);
        let answer = run(&mut command).json();

        assert_eq!(answer["passes"], 6, "{level} {layers}: {answer}");
        assert!(!user.home.join("litter").exists());
        assert!(!litter_in_system_temp.exists());
        assert!(repo.temp_is_empty());
    }
}

#[test]
#[ignore = "needs Linux user namespaces and unshare"]
fn refused_namespaces_fall_back_to_copies() {
    let repo = Repo::with_script("set -C; echo > litter");
    let rerun_without_namespaces = |options: &str| {
        let forbid = "echo 0 | tee /proc/sys/user/max_user_namespaces > /proc/sys/user/max_mnt_namespaces";
        run_in_user_namespace(&repo, &format!("{forbid}; exec \"$0\" rerun t.sh::it --runs=3 --format=json {options}"))
    };

    let answer = rerun_without_namespaces("").json();
    assert_eq!(answer["isolation"], "copy", "{answer}");
    assert_eq!(answer["passes"], 3, "{answer}");
    assert!(answer["notes"].to_string().contains("Namespaces do not work here"), "{answer}");

    rerun_without_namespaces("--isolation=namespace").assert_refused(&["--isolation copy"]);
}

#[test]
#[ignore = "needs Linux user namespaces and unshare"]
fn a_full_disk_is_no_failure() {
    let repo = Repo::with_script("head -c 9000000 /dev/zero > $TMPDIR/big");
    let shrink_temp = "mount -t tmpfs -o size=2m tmpfs $TMPDIR";
    let script = format!("{shrink_temp} && exec \"$0\" rerun t.sh::it --runs=2 --isolation=copy --format=json");

    let answer = run_in_user_namespace(&repo, &script).json();

    assert_eq!(answer["verdict"], "inconclusive", "{answer}");
    assert_eq!(answer["failure"]["outcome"], "infra_failure", "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces and Python"]
fn attempts_side_by_side_share_no_port() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // The server's end closes first, which holds the port for a minute.
    let repo = python_repo(&format!(
        "server = socket.socket()\n\
         server.bind(('127.0.0.1', {port}))\n\
         server.listen()\n\
         client = socket.create_connection(server.getsockname())\n\
         server.accept()[0].close()\n\
         client.recv(1)"
    ));

    let answer = rerun(&repo, "namespace", &["--runs=12", "--jobs=4"]);

    assert_eq!(answer["passes"], 12, "{answer}");
    assert_eq!(answer["jobs"], 4, "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces and Python"]
fn attempts_take_turns_at_a_server_on_the_host() {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let socket = folder.path().join("db");
    let _database = UnixListener::bind(&socket).unwrap();
    let repo = python_repo(&format!("socket.socket(socket.AF_UNIX).connect('{}')", socket.display()));

    let answer = rerun(&repo, "namespace", &["--runs=8", "--jobs=4"]);

    assert_eq!(answer["passes"], 8, "{answer}");
    assert_eq!(answer["runs"], 8, "{answer}");
    assert_eq!(answer["jobs"], 1, "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_hidden_socket_is_a_private_file() {
    // No overlay lies on this folder, so the socket has to be hidden by a mask.
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let socket = folder.path().join("db");
    let _database = UnixListener::bind(&socket).unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode();
    let mode_before = mode(&socket);
    // The script changes the mode only of a regular file, so that it could never change a device's.
    let repo = Repo::with_script(&format!(
        "cd {}\n\
         if [ -f db ]; then chmod 600 db && touch was-masked; else test -S db; fi",
        folder.path().display()
    ));

    let answer = rerun(&repo, "namespace", &["--runs=4"]);

    assert_eq!(answer["passes"], 4, "{answer}");
    assert!(folder.path().join("was-masked").exists());
    assert_eq!(mode(&socket), mode_before);
}
