//! What the tray shows, and what the person is told without having asked.

use crate::{BackgroundJobView, ItemId, RunSummary};

nouns! {
    /// Every project at a glance.
    pub struct Attention {
        /// Open decisions and unread notices. Snoozed ones count as neither.
        pub decisions: u32,
        pub unread: u32,
        /// The first few of them, in the Inbox's order.
        pub waiting: Vec<Headline>,
        /// Those that have not ended.
        pub runs: Vec<RunSummary>,
        #[serde(rename = "workloads")] pub background_jobs: Vec<BackgroundJobView>,
        pub settings: NotificationSettings,
    }

    /// An item in words that are safe outside the window: no code, no output and no secrets.
    pub struct Headline {
        pub item: ItemId,
        /// "Job failed".
        pub what: String,
        /// "Train the model (shop)".
        pub about: String,
    }

    #[derive(Copy)]
    #[serde(default)]
    pub struct NotificationSettings {
        pub decisions: bool,
        pub failures: bool,
        pub completions: bool,
        pub quiet_hours: Option<QuietHours>,
        /// Keeps the machine from sleeping while work runs.
        pub keep_awake: bool,
    }

    /// In minutes after local midnight. They may pass midnight.
    #[derive(Copy)]
    pub struct QuietHours {
        pub from: u32,
        pub until: u32,
    }

    #[serde(tag = "type")]
    pub enum Announcement {
        Nothing,
        /// There is news, and it is held until the quiet hours are over.
        Held { seconds: u32 },
        /// `notification/done` with `through` makes sure that it is said once. Without a headline the news
        /// is not worth a notification.
        News { headline: Option<Headline>, through: i64 },
    }
}

impl Default for NotificationSettings {
    fn default() -> Self {
        Self { decisions: true, failures: true, completions: true, quiet_hours: None, keep_awake: true }
    }
}
