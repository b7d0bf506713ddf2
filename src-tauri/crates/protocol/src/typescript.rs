//! Generates the window's TypeScript types and the tables that keep its cache fresh, and fails when the committed file is out of date.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use crate::Topic;

/// Names of methods or of events, each with its topics.
type Topics = Vec<(&'static str, Vec<Topic>)>;

/// The TypeScript compiler holds this to the list of events.
const REPORTS: [(&str, &[Topic]); 7] = [
    ("run_changed", &[Topic::Runs]),
    ("task_changed", &[Topic::Tasks]),
    ("task_removed", &[Topic::Tasks]),
    ("item_changed", &[Topic::Inbox]),
    ("inbox_changed", &[Topic::Inbox]),
    ("workload_changed", &[Topic::BackgroundJobs]),
    ("milestone", &[]),
];

fn table(name: &str, r#type: &str, rows: &[(&str, impl serde::Serialize)]) -> String {
    let rows: String =
        rows.iter().map(|(key, topics)| format!("  \"{key}\": {},\n", serde_json::json!(topics))).collect();
    format!("\nexport const {name}: {type} = {{\n{rows}}};\n")
}

pub(crate) struct Module {
    config: Config,
    seen: HashSet<TypeId>,
    declarations: BTreeMap<String, String>,
    methods: String,
    pub reads: Topics,
    pub changes: Topics,
}

impl Module {
    pub(crate) fn method<Params: TS + 'static, Reply: TS + 'static>(&mut self, name: &str) {
        self.visit::<Params>();
        self.visit::<Reply>();
        let (params, reply) = (Params::name(&self.config), Reply::name(&self.config));
        self.methods += &format!("  \"{name}\": {{ params: {params}; reply: {reply} }};\n");
    }
}

impl TypeVisitor for Module {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let text = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.declarations.insert(T::ident(&self.config), text);
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}

#[test]
fn the_typescript_types_match_the_method_table() {
    let mut module = Module {
        config: Config::new().with_large_int("number"),
        seen: HashSet::new(),
        declarations: BTreeMap::new(),
        methods: String::new(),
        reads: Topics::new(),
        changes: Topics::new(),
    };
    crate::methods::declare_all(&mut module);
    module.visit::<crate::Event>();
    module.visit::<Topic>();
    let by_method = "Partial<Record<keyof Methods, Topic[]>>";
    let tables = [
        table("READS", by_method, &module.reads),
        table("CHANGES", by_method, &module.changes),
        table("REPORTS", "Record<EventBody[\"type\"], Topic[]>", &REPORTS),
    ];
    let generated = format!(
        "// Generated from the protocol crate by `UPDATE_GENERATED=1 cargo test typescript`. Do not edit.\n\n\
         {}export interface Methods {{\n{}}}\n{}",
        module.declarations.into_values().collect::<String>(),
        module.methods,
        tables.concat()
    );
    let generated: String = generated.lines().map(|line| line.trim_end().to_owned() + "\n").collect();

    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api/protocol.ts");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(&file).unwrap();
    assert!(committed == generated, "run `UPDATE_GENERATED=1 cargo test typescript`");
}
