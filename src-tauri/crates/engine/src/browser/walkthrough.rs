//! Replaying a walk-through's steps, until one does not hold.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
    InsertTextParams, MouseButton,
};
use nodgate_core::evidence::addresses;
use nodgate_core::evidence::faults::Obstacle;
use nodgate_protocol::{Replayed, StepAction, Walkthrough, WalkthroughStep};
use serde_json::json;

use super::Session;
use super::devtools::broken;
use super::program::{POLL, Program, tail};

const LONGEST_COMMAND: Duration = Duration::from_secs(120);
const OUTPUT_BYTES: usize = 4000;
/// How long a page may take to show something: by its own clock, and in truth on the change and on the base.
const PAGE_MILLISECONDS: u32 = 10_000;
const REAL_TIME: (Duration, Duration) = (Duration::from_secs(10), Duration::from_millis(500));

fn contains(text: &str, words: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    plain(text).contains(&plain(words))
}

impl Session<'_> {
    pub(super) fn replay(&mut self, walkthrough: &Walkthrough) -> Result<Replayed, Obstacle> {
        let has_page = walkthrough.needs_browser() || !walkthrough.runs_commands();
        if has_page {
            let tab = self.tab()?;
            tab.reset(crate::now())?;
            if walkthrough.steps.first().is_some_and(|first| first.action != StepAction::Open) {
                tab.open("/")?;
            }
        }
        let mut replayed = Replayed::default();
        // What the last command printed, until a page is used.
        let mut printed: Option<String> = None;
        let mut is_at_sign_in = false;
        for (step, number) in walkthrough.steps.iter().zip(1..) {
            let holds = match (step.action, &printed) {
                (StepAction::Run, _) => {
                    let (succeeded, output) = self.run(&step.target)?;
                    replayed.output += &format!("$ {}\n{}", step.target, tail(&output, OUTPUT_BYTES));
                    let holds = if step.text.is_empty() { succeeded } else { contains(&output, &step.text) };
                    printed = Some(output);
                    holds
                }
                (StepAction::Expect, Some(output)) => contains(output, &step.text),
                _ => {
                    printed = None;
                    self.act(step, &mut is_at_sign_in)?
                }
            };
            if !holds && is_at_sign_in {
                return Err(Obstacle::SignIn);
            }
            if !holds {
                replayed.failed_step = Some(number);
                break;
            }
        }
        if has_page {
            let is_for_builder = !self.plan.is_base;
            let tab = self.tab()?;
            replayed.picture = Some(tab.photograph_as_it_is()?);
            if is_for_builder && replayed.failed_step.is_some() && printed.is_none() {
                replayed.output += &tab.describe()?;
            }
        }
        Ok(replayed)
    }

    fn run(&mut self, command: &str) -> Result<(bool, String), Obstacle> {
        let variables = match &self.preview {
            Ok(preview) => vec![("PREVIEW_URL", preview.origin())],
            Err(obstacle) if command.contains("PREVIEW_URL") => return Err(obstacle.clone()),
            Err(_) => Vec::new(),
        };
        let mut program = Program::shell(command, &variables).map_err(|_| Obstacle::Unfinished)?;
        Ok((program.wait(LONGEST_COMMAND).unwrap_or(false), program.output()))
    }

    /// `is_at_sign_in` says that the page was not reached, and that no step has dealt with that since.
    fn act(&mut self, step: &WalkthroughStep, is_at_sign_in: &mut bool) -> Result<bool, Obstacle> {
        let target = json!(step.target);
        match step.action {
            StepAction::Open => {
                let Some(address) = addresses::normal(&step.target) else { return Ok(false) };
                let opened = self.tab()?.open(&address);
                *is_at_sign_in = opened == Err(Obstacle::SignIn);
                if *is_at_sign_in { Ok(true) } else { opened }
            }
            StepAction::Click => {
                let Some([x, y]) = self.await_value::<[f64; 2]>(&format!("nodgatePage.point({target})"))?
                else {
                    return Ok(false);
                };
                let tab = self.tab()?;
                for kind in [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased] {
                    let click = DispatchMouseEventParams::new(kind, x, y);
                    tab.call(DispatchMouseEventParams {
                        button: Some(MouseButton::Left),
                        click_count: Some(1),
                        ..click
                    })?;
                }
                tab.settle()?;
                *is_at_sign_in = *is_at_sign_in && tab.asks_for_password()?;
                Ok(true)
            }
            StepAction::Type => {
                let words = step.text.trim_end_matches('\n');
                let Some(takes_keys) =
                    self.await_value(&format!("nodgatePage.focus({target}, {})", json!(words)))?
                else {
                    return Ok(false);
                };
                let tab = self.tab()?;
                if takes_keys {
                    tab.call(InsertTextParams::new(words))?;
                }
                let stroke = [DispatchKeyEventType::KeyDown, DispatchKeyEventType::KeyUp];
                for kind in stroke.into_iter().filter(|_| step.text.ends_with('\n')) {
                    let enter =
                        DispatchKeyEventParams::builder().r#type(kind).key("Enter").code("Enter").text("\r");
                    tab.call(enter.windows_virtual_key_code(13).build().map_err(broken)?)?;
                }
                tab.settle().map(|()| true)
            }
            _ => Ok(self
                .await_value::<bool>(&format!("nodgatePage.shows({}) || null", json!(step.text)))?
                .is_some()),
        }
    }

    /// Lets the page go on until the expression is not null.
    fn await_value<T: serde::de::DeserializeOwned>(
        &mut self,
        expression: &str,
    ) -> Result<Option<T>, Obstacle> {
        const STEP: u32 = 1000;
        let deadline = Instant::now() + if self.plan.is_base { REAL_TIME.1 } else { REAL_TIME.0 };
        let tab = self.tab()?;
        let mut passed = 0;
        loop {
            let value = tab.evaluate::<Option<T>>(expression)?;
            if value.is_some() || (passed >= PAGE_MILLISECONDS && Instant::now() > deadline) {
                return Ok(value);
            }
            tab.advance(if passed < PAGE_MILLISECONDS { STEP } else { POLL.as_millis() as u32 })?;
            passed += STEP;
            std::thread::sleep(POLL);
        }
    }
}
