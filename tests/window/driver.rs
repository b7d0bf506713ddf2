//! Uses the window as a person does: by the words on screen, with real clicks and keys. Every step waits
//! until it can be taken, so no test sleeps.

use std::fmt::Debug;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use fantoccini::actions::{
    InputSource, KeyAction, KeyActions, MOUSE_BUTTON_LEFT, MouseActions, PointerAction,
};
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Before a click. The driver does not scroll to what lies behind the window's foot, and does not notice when the
/// element moves aside, goes or is disabled meanwhile. Such a click is kept from whatever is there instead.
const AIM: &str = "const [aim] = arguments;
    const { x, y, width, height } = aim.getBoundingClientRect();
    if (!aim.contains(document.elementFromPoint(x + width / 2, y + height / 2))) aim.scrollIntoView({ block: 'nearest' });
    window.shot = { aim, missed: false, actsOnPress: aim.matches('[aria-haspopup], [role=option][data-rac]') };
    window.judge ??= (event) => {
        const { type, target } = event;
        if (!window.shot) return;
        if (type === 'pointerdown' || (type === 'pointerup' && !shot.actsOnPress))
            shot.missed ||= !shot.aim.contains(target) || shot.aim.matches('button:is(:disabled, [aria-disabled=true])');
        if (!shot.missed) return;
        if (type === 'pointerup') shot.aim.dispatchEvent(new PointerEvent('pointercancel', event));
        event.stopImmediatePropagation();
        event.preventDefault();
    };
    for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) addEventListener(type, judge, true)";
const MISSED: &str = "const missed = window.shot?.missed; window.shot = null; return missed";

/// Tries until it works, and fails the test with the last reason if it never does.
#[track_caller]
pub fn eventually<T, E: Debug>(what: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(reason) if Instant::now() > deadline => panic!("gave up waiting until {what}: {reason:?}"),
            Err(_) => thread::sleep(Duration::from_millis(50)),
        }
    }
}

/// Dropping it closes the app.
pub struct Window {
    runtime: Runtime,
    client: Client,
}

impl Window {
    pub fn open(port: u16, app: &str, args: &[&Path]) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let options = ("webkitgtk:browserOptions".to_owned(), json!({ "binary": app, "args": args }));
        let client = runtime.block_on(async {
            let mut builder = ClientBuilder::new(HttpConnector::new());
            builder.capabilities([options].into_iter().collect());
            builder.connect(&format!("http://127.0.0.1:{port}")).await.unwrap()
        });
        Self { runtime, client }
    }

    /// Presses the enabled button of this name.
    #[track_caller]
    pub fn press(&self, name: &str) {
        let named = format!(r#"normalize-space()="{name}" or @aria-label="{name}" or span[.="{name}"]"#);
        self.click(&format!(r#"//button[{named}][not(@disabled or @aria-disabled="true")]"#));
    }

    /// Presses Tab until the button of this name has focus, and then Space. In a group, arrows do the last part.
    #[track_caller]
    pub fn press_by_keys(&self, name: &str) {
        let way = format!(
            "const at = document.activeElement;
             const named = (button) => [button.ariaLabel, button.textContent].includes({name:?}) && button.ariaDisabled !== 'true';
             if (at.matches('button') && named(at)) return 0;
             const group = [...(at.closest('[role=radiogroup]')?.querySelectorAll('button') ?? [])];
             return group.some(named) ? group.findIndex(named) - group.indexOf(at) : null"
        );
        eventually(&format!("the keyboard reaches {name:?}"), || {
            match self.script(&way).as_i64() {
                Some(0) => return Ok(()),
                Some(1..) => self.type_keys(&Key::Right),
                Some(_) => self.type_keys(&Key::Left),
                None => self.type_keys(&Key::Tab),
            }
            Err("it has not yet")
        });
        self.type_keys(" ");
    }

    /// Types the letter that is a button's shortcut, once that button is enabled.
    #[track_caller]
    pub fn press_shortcut(&self, letter: &str) {
        self.see_count(&format!("button[data-shortcut='{letter}' i]:enabled"), 1);
        self.type_keys(letter);
    }

    /// Clicks the first row of a list, a tree or a menu that holds these words.
    #[track_caller]
    pub fn choose(&self, words: &str) {
        self.click(&format!(
            r#"//*[@role="option" or @role="treeitem" or @role="menuitem"][contains(., "{words}")]"#
        ));
    }

    /// The same in the Inbox, whose rows move when an item arrives.
    #[track_caller]
    pub fn choose_item(&self, words: &str) {
        eventually(&format!("the item with {words:?} is open"), || {
            self.choose(words);
            self.text("[role=option][aria-selected=true]").contains(words).then_some(()).ok_or("another is")
        });
    }

    /// Replaces the text of the field that has this label.
    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) {
        self.click(&format!(r#"//label[.="{label}"] | //textarea[@aria-label="{label}"]"#));
        self.see_focus("input, textarea");
        self.chord(&[Key::Control.into(), 'a']);
        self.type_keys(text);
    }

    /// Ticks a box or picks a choice, by its words or its accessible name.
    #[track_caller]
    pub fn tick(&self, name: &str) {
        self.click(&format!(r#"//label[.="{name}" or span[.="{name}"] or .//input[@aria-label="{name}"]]"#));
    }

    /// Waits until these words are at the end of an item's page, which grows as its rows are read.
    #[track_caller]
    pub fn see_at_end(&self, words: &str) {
        eventually(&format!("the item ends with {words:?}"), || {
            self.script(
                "const page = document.querySelector('article > div'); page.scrollTop = page.scrollHeight",
            );
            self.text("article").contains(words).then_some(()).ok_or("it does not")
        });
    }

    /// Waits until a CSS selector names this many elements.
    #[track_caller]
    pub fn see_count(&self, selector: &str, expected: u64) {
        eventually(&format!("there are {expected} of {selector}"), || {
            let count = self.count(selector);
            (count == expected).then_some(()).ok_or(count)
        });
    }

    /// Waits until the keyboard is in an element that a CSS selector names.
    #[track_caller]
    pub fn see_focus(&self, selector: &str) {
        eventually(&format!("{selector} has the keyboard"), || {
            let there = self.script(&format!("return document.activeElement.matches({selector:?})"));
            (there == true).then_some(()).ok_or("it has not")
        });
    }

    /// Waits until the field that has this label holds exactly this.
    #[track_caller]
    pub fn see_field(&self, label: &str, expected: &str) {
        let find = format!(
            "const named = (field) => field.ariaLabel === {label:?} || field.labels[0]?.textContent === {label:?};
             return [...document.querySelectorAll('input, textarea')].find(named)?.value"
        );
        eventually(&format!("{label} holds {expected:?}"), || {
            let value = self.script(&find);
            (value == expected).then_some(()).ok_or(value)
        });
    }

    /// Loads the page afresh, which forgets all that it kept only in memory.
    pub fn reload(&self) {
        self.runtime.block_on(self.client.refresh()).unwrap();
    }

    /// Keeps the reply to the next call of this method from the page, so that its events come first.
    pub fn hold_reply(&self, method: &str) {
        self.script(&format!(
            "const send = fetch;
             window.release = null;
             window.fetch = async (address, request) => {{
                 if (!String(request.body).includes({method:?})) return send(address, request);
                 window.fetch = send;
                 const reply = await send(address, request);
                 return new Promise((resolve) => {{ window.release = () => resolve(reply) }});
             }}"
        ));
    }

    #[track_caller]
    pub fn release_reply(&self) {
        eventually("a reply is held", || {
            let released = self.script("window.release?.(); return window.release !== null");
            (released == true).then_some(()).ok_or("none is")
        });
    }

    /// How many elements a CSS selector names now.
    pub fn count(&self, selector: &str) -> u64 {
        self.script(&format!("return document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
    }

    #[track_caller]
    pub fn click(&self, xpath: &str) {
        eventually(&format!("{xpath} can be clicked"), || {
            let click = async {
                let element = self.client.find(Locator::XPath(xpath)).await?;
                self.client.execute(AIM, vec![json!(element)]).await?;
                let clicked = element.click().await;
                let missed = self.client.execute(MISSED, Vec::new()).await.is_ok_and(|missed| missed == true);
                clicked.map(|()| missed)
            };
            match self.runtime.block_on(click) {
                Ok(true) => Err("it moved from under the pointer".to_owned()),
                clicked => clicked.map(drop).map_err(|cause| format!("{cause:?}")),
            }
        });
    }

    /// Drags with the mouse from one element to this many pixels below the middle of another, and holds it there.
    pub fn drag(&self, from: &str, to: &str, below: f64) {
        let over = |xpath: &str, y: f64| {
            let element = eventually(xpath, || {
                self.runtime.block_on(self.client.find(Locator::XPath(xpath))).map_err(Box::new)
            });
            PointerAction::MoveToElement { element, duration: None, x: 0.0, y }
        };
        self.point([over(from, 0.0), PointerAction::Down { button: MOUSE_BUTTON_LEFT }]);
        self.point([over(to, below)]);
    }

    pub fn let_go(&self) {
        self.point([PointerAction::Up { button: MOUSE_BUTTON_LEFT }]);
    }

    /// Gives the window's content this size, in the screen's pixels.
    pub fn resize(&self, width: u32, height: u32) {
        self.runtime.block_on(self.client.set_window_size(width, height)).unwrap();
    }

    /// Saves what the window shows as a PNG, once its pictures have loaded and nothing moves.
    pub fn save_picture(&self, path: &Path) {
        let take = || self.runtime.block_on(self.client.screenshot()).unwrap();
        let picture = eventually("the page is still", || {
            let loaded = self.script("return [...document.images].every((image) => image.complete)") == true;
            let first = take();
            thread::sleep(Duration::from_millis(300));
            (loaded && first == take()).then_some(first).ok_or("it is not")
        });
        std::fs::write(path, picture).unwrap();
    }

    /// Types wherever focus is. `fantoccini::key::Key` spells the keys that have no character.
    pub fn type_keys(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        self.perform(strokes);
    }

    /// Presses keys together, such as Control and K.
    pub fn chord(&self, keys: &[char]) {
        let down = keys.iter().map(|&value| KeyAction::Down { value });
        self.perform(down.chain(keys.iter().rev().map(|&value| KeyAction::Up { value })));
    }

    /// Waits until these words are on screen.
    #[track_caller]
    pub fn see(&self, words: &str) {
        self.see_in("body", words);
    }

    /// Waits until these words are in the element that a CSS selector names.
    #[track_caller]
    pub fn see_in(&self, selector: &str, words: &str) {
        eventually(&format!("{selector} shows {words:?}"), || {
            self.text(selector).contains(words).then_some(()).ok_or("it does not")
        });
    }

    /// Waits until an element that is there no longer shows these words.
    #[track_caller]
    pub fn see_gone(&self, selector: &str, words: &str) {
        eventually(&format!("{selector} no longer shows {words:?}"), || {
            let text = self.text(selector);
            (!text.is_empty() && !text.contains(words)).then_some(()).ok_or(text)
        });
    }

    /// What an element shows now, on one line. Empty if there is no such element.
    pub fn text(&self, selector: &str) -> String {
        let text = self.script(&format!("return document.querySelector({selector:?})?.innerText ?? ''"));
        text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// For reading what has no words on screen, such as where focus is.
    pub fn script(&self, body: &str) -> Value {
        eventually("the page answers", || {
            self.runtime.block_on(self.client.execute(body, Vec::new())).map_err(Box::new)
        })
    }

    fn point(&self, moves: impl IntoIterator<Item = PointerAction>) {
        let mouse = moves.into_iter().fold(MouseActions::new("mouse".to_owned()), MouseActions::then);
        self.runtime.block_on(self.client.perform_actions(mouse)).unwrap();
    }

    fn perform(&self, strokes: impl Iterator<Item = KeyAction>) {
        let keyboard = strokes.fold(KeyActions::new("keyboard".to_owned()), KeyActions::then);
        self.runtime.block_on(self.client.perform_actions(keyboard)).unwrap();
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if thread::panicking() {
            let text =
                self.runtime.block_on(self.client.execute("return document.body.innerText", Vec::new()));
            eprintln!("The window showed: {text:?}");
        }
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}
