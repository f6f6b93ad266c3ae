//! A stand-in for GitHub's API. The `gh` in `tests/samples/github` answers from the files that are written here.

use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

const PAGE_SIZE: usize = 100;
const REPOSITORY_ID: u64 = 1;
const FORK_ID: u64 = 2;

/// The repository in which a workflow ran.
#[derive(Clone, Copy, Default)]
pub enum Origin {
    #[default]
    Own,
    Fork,
}

#[derive(Default)]
pub struct Artifact {
    pub run: usize,
    pub name: String,
    pub origin: Origin,
    pub is_expired: bool,
    /// The content. Without one, asking for it gives a 404.
    pub zip: Option<Vec<u8>>,
}

pub struct Api {
    pub folder: PathBuf,
    /// The artifacts as GitHub lists them, newest first.
    listing: Vec<Value>,
}

impl Api {
    pub fn new(folder: PathBuf) -> Self {
        fs::create_dir(&folder).unwrap();
        Self { folder, listing: Vec::new() }
    }

    fn file_for(&self, request: &str) -> PathBuf {
        self.folder.join(request.replace(|character: char| !character.is_alphanumeric(), "-"))
    }

    /// Sets the answer to a request, which is written as `METHOD path`.
    pub fn answer(&self, request: &str, answer: Value) {
        fs::write(self.file_for(request), answer.to_string()).unwrap();
    }

    /// The body that was last sent with a request, if the request has been made.
    pub fn sent(&self, request: &str) -> Option<Value> {
        let body = fs::read(self.file_for(request).with_extension("sent")).ok()?;
        Some(serde_json::from_slice(&body).unwrap())
    }

    pub fn add_artifact(&mut self, artifact: Artifact) {
        let id = self.listing.len() + 1;
        if let Some(zip) = artifact.zip {
            fs::write(self.file_for(&format!("GET actions/artifacts/{id}/zip")), zip).unwrap();
        }
        let head_repository_id = match artifact.origin {
            Origin::Own => REPOSITORY_ID,
            Origin::Fork => FORK_ID,
        };
        let listed = json!({
            "id": id,
            "name": artifact.name,
            "expired": artifact.is_expired,
            "created_at": "2999-01-01T00:00:00Z",
            "workflow_run": {
                "id": artifact.run,
                "repository_id": REPOSITORY_ID,
                "head_repository_id": head_repository_id,
                "head_branch": "main",
            },
        });
        self.listing.insert(0, listed);

        let empty_last_page: &[Value] = &[];
        for (number, page) in (1..).zip(self.listing.chunks(PAGE_SIZE).chain([empty_last_page])) {
            let request = format!("GET actions/artifacts?per_page={PAGE_SIZE}&page={number}");
            self.answer(&request, json!({"artifacts": page}));
        }
    }
}
