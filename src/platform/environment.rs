//! What this process's environment holds that must not be passed on.

use crate::model::secrets::Secrets;
use std::sync::LazyLock;

/// Tests inherit our environment, so these are also the secrets that a test may have quoted.
pub fn secrets() -> &'static Secrets {
    static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
        let as_text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Secrets::among(std::env::vars_os().map(|(name, value)| (as_text(name), as_text(value))))
    });
    &SECRETS
}
