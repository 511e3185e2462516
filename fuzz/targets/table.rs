#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, storage};

// The library catches the `parquet` crate's panics, at which libFuzzer's hook would stop first.
libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |input: &[u8]| {
    for name in ["table.csv", "table.jsonl", "table.parquet", "table.npy"] {
        let data = DataPath::new(file(name, input)).read_as(DataLayout::Table).storage(storage());
        let table = match data.table() {
            Ok(table) => table,
            Err(error) => {
                assert!(error.path().is_some(), "{error}");
                continue;
            }
        };
        if let Ok(rows) = table.rows::<serde_json::Value>() {
            assert_eq!(rows.len(), table.len());
            rows.iter().take(50).for_each(drop);
        }
        drop(table.summary());
        for column in table.columns().take(3) {
            drop(table.column_as::<Option<ndarray::ArrayD<i32>>>(column));
            if let Ok(fitted) = Encoder::new().categories([column]).fit(&table) {
                let known = fitted.vocabulary(column).unwrap().len();
                let numbers = fitted.transform(&table).and_then(|own| own.column_as::<usize>(column));
                assert!(numbers.unwrap_or_default().iter().all(|&number| number <= known));
            }
        }
    }
});
