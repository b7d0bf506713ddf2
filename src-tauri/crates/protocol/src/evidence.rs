//! What Nodgate saw for itself of a change: its tests without and with it, its pages, and its walk-throughs.

use crate::{Text, text};

nouns! {
    #[derive(Default)]
    #[serde(default)]
    pub struct Evidence {
        /// Each part of the definition of done.
        pub criteria: Vec<CriterionEvidence>,
        /// The new and changed tests.
        pub tests: Vec<TestEvidence>,
        /// Tests that ran without the change, and are gone.
        pub vanished_tests: Vec<String>,
        /// Tests that ran without the change, and are now skipped.
        pub skipped_tests: Vec<String>,
        /// What is known where there are no results test by test.
        pub tests_note: Option<Text>,
        /// The pages that were meant to change, look different or have a new fault.
        pub pages: Vec<PageEvidence>,
        /// The addresses of the other pages that were compared.
        pub unchanged_pages: Vec<String>,
        /// Why pictures are missing, or a walk-through was not replayed.
        pub pages_notes: Vec<Text>,
        pub walkthroughs: Vec<WalkthroughEvidence>,
    }

    pub struct CriterionEvidence {
        pub text: String,
        /// Empty means that only the builder says so.
        pub evidence: Vec<Support>,
    }

    pub struct Support {
        pub kind: SupportKind,
        pub text: Text,
    }

    #[derive(Copy, Eq)]
    pub enum SupportKind {
        Test,
        Walkthrough,
        /// It shows the page, and the person judges it.
        Picture,
        Citation,
        /// A step of a task graph passed a check or a review of its own.
        Step,
    }

    /// Lines that a reviewer points to for a criterion. Nodgate found them in the file.
    pub struct CriterionCitation {
        /// From 1.
        pub criterion: u32,
        pub path: String,
        pub line: u32,
    }

    pub struct TestEvidence {
        pub name: String,
        /// With the change's tests, and without the rest of it.
        pub before: TestOutcome,
        pub after: TestOutcome,
        /// It was not even reached without the change, as when its file does not load or compile.
        pub unreached: bool,
    }

    /// From the best to the worst.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum TestOutcome {
        Passed,
        Skipped,
        Failed,
    }

    pub struct PageEvidence {
        pub address: String,
        #[serde(flatten)]
        pub wide: Pictures,
        pub phone: Pictures,
        /// It does not exist without the change.
        pub is_new: bool,
        /// It looks different, and neither its own file nor the builder said that it would.
        pub unexpected: bool,
        /// New script errors, console errors and failed requests.
        pub errors: Vec<Text>,
        /// New accessibility violations.
        pub accessibility: Vec<Text>,
    }

    /// Paths of PNG files. A side on which the page does not exist has none.
    #[derive(Default)]
    pub struct Pictures {
        pub before: Option<String>,
        pub after: Option<String>,
        /// Where they differ.
        pub regions: Vec<Region>,
    }

    /// In pixels.
    #[derive(Copy, Eq)]
    pub struct Region {
        pub x: u32,
        pub y: u32,
        pub width: u32,
        pub height: u32,
    }

    /// A place on one of a change's pictures, in pixels.
    pub struct PictureSpot {
        pub picture: String,
        pub x: u32,
        pub y: u32,
    }

    /// Steps that a builder gives to show its work.
    pub struct Walkthrough {
        pub title: String,
        pub steps: Vec<WalkthroughStep>,
    }

    pub struct WalkthroughStep {
        pub action: StepAction,
        /// An address, an element's words or selector, or a command.
        #[serde(default)]
        pub target: String,
        /// What is typed, or what must be shown or printed.
        #[serde(default)]
        pub text: String,
    }

    #[derive(Copy, Eq)]
    pub enum StepAction {
        Open,
        Click,
        Type,
        Expect,
        Run,
    }

    pub struct WalkthroughEvidence {
        pub title: String,
        /// In words.
        pub steps: Vec<Text>,
        /// Null where it could not be replayed.
        pub before: Option<Replayed>,
        pub after: Option<Replayed>,
    }

    #[derive(Default)]
    pub struct Replayed {
        /// From 1. Null if every step held.
        pub failed_step: Option<u32>,
        /// The path of a picture of where it ended.
        pub picture: Option<String>,
        /// What its commands printed.
        pub output: String,
    }
}

impl Evidence {
    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        let pages = self.pages.iter().flat_map(|page| [&page.wide, &page.phone]);
        let replays = self.walkthroughs.iter().flat_map(|own| own.before.iter().chain(&own.after));
        pages.flat_map(|own| [&own.before, &own.after]).chain(replays.map(|own| &own.picture)).flatten()
    }
}

impl CriterionEvidence {
    pub fn describe(&self) -> Text {
        if self.evidence.is_empty() {
            return text!("Only the builder says so");
        }
        Text::join(self.evidence.iter().map(|support| support.text.clone()), "; ")
    }
}

impl TestEvidence {
    pub fn is_proof(&self) -> bool {
        self.before == TestOutcome::Failed && self.after == TestOutcome::Passed
    }

    pub fn outcome(&self) -> Text {
        match (self.before, self.after) {
            (_, TestOutcome::Failed) => text!("Fails now"),
            (_, TestOutcome::Skipped) => text!("Is skipped"),
            (TestOutcome::Failed, _) if !self.unreached => text!("Failed before, passes now"),
            (TestOutcome::Failed | TestOutcome::Skipped, _) => text!("Could not run before, passes now"),
            (TestOutcome::Passed, _) => text!("Passed before too"),
        }
    }
}

impl PageEvidence {
    pub fn has_changed(&self) -> bool {
        self.wide.before.is_some() != self.wide.after.is_some()
            || !self.wide.regions.is_empty()
            || !self.phone.regions.is_empty()
    }

    pub fn outcome(&self) -> Text {
        match (&self.wide.before, &self.wide.after) {
            _ if self.is_new => text!("A new page"),
            (None, _) => text!("No earlier picture"),
            (_, None) => text!("This page is gone"),
            _ if self.unexpected => text!("Changed unexpectedly"),
            _ if self.has_changed() => text!("Looks different"),
            _ => text!("Looks the same"),
        }
    }
}

impl Walkthrough {
    pub fn runs_commands(&self) -> bool {
        self.steps.iter().any(|step| step.action == StepAction::Run)
    }

    pub fn needs_browser(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step.action, StepAction::Run | StepAction::Expect))
    }
}

impl WalkthroughStep {
    pub fn describe(&self) -> Text {
        let Self { action, target, text: words } = self;
        let words = words.trim();
        match action {
            StepAction::Open => text!("Open {target}"),
            StepAction::Click => text!("Click \"{target}\""),
            StepAction::Type => text!("Type \"{words}\" into \"{target}\""),
            StepAction::Expect => text!("See \"{words}\""),
            StepAction::Run if words.is_empty() => text!("Run the command {target}"),
            StepAction::Run => text!("Run the command {target}, and see \"{words}\""),
        }
    }
}

impl WalkthroughEvidence {
    /// One that held without the change shows nothing of it.
    pub fn is_proof(&self) -> bool {
        let holds = |side: &Option<Replayed>| side.as_ref().is_some_and(|own| own.failed_step.is_none());
        holds(&self.after) && !holds(&self.before)
    }

    pub fn outcome(&self) -> Text {
        let failed_step = |side: &Option<Replayed>| side.as_ref().map(|replayed| replayed.failed_step);
        match (failed_step(&self.before), failed_step(&self.after)) {
            (_, None) => text!("Not replayed"),
            (_, Some(Some(step))) => text!("Fails at step {step}"),
            (Some(Some(_)), _) => text!("Failed before, passes now"),
            (Some(None), _) => text!("Passed before too"),
            (None, _) => text!("Passes now"),
        }
    }
}
