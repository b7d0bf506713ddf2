//! To format 3, in which a task's pipeline is data. Before it, a run's policy was a set of switches, and the nodes of a
//! task graph had `terms`. A row that is not JSON stays as it is, and is reported as damaged when it is met.

use rusqlite::{Connection, Result, params};
use serde_json::{Value, json};

pub fn migrate(db: &Connection) -> Result<()> {
    for (run, mut header) in rows(db, "SELECT rowid, head FROM runs", [])? {
        let policy = take(&mut header, "policy");
        let of_run = "run = (SELECT id FROM runs WHERE rowid = ?)";
        let tasks =
            rows(db, &format!("SELECT rowid, task FROM tasks WHERE {of_run} ORDER BY position"), [run])?;
        for (row, mut task) in tasks {
            migrate_task(&mut task, &policy);
            db.execute("UPDATE tasks SET task = ? WHERE rowid = ?", params![task.to_string(), row])?;
        }
        for (row, work) in rows(db, &format!("SELECT rowid, work FROM jobs WHERE {of_run}"), [run])? {
            db.execute(
                "UPDATE jobs SET work = ? WHERE rowid = ?",
                params![effect(work, &policy).to_string(), row],
            )?;
        }
        migrate_header(&mut header, &policy);
        db.execute("UPDATE runs SET head = ? WHERE rowid = ?", params![header.to_string(), run])?;
    }
    Ok(())
}

fn rows(db: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<Vec<(i64, Value)>> {
    let mut statement = db.prepare(sql)?;
    let rows = statement.query_map(params, |row| Ok((row.get(0)?, row.get::<_, Value>(1).ok())))?;
    Ok(rows.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|(row, value)| Some((row, value?))).collect())
}

fn take(object: &mut Value, field: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.remove(field)).unwrap_or_default()
}

/// Gives `object` the fields of `more`.
fn add(object: &mut Value, more: Value) {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
}

/// `pointer` leads to the object whose field is renamed, if it has that field.
fn rename(value: &mut Value, pointer: &str, old: &str, new: &str) {
    if let Some(object) = value.pointer_mut(pointer).filter(|object| object.get(old).is_some()) {
        let moved = take(object, old);
        add(object, json!({new: moved}));
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// In a revision or a turn.
fn rename_account(value: &mut Value, pointer: &str) {
    rename(value, &format!("{pointer}/account"), "report", "findings");
    rename(value, pointer, "account", "report");
}

fn migrate_header(header: &mut Value, policy: &Value) {
    rename(header, "/origin", "crew", "graph");
    rename(header, "/origin", "outset", "start_point");
    rename(header, "", "purse", "budget");
    let old = take(header, "bookends");
    let (start_job, final_job) =
        if old["opened"] == true { (&Value::Null, &old["job"]) } else { (&old["job"], &Value::Null) };
    let contract = &policy["pipeline"];
    let mode = match (policy["integrate"] == true, contract.is_object()) {
        (true, _) => "Graph",
        (_, true) => "Contract",
        _ => "Team",
    };
    let fields = json!({
        "start_hook": {"job": start_job, "tries": old["tries"], "is_over": old["opened"], "output": old["said"]},
        "final_check": {
            "job": final_job, "tries": old["tries"], "is_due": old["unverified"], "results": old["closing"],
            "fix_item": old["fix"],
        },
        "landed": old["landed"],
        "policy": {
            "mode": mode, "pipeline": run_pipeline(policy), "keeps_history": contract.is_object(),
            "questions": policy["questions"], "sprints": policy["sprints"], "parallel": policy["parallel"],
            "approve": policy["approve"], "open_proposals": policy["open_proposals"],
            "casting": contract["casting"], "about": contract["about"],
            "environment": contract.get("environment").unwrap_or(&json!({})),
        },
    });
    add(header, fields);
}

fn hook(event: &str) -> Value {
    json!({"Hook": {"event": event}})
}

fn review(policy: &Value, criteria: &[Value]) -> Value {
    json!({"Review": {"passes": policy["passes"], "threshold": policy["pass_threshold"], "criteria": criteria}})
}

fn run_pipeline(policy: &Value) -> Value {
    let is_on = |switch: &str| policy[switch] == true;
    let contract = &policy["pipeline"];
    let kind = match (is_on("builds"), is_on("reworks")) {
        (true, true) => json!("Build"),
        (false, true) => json!("Plan"),
        (fixes, false) => json!({"Judge": {"fixes": fixes}}),
    };
    let returns = &policy["self_review_returns"];
    let gates = [
        (true, json!({"Scope": {"is_final": false}})),
        (returns.is_number(), json!({"SelfReview": {"returns": returns}})),
        (true, hook("teammate_idle")),
        (true, json!({"Checks": {"triages": contract.is_object()}})),
        (true, review(policy, &[])),
        (contract.is_object(), json!({"FixFirst": null})),
        (true, hook("task_complete")),
    ];
    let delivery = match (is_on("integrate"), is_on("offers")) {
        (true, _) => "Combine",
        (_, true) => "Propose",
        _ => "Keep",
    };
    json!({
        "kind": kind,
        "planning": is_on("plan_first").then(|| json!({"challenges": contract["challenges"], "confirms": contract["confirms"]})),
        "gates": present(gates),
        "retry": {
            "attempts": policy["attempts"], "crashes": (!is_on("integrate")).then_some(2),
            "starts_over": policy["rotate_builders"], "consults": policy["consults"],
        },
        "on_doubt": "Block",
        "delivery": delivery,
    })
}

fn present(gates: impl IntoIterator<Item = (bool, Value)>) -> Vec<Value> {
    gates.into_iter().filter_map(|(is_present, gate)| is_present.then_some(gate)).collect()
}

fn verifiers(terms: &Value) -> Value {
    json!({"templates": terms["templates"], "test_command": terms["test_command"], "requirements": terms["requirements"]})
}

fn node_pipeline(terms: &Value, is_root: bool, policy: &Value) -> Value {
    let builds = !is_root && terms["asks"].is_null();
    let criteria = list(&terms["judged"]);
    let gates = [
        (builds, json!({"Scope": {"is_final": true}})),
        (terms["monitors"] == true, json!({"Monitor": {"most_looks": 30}})),
        (!is_root, hook("teammate_idle")),
        (true, json!({"Verifiers": verifiers(terms)})),
        (!criteria.is_empty(), review(policy, criteria)),
        (!is_root, hook("task_complete")),
        (is_root, json!({"Parts": null})),
    ];
    let mut pipeline = run_pipeline(policy);
    add(
        &mut pipeline,
        json!({"gates": present(gates), "on_doubt": if terms["escalates"] == true { "Ask" } else { "Fail" }}),
    );
    if is_root {
        pipeline["retry"]["attempts"] = 1.into();
        add(&mut pipeline, json!({"kind": "Integrate", "on_doubt": "Propose", "delivery": "Propose"}));
    } else if !builds {
        pipeline["kind"] = json!({"Ask": {"question": terms["asks"]}});
    }
    pipeline
}

fn migrate_spec(spec: &mut Value, policy: &Value) {
    rename_account(spec, "/built/revision");
    let terms = take(spec, "terms");
    let autonomy = &policy["pipeline"]["autonomy"];
    let pipeline = if terms.is_object() {
        node_pipeline(&terms, spec["plan"]["id"] == "all", policy)
    } else if autonomy.is_object() && spec["picked"] == false {
        let mut pipeline = run_pipeline(policy);
        add(&mut pipeline, json!({"kind": {"Strategise": autonomy}, "planning": null, "gates": []}));
        pipeline
    } else {
        Value::Null
    };
    let fields = json!({
        "pipeline": pipeline, "builders": list(&terms["builders"]), "dimensions": terms["dimensions"],
        "reads": list(&terms["reads"]), "inputs": list(&terms["inputs"]), "scratch": terms["scratch"] == true,
    });
    add(spec, fields);
}

fn migrate_task(task: &mut Value, policy: &Value) {
    let mut spec = take(task, "spec");
    migrate_spec(&mut spec, policy);
    let pipeline =
        Some(spec["pipeline"].clone()).filter(Value::is_object).unwrap_or_else(|| run_pipeline(policy));
    let mut substeps = list(&take(task, "errands")).to_vec();
    let phase = phase(take(task, "phase"), &mut substeps, list(&pipeline["gates"]));
    substeps
        .iter_mut()
        .filter(|substep| substep.get("Hook").is_some())
        .for_each(|hook| *hook = "StartHook".into());

    rename_account(task, "/revision");
    // The doubts about a combined result were kept among its reviews.
    if let Some(reviews) = task.pointer_mut("/revision/reviews").and_then(Value::as_array_mut) {
        reviews.retain(|review| pipeline["kind"] != "Integrate" || review["reviewer"] != "Nodgate");
    }
    let [dossier, course, revision, mut counters] =
        ["dossier", "course", "revision", "spent"].map(|field| take(task, field));
    add(&mut counters, json!({"looks": dossier["looks"].as_u64().unwrap_or(0)}));
    let helm = &course["helm"];
    let fields = json!({
        "spec": spec, "phase": phase, "substeps": substeps, "counters": counters,
        "attempt": {
            "builder": take(task, "builder"), "reviewer": take(task, "reviewer"), "session": take(task, "session"),
            "doubts": doubts(&dossier, &revision, &pipeline), "revision": revision, "claims": dossier["claims"],
            "proofs": dossier["proofs"], "awaits_acceptance": dossier["doubted"],
        },
        "failed_attempts": dossier["failures"], "reply": dossier["reply"],
        "drafting": course["drafting"], "referral": course["referral"], "declined_findings": course["left"],
        "fix_rounds": course["fix_rounds"], "history": {"rounds": course["rounds"], "log": course["log"]},
        "strategy": {
            "reflected": helm["reflected"], "reflecting": helm["reflecting"], "due": helm["due"], "ended": helm["ended"],
            "earlier_tasks": helm["forgiven"][0], "earlier_turns": helm["forgiven"][1],
        },
    });
    add(task, fields);
}

/// They were worked out from the proofs, or from a check that the branch fails too.
fn doubts(dossier: &Value, revision: &Value, pipeline: &Value) -> Vec<Value> {
    let unproven = list(&dossier["proofs"]).iter().filter(|proof| proof["verdict"] != "pass");
    let unproven = unproven
        .map(|proof| json!({"category": "rejection", "code": "inconclusive", "message": proof["detail"]}));
    let has_failed = |check: &&Value| {
        check["passed"] == false && !matches!(check["remark"].as_str(), Some("flaky" | "no_tests"))
    };
    let failed =
        list(&revision["checks"]).iter().filter(|_| pipeline["on_doubt"] == "Block").find(has_failed);
    let failed = failed.map(|check| {
        let english =
            "It passed review, but this check fails on the branch too, with or without it: {command}";
        let message = json!({"english": english, "values": {"command": check["command"]}});
        json!({"category": "environment", "code": "already_failing", "message": message})
    });
    unproven.chain(failed).collect()
}

/// A hook after a build was the first errand of the working phase, and is now a gate.
fn phase(mut old: Value, errands: &mut Vec<Value>, gates: &[Value]) -> Value {
    let at_gate = |is_it: &dyn Fn(&Value) -> bool, work: Value| json!({"AtGate": {"gate": gates.iter().position(is_it), "work": work}});
    let event =
        errands.first().and_then(|errand| errand["Hook"].as_str()).filter(|event| *event != "task_start");
    if let (Some(job), Some(gate)) = (old.get("Working"), event.map(hook)) {
        errands.remove(0);
        at_gate(&|own| *own == gate, json!({"Job": job}))
    } else if let Some(job) = old.get("Checking") {
        at_gate(&|gate| gate.get("Checks").or(gate.get("Verifiers")).is_some(), json!({"Job": job}))
    } else if let Some(passes) = old.get("Reviewing") {
        at_gate(&|gate| gate.get("Review").is_some(), json!({"Passes": passes}))
    } else {
        rename(&mut old, "/Landing", "Rehearsing", "Speculating");
        rename(&mut old, "/Landing", "Rehearsed", "Speculated");
        old
    }
}

fn effect(mut work: Value, policy: &Value) -> Value {
    if let Some(check) = work.get("Check") {
        return json!({"Check": {"check": check, "verification": null}});
    }
    if let Some(exam) = work.pointer_mut("/Examine/exam") {
        let terms = take(exam, "terms");
        add(exam, json!({"verifiers": verifiers(&terms)}));
    }
    if let Some(spec) = work.pointer_mut("/Turn/task") {
        migrate_spec(spec, policy);
    }
    rename_account(&mut work, "/Turn");
    rename(&mut work, "/Examine", "exam", "verification");
    for (old, new) in
        [("Examine", "Check"), ("Rehearse", "Speculate"), ("Verify", "FinalCheck"), ("Mark", "WriteMarkers")]
    {
        rename(&mut work, "", old, new);
    }
    work
}
