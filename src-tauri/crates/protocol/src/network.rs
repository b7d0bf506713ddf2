//! Where jobs may connect, and where they did.

use crate::{JobId, Timestamp};

nouns! {
    /// A host that a job may reach.
    #[derive(Eq, PartialOrd, Ord)]
    pub struct AllowedHost {
        /// `name`, `name:port` or `*.name`. Without a port, it means 80 and 443.
        pub host: String,
        pub source: HostSource,
        /// Whose packages come from it.
        pub ecosystem: Option<Ecosystem>,
        /// The address of a package index on it. The hosts that this names for downloads are allowed with it.
        pub index: Option<String>,
    }

    /// Who named a host.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum HostSource {
        /// The person's own settings, for Nodgate, an agent or a package manager.
        Person,
        /// A package manager or an agent, as where it goes by default.
        Tool,
        /// The repository's settings or manifests.
        Project,
        LockFile,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Ecosystem {
        Node,
        Python,
        Conda,
        Rust,
        Go,
        Java,
        Ruby,
        Php,
        Dotnet,
    }

    /// What one job did with one host.
    #[derive(Default)]
    pub struct HostVisit {
        pub host: String,
        /// It was not let through.
        pub refused: bool,
        /// For a private address, the allowed name that led to it.
        pub via: Option<String>,
        /// In bytes, as they crossed the wire.
        pub sent: u64,
        pub received: u64,
    }

    /// Where a set-up command, a check or a hook connected.
    pub struct CommandReceipt {
        /// Whose transcript is the output.
        pub job: JobId,
        pub at: Timestamp,
        pub command: String,
        pub hosts: Vec<HostVisit>,
    }

    /// A job was refused a host, and the person is asked about it.
    pub struct HostRequest {
        pub host: String,
        /// For a private address, the allowed name that led to it.
        pub via: Option<String>,
        /// It is this computer, or an address on its own network.
        pub private: bool,
    }

    #[derive(Copy, Eq)]
    pub enum HostAnswer {
        /// For the run that asks.
        Once,
        Project,
        No,
    }
}

impl AllowedHost {
    pub fn new(host: impl Into<String>, source: HostSource) -> Self {
        Self { host: host.into(), source, ecosystem: None, index: None }
    }
}
