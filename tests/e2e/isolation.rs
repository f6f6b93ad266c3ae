use crate::support::{Done, Puppet, Repo};
use serde_json::Value;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;

fn rerun(repo: &Repo, level: &str, options: &[&str]) -> Value {
    let answer = repo.json(&[&["rerun", "t.sh::it", "--isolation", level], options].concat());
    assert_eq!(answer["isolation"], level, "{answer}");
    assert!(repo.temp_is_empty());
    answer
}

fn attempts_are_independent(level: &str) {
    let repo = Repo::with_script(
        r#"set -eC
        test "$(cat data/kept)$(cat deps/lib)" = keptlib
        test -z "$(cat)$(ls -A "$TMPDIR")"
        echo > litter; echo > "$TMPDIR/litter"; echo >> data/kept
        rm -r gone; mkdir gone; chmod 500 data"#,
    );
    repo.write("data/kept", "kept")
        .write("gone/file", "")
        .write(".gitignore", "deps")
        .write("deps/lib", "lib")
        .commit();
    let answer = rerun(&repo, level, &["--runs=6"]);
    assert_eq!(answer["passes"], 6, "{answer}");
    let left = answer["left_behind"].to_string();
    assert!(["\"litter\"", "$TMPDIR/litter", "data/kept"].iter().all(|file| left.contains(file)), "{left}");
    assert!(answer["peak_memory_bytes"].as_u64().unwrap() > 100_000);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

fn nothing_outlives_an_attempt(level: &str) {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=2", "--isolation", level]);
    let daemon = if cfg!(target_os = "linux") { "setsid -f sleep 600" } else { "sleep 600 &" };
    puppet.next().tell(daemon).assert_ends();
    puppet.play(&["exit 0"]);
    assert_eq!(Done::of(child).json()["passes"], 2);
    let hung = rerun(&Repo::with_script("trap '' TERM; sleep 600"), level, &["--runs=1", "--timeout=0.2"]);
    assert_eq!(hung["failure"]["outcome"], "timeout");
}

#[test]
fn copies_are_independent() {
    attempts_are_independent("copy");
    nothing_outlives_an_attempt("copy");
}

#[test]
fn output_is_capped() {
    let answer =
        rerun(&Repo::with_script("echo first; head -c 30000000 /dev/zero; echo last; exit 1"), "copy", &["--runs=1"]);
    let output = answer["failure"]["output"].as_str().unwrap();
    assert!(output.len() < 100_000 && output.starts_with("first") && output.ends_with("last\n"));
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn namespaces_are_independent() {
    attempts_are_independent("namespace");
    nothing_outlives_an_attempt("namespace");
}

/// Runs as another user where it can, since root needs no user namespace.
#[test]
#[ignore = "needs Linux user namespaces"]
fn an_ordinary_user_gets_every_level() {
    let repo = Repo::with_script("");
    let (home, binary) = (repo.folder.path(), repo.folder.path().join("flakelab"));
    let uid = Some(rustix::process::geteuid().as_raw()).filter(|&uid| uid != 0).unwrap_or(4242);
    let litter = format!("/tmp/{}.litter", home.file_name().unwrap().to_str().unwrap());
    let covered = format!("test $PWD = {}; echo > ~/litter; echo > {litter}; test $$ -lt 9", repo.root.display());
    repo.write("t.sh", format!("set -eC; test $(id -u) = {uid}; test $$ != 1; echo > litter; rm -r gone; mkdir gone; [ $LEVEL = copy ] || {{ {covered}; }}"));
    repo.write("gone/file", "").commit();
    assert!(repo.program("cp").arg(env!("CARGO_BIN_EXE_flakelab")).arg(&binary).status().unwrap().success());
    let is_root = rustix::process::geteuid().is_root();
    assert!(!is_root || repo.program("chown").args(["-R", "4242:4242"]).arg(home).status().unwrap().success());
    for (level, layers) in [("namespace", ""), ("namespace", "disk"), ("copy", "")] {
        let mut command = repo.program(&binary);
        command.args(["rerun", "t.sh::it", "--runs=6", "--format=json", "--isolation", level]);
        if is_root {
            command.uid(uid).gid(uid);
        }
        let answer =
            Done::from(command.env("HOME", home).env("LEVEL", level).env("FLAKELAB_LAYERS", layers).output().unwrap())
                .json();
        assert_eq!(answer["passes"], 6, "{level} {layers}: {answer}");
        assert!(!home.join("litter").exists() && !std::path::Path::new(&litter).exists() && repo.temp_is_empty());
    }
}

#[test]
#[ignore = "needs Linux user namespaces and unshare"]
fn refused_namespaces_fall_back_to_copies() {
    let repo = Repo::with_script("set -C; echo > litter");
    let refused = |options: &str| -> Done {
        let script = format!(
            "echo 0 | tee /proc/sys/user/max_user_namespaces > /proc/sys/user/max_mnt_namespaces; exec \"$0\" rerun t.sh::it --runs=3 --format=json {options}"
        );
        repo.program("unshare")
            .args(["-Ur", "sh", "-c", &script, env!("CARGO_BIN_EXE_flakelab")])
            .output()
            .unwrap()
            .into()
    };
    let answer = refused("").json();
    assert!(
        answer["isolation"] == "copy"
            && answer["passes"] == 3
            && answer["notes"].to_string().contains("Namespaces do not work here"),
        "{answer}"
    );
    refused("--isolation=namespace").assert_refused(&["--isolation copy"]);
}

#[test]
#[ignore = "needs Linux user namespaces and unshare"]
fn a_full_disk_is_no_failure() {
    let repo = Repo::with_script("head -c 9000000 /dev/zero > $TMPDIR/big");
    let script =
        "mount -t tmpfs -o size=2m tmpfs $TMPDIR && exec \"$0\" rerun t.sh::it --runs=2 --isolation=copy --format=json";
    let answer = Done::from(
        repo.program("unshare").args(["-Urm", "sh", "-c", script, env!("CARGO_BIN_EXE_flakelab")]).output().unwrap(),
    )
    .json();
    assert_eq!([&answer["verdict"], &answer["failure"]["outcome"]], ["inconclusive", "infra_failure"], "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces and Python"]
fn parallel_attempts_share_no_port_and_still_reach_the_hosts_servers() {
    let python = |code: &str| Repo::with_script(&format!("exec python3 -c 'import os, socket\n{code}'"));
    // The server's end closes first, which holds the port for a minute.
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let binds = python(&format!(
        "s = socket.socket(); s.bind((\"127.0.0.1\", {port})); s.listen()\nc = socket.create_connection(s.getsockname()); s.accept()[0].close(); c.recv(1)"
    ));
    let answer = rerun(&binds, "namespace", &["--runs=12", "--jobs=4"]);
    assert!(answer["passes"] == 12 && answer["jobs"] == 4, "{answer}");

    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let _database = UnixListener::bind(folder.path().join("db")).unwrap();
    let connects = python(&format!("socket.socket(socket.AF_UNIX).connect(\"{}/db\")", folder.path().display()));
    let answer = rerun(&connects, "namespace", &["--runs=8", "--jobs=4"]);
    assert!(answer["passes"] == 8 && answer["runs"] == 8 && answer["jobs"] == 1, "{answer}");
}
