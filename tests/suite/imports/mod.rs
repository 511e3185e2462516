//! No modules of a crate import from each other, so that each can be read after those that it needs.

mod graph;

use std::path::Path;

use self::graph::Crate;

#[test]
fn no_crate_has_an_import_cycle() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
    let mut found = Vec::new();
    for entry in crates.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let sources = Crate::read(&entry.path().join("src"));
        assert!(!sources.is_empty(), "{name} has no sources");
        found.extend(sources.cycles().into_iter().map(|cycle| format!("{name}: {cycle}")));
    }
    assert!(found.is_empty(), "these modules import from each other: {found:#?}");
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let cycles = |last: &str| {
        let mut sources = Crate::default();
        sources.add("lib.rs", "mod a; mod b; mod c; pub use a::{One, Two as Second};");
        sources.add("a/mod.rs", "mod inner; pub use self::inner::{One, Two};");
        sources.add("a/inner.rs", "use crate::b::{self, Three};");
        sources.add("b.rs", "fn three() { super::c::four() }");
        sources.add("c.rs", last);
        Vec::from_iter(sources.cycles())
    };
    for import in [
        "use crate::a::One;",
        "use crate::{Other, a::{self, inner::*}};",
        "use super::Second;",
        "fn four() -> char { '\"' } fn five(_: crate::One) {}",
    ] {
        assert_eq!(cycles(import), ["a, b, c"], "{import}");
    }
    for no_import in [
        "/// See [`crate::a::One`].",
        "const NAME: &str = \"\\\" crate::a::One\";",
        "pub(in crate::a) struct Four;",
        "use other::a::One;",
        "#[cfg(test)]\nmod tests { use crate::a::One; }",
    ] {
        assert!(cycles(no_import).is_empty(), "{no_import}");
    }
}
