//! Small plans of each kind, and the ways that tests look at them.

mod dialects;
mod editing;
mod marking;
mod merging;
mod past;
mod properties;
mod reading;
mod running;
mod typing;

use nodgate_protocol::{Plan, PlanTask};

use super::read;

const HEAD: &str = "| Task | Content | DoD | Depends | Status |\n|---|---|---|---|---|\n";

const TABLES: &str = "\
# Allotment

## Phase 1: Beds

| Task | Content | DoD | Depends | Status |
|------|---------|-----|---------|--------|
| 1.1  | Dig the beds [tdd:required] | Four beds | - | cc:done [0a1b2c3] |
| 1.2  | Lay the paths | Dry feet | 1.1 | cc:TODO |

## Phase 2: Crops

Sow after the last frost.

| Task | Content | Status |
|------|---------|--------|
| 2.1 | Sow beans | cc:TODO |
| 2.2 | Stake them | cc:TODO (manual) |

## Legend

| Marker | Meaning |
|---|---|
| cc:WIP | started |
";

const CHECKLIST: &str = "\
## Phase 1: Kitchen `cc:WIP`

- [x] T001: Measure the walls `cc:完了` (2026-03-02)
- [ ] T002: Order the units `cc:TODO` depends:T001
  - oak fronts
  - [ ] compare two quotes

## Phase 2: Fitting

- [ ] 🔴 Fit the sink `cc:TODO`
- [ ] Tile the wall
";

const HEADINGS: &str = "\
## Phase 1: Boat

### 1.1: Scrape the hull `cc:done`
- no old paint left
- dry

### 1.2：Paint the hull `cc:TODO`
Depends: 1.1

## Phase 2: Launch

### 2.1 Book the crane
依存: 1.2
";

const TASK_LIST: &str = "\
# Moving house

## Task 1: Pack the books

**Agent:** packer
**Estimated time:** 1h 30m

- [ ] Step 1: Find boxes

---

## Task 2: Load the van

**Blocked by:** Task 1 (boxes first)
**Estimate:** 20-30 min

### Acceptance criteria
- [ ] nothing rattles

---

## Task 3: Return the keys

Before noon.
";

const SPEC_KIT: &str = "\
## Format: `[ID] [P?] Description`

## Phase 1: Setup

- [X] T001 Create the folder
- [ ] T002 [P] Write the reader, which takes
  two lines to describe
- [ ] T003 [P] [US1] Write the writer
- [ ] T004 Join them

## Phase 2: Polish

- [ ] T005 Time it (depends on T002-T003)
- [~] T006 Add colours

## Notes

- [P] marks work on separate files
- [ ] all reviewed
";

const KIRO: &str = "\
# Implementation Plan

- [ ] 1. Store the recipes
  - [x] 1.1 Define a recipe
    - _Requirements: 2.1_
  - [ ] 1.2 Save one
  - [ ]* 1.3 Fuzz the saving

- [-] 2. Search them
  - by name only
- [ ] 3. Print one
";

const KINDS: [&str; 6] = [TABLES, CHECKLIST, HEADINGS, TASK_LIST, SPEC_KIT, KIRO];

fn plan(text: &str) -> Plan {
    read(text).unwrap()
}

fn table(rows: &str) -> String {
    format!("{HEAD}{rows}")
}

/// "ID STATUS DEPENDS", with `_` for no id and `?` for unreadable dependencies.
fn gist(task: &PlanTask) -> String {
    let depends = task.depends.as_ref().map_or("?".to_owned(), |ids| ids.join(","));
    format!("{} {:?} {depends}", task.id.as_deref().unwrap_or("_"), task.status).trim_end().to_owned()
}

#[track_caller]
fn reads(text: &str, expected: &[&str]) {
    assert_eq!(plan(text).tasks.iter().map(gist).collect::<Vec<_>>(), expected, "{text}");
}

/// The lines that differ between two texts, once the common start and end are set aside.
fn changed<'a>(before: &'a str, after: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut old, mut new): (Vec<_>, Vec<_>) = (before.split('\n').collect(), after.split('\n').collect());
    let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    (old, new) = (old.split_off(same), new.split_off(same));
    while !old.is_empty() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    (old, new)
}
