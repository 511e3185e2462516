//! Release 0.3.0.

use burn_stoker::prelude::*;
use serde_json::{from_value, json};
use stoker_tests::{Seen, epoch};

use super::v0_1::{assert_batches_from, loader};
use super::{json, path};

#[test]
fn the_states_of_a_loader_and_of_a_pair_resume_after_six_batches() {
    let alone = loader();
    alone.restore(&from_value(json("0.3.0/state.json")).unwrap()).unwrap();
    assert_batches_from(6, &epoch(&alone));

    let pair = loader().beside(&loader());
    pair.restore(&from_value(json("0.3.0/pair_state.json")).unwrap()).unwrap();
    let firsts = pair.endless().take(2).map(|step| Seen::from(step.unwrap().0));
    assert_batches_from(6, &Vec::from_iter(firsts));
}

/// It was fitted on the ages 20 and 40, the towns Ulm and Graz, and the kinds a and b.
#[test]
fn the_first_encoder_has_every_step() {
    let encoder = FittedEncoder::load(path("0.3.0/encoder.toml")).unwrap();
    let rows = [
        json!({"age": 50, "town": "Ulm", "kind": "a"}),
        json!({"age": null, "town": "Bern", "kind": null}),
    ];
    let encoded = encoder.transform(Table::from_rows(rows).unwrap()).unwrap();
    let expected = ndarray::array![[2.0, 1.0, 1.0, 0.0], [0.0, 2.0, 0.0, 1.0]];
    assert_eq!(encoded.array(["all"]).unwrap(), expected);
}

#[test]
fn the_first_packs_open_with_their_classes_and_pixels() {
    for name in ["0.3.0/tars", "0.3.0/parquet"] {
        let storage = Storage::new().disk_cache(0);
        let packed = DataPath::new(path(name)).storage(storage).color(ColorMode::Gray);
        let packed = packed.build_labelled().unwrap();
        assert_eq!(
            (packed.classes(), packed.labels()),
            (vec!["dog".into(), "cat".into()], vec![1, 0])
        );
        assert_eq!(packed.get(1).unwrap().image.to_vec::<u8>().unwrap(), [4, 5, 6, 7]);
    }
}
