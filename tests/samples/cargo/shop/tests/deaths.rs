#[test]
fn exits() {
    std::process::exit(0);
}

#[test]
fn aborts() {
    std::process::abort();
}

#[test]
fn hangs() {
    loop {
        std::thread::park();
    }
}

#[test]
#[cfg(feature = "extra")]
fn has_its_feature() {}
