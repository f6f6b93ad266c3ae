#![cfg(test)]

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

static RATE: AtomicU32 = AtomicU32::new(1);

#[test]
fn a_victim() {
    assert_eq!(RATE.load(SeqCst), 1);
}

#[test]
fn b_cleaner() {
    RATE.store(1, SeqCst);
}

#[test]
fn c_polluter() {
    RATE.store(2, SeqCst);
}

#[test]
fn d_once() {
    std::fs::create_dir(std::env::temp_dir().join("receipts")).unwrap();
}

#[test]
fn e_broken() {
    assert_eq!(1 + 1, 3);
}
