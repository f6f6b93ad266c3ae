//! Everything flakelab asks of git, and the watcher on the working tree.
//!
//! libgit2 answers where it is right and quick. The `git` command answers for the repositories that libgit2
//! refuses, misreads or is slow on. Both implement [`backend::Backend`], and everything else is built on that.

mod added_lines;
mod backend;
mod command;
mod commits;
mod content;
mod diff;
mod folders;
mod layout;
mod library;
mod process;
mod range;
mod remote;
mod renames;
mod repo;
mod watch;

pub use added_lines::AddedLines;
pub use backend::Head;
pub use commits::Step;
pub use content::Content;
pub use diff::{ChangedFile, Scope};
pub use folders::is_generated;
pub use range::Commit;
pub use remote::{Prompts, Remote, Tips, TreeFile};
pub use repo::Repo;
pub use watch::{Touched, watch};
