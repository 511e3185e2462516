#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match Pretrained::open(file("preprocessor_config.json", input)) {
        Ok(model) => {
            for steps in [model.eval(), model.eval_at_test_size(), model.train()] {
                steps.to_toml().unwrap().parse::<Compose>().unwrap();
            }
        }
        Err(error) => assert!(error.path().is_some(), "{error}"),
    }
});
