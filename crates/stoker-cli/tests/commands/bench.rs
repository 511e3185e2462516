use stoker_tests::files::png;

use crate::support::*;

#[test]
fn the_rate_is_the_median_of_three_epochs() {
    let scene = Scene::new();
    for number in 0..5 {
        scene.file(&format!("d/{}/{number}.png", number % 2), png(number));
    }
    scene.pipeline(r#"{type = "ToTensor"}"#);
    for data in [
        "d --batch-size 2 --workers 1",
        "d --cache 1MB --workers 0 --device flex",
        "d --unlabelled",
    ] {
        let found = scene.run(&format!("bench p.toml {data} --json")).done().json();
        let mut epochs = numbers(&found["epochs"]);
        epochs.sort_by(f64::total_cmp);
        assert_eq!(
            (epochs.len(), found["images_per_second"].as_f64(), found["count"].as_u64()),
            (3, Some(epochs[1]), Some(5))
        );
        assert!(found["microseconds_per_image"]["batching"].as_f64() > Some(0.0));
        let stages = found["microseconds_per_image"].as_object().unwrap();
        assert!(
            stages.contains_key("decoding")
                && stages.contains_key(found["bottleneck"].as_str().unwrap())
        );
        // Both count from one moment, and the first batch comes before its epoch's end.
        let [rate, first] = ["first_epoch_images_per_second", "seconds_to_first_batch"]
            .map(|key| found[key].as_f64().unwrap());
        assert!(0.0 < first && first <= 5.0 / rate, "{found}");
    }
    scene.run(&format!("bench p.toml {}", coco(&scene))).done().prints(&[
        "images/s on flex",
        "reading",
        "uploading",
    ]);
}

#[test]
fn a_batch_that_fails_gives_no_rate() {
    let scene = Scene::new();
    scene.file("d/1.png", png(1)).pipeline("").run("bench p.toml d").fails(1, &["ToTensor"]);
    scene.file("d/2.png", "junk").run("bench imagenet-eval d").fails(1, &["d/2.png"]);
}

#[test]
fn on_the_device_bytes_are_sent_and_the_hosts_steps_are_named() {
    let scene = Scene::new();
    scene.plain("d/1.png", [64, 64], [1, 2, 3]);
    scene
        .pipeline(r#"{type = "Jpeg", quality = 90}, {type = "RandomInvert"}, {type = "ToTensor"}"#);
    let [on_host, on_device] = ["", "--on-device"]
        .map(|flag| scene.run(format!("bench p.toml d --json {flag}").trim()).json());
    let sent = |found: &serde_json::Value| found["bytes_sent_per_image"].as_f64().unwrap();
    assert_eq!(sent(&on_host), f64::from(64 * 64 * 3 * 4));
    assert!(sent(&on_device) < sent(&on_host) / 2.0, "{on_device}");
    assert!(on_host["host_microseconds_per_image"].as_f64() > Some(0.0));
    assert_eq!(
        (&on_host["host_steps"], &on_device["host_steps"][0]["step"]),
        (&serde_json::json!([]), &"Jpeg".into())
    );
}
