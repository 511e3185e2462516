//! What each release stored and gave. No stored file or batch may be changed to make these pass.

mod v0_1;
mod v0_2;
mod v0_3;

use burn_stoker::prelude::*;
use serde_json::Value;

fn path(name: &str) -> String {
    format!("{}/released/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path(name)).unwrap()).unwrap()
}

/// Means under weights that change with every value, so that a moved one shows.
fn weighted_means(values: &[f32]) -> [f64; 3] {
    [2, 101, 10_007].map(|period| {
        let weighted =
            values.iter().enumerate().map(|(at, &value)| f64::from(value) * (at % period) as f64);
        weighted.sum::<f64>() / values.len() as f64
    })
}

fn fingerprint(image: &Image) -> Vec<f64> {
    let values = ToDtype::new(Depth::F32).apply(image).unwrap().to_vec::<f32>().unwrap();
    image.shape().map(|side| side as f64).into_iter().chain(weighted_means(&values)).collect()
}
