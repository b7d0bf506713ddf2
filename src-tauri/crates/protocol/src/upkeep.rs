//! The git chores and the disk space of someone who has no terminal.

use crate::Withheld;

nouns! {
    pub struct GitState {
        /// Null when no branch is checked out.
        pub branch: Option<String>,
        pub branches: Vec<String>,
        /// The files that `git/save` can commit. Secret files are never among them.
        pub edits: Vec<String>,
        /// Those of them that it commits only if they are named, and why.
        pub doubtful: Vec<Withheld>,
        pub identity: Option<Identity>,
        /// Where `git/pull` and `git/push` go.
        pub remote: Option<String>,
        /// Commits that are not published, and published ones that are not here, as last fetched.
        pub ahead: u32,
        pub behind: u32,
    }

    pub struct Identity {
        pub name: String,
        pub email: String,
    }

    /// What tracking a folder with git would take in.
    pub struct Tracking {
        pub files: Vec<String>,
        pub bytes: u64,
        pub ignored: Vec<Withheld>,
    }

    /// In bytes.
    pub struct DiskUse {
        pub workspaces: u64,
        /// Transcripts, check output and agents' conversations.
        pub logs: u64,
        /// The database and every patch. These are never freed.
        pub records: u64,
        /// What `disk/free` would give back now.
        pub freeable: u64,
    }
}
