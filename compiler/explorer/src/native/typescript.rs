//! Generates `page/src/protocol.ts` from the Rust types of the requests and responses.

use std::collections::BTreeMap;
use std::{env, fs};

use brolga_driver::json_types::{DebugReport, FunctionJson, RemarkJson, TokenJson, TreeJson};
use ts_rs::{Config, TS, TypeVisitor};

use super::export::RecordedResponses;
use super::page::InitialState;
use crate::protocol::Request;
use crate::worker::{EliminatedFunction, GraphBlock, PassDiff};

const HEADER: &str = "// Generated from the Rust types by `testsuite/update-snapshots`. Do not edit.\n";

/// The output of each `Phase`.
#[derive(TS)]
#[expect(dead_code, reason = "the worker forwards each output as raw JSON")]
struct PhaseOutputs {
    tokens: Vec<TokenJson<'static>>,
    ast: TreeJson<'static>,
    mir: Vec<FunctionJson<'static>>,
    graph: Vec<Vec<GraphBlock>>,
    passes: Vec<PassDiff>,
    clif: Vec<FunctionJson<'static>>,
    asm: Vec<FunctionJson<'static>>,
    dwarf: DebugReport,
    eliminated: Vec<EliminatedFunction>,
    /// Empty below `-O`.
    remarks: Vec<RemarkJson<'static>>,
}

/// Collects the declarations of the visited types and of their transitive dependencies.
struct DeclarationCollector {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for DeclarationCollector {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Primitives and containers have no output path, and need no declaration.
        if T::output_path().is_none() {
            return;
        }
        let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        match self.by_name.insert(T::ident(&self.config), declaration.clone()) {
            Some(previous) => assert_eq!(previous, declaration, "two types have the same TypeScript name"),
            None => T::visit_dependencies(self),
        }
    }
}

fn generate_declarations() -> String {
    let config = Config::new().with_large_int("number");
    let mut collector = DeclarationCollector { config, by_name: BTreeMap::new() };
    collector.visit::<Request>();
    collector.visit::<InitialState>();
    collector.visit::<RecordedResponses>();
    collector.visit::<PhaseOutputs>();
    let text = HEADER.to_owned() + &collector.by_name.into_values().collect::<String>();
    text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[test]
fn protocol_snapshot_matches_the_rust_types() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/page/src/protocol.ts");
    let expected = generate_declarations();
    if fs::read_to_string(path).unwrap() != expected {
        let should_update = env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always");
        assert!(should_update, "{path} is stale; run testsuite/update-snapshots");
        fs::write(path, expected).unwrap();
    }
}
