#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::file;

// The library reaches this parser only on its way to a server.
#[path = "../../crates/stoker-store/src/remote/bucket/ini.rs"]
mod ini;

// The input is read as an AWS profile, as one of timm's policies, and as an encoder's file.
libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(ini::parse(text).values().flatten().all(|(_, value)| !value.is_empty()));
    let policy = Compose::new().then(TimmAugment::new(text));
    if policy.validate().is_ok() {
        policy.to_toml().unwrap().parse::<Compose>().unwrap();
    }
    match FittedEncoder::load(file("encoder.toml", text.as_bytes())) {
        Ok(encoder) => {
            let rows = [serde_json::json!({"a": 1.5, "b": "x"}), serde_json::json!({"a": null})];
            if let Ok(table) = encoder.transform(Table::from_rows(rows).unwrap()) {
                drop(table.rows::<serde_json::Value>());
            }
        }
        Err(error) => assert!(error.path().is_some(), "{error}"),
    }
});
