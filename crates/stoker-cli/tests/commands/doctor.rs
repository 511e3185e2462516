use crate::support::*;

#[test]
fn every_way_to_every_device_in_the_build_passes() {
    for (name, _) in stoker_tests::devices() {
        let run = Scene::new().run(&format!("doctor --device {name} --batch-size 2 --json"));
        let found = run.json();
        assert_eq!((run.status, &found["passed"]), (Some(0), &true.into()), "{found:#}");
        assert_eq!(found["cores"], std::thread::available_parallelism().unwrap().get());
        assert!(found["types"].as_array().unwrap().contains(&"f32".into()));
        let ways = found["ways"].as_array().unwrap();
        for wanted in [
            "floats",
            "bytes",
            "transformed there",
            "gathered on the device",
            "bytes, MixUp",
            "bytes, CutMix",
        ] {
            let way = ways.iter().find(|way| way["way"] == wanted).unwrap();
            assert!(way["difference"].as_f64().unwrap() <= 1e-5, "{name}: {way}");
            assert!(way["images_per_second"].as_f64().unwrap() > 0.0);
        }
    }
}

/// No f16 holds these values to four places, so the device really does give others.
#[test]
fn values_that_differ_make_the_status_1() {
    let run =
        Scene::new().run("doctor --batch-size 2 --tolerance 1e-4").prints(&["JPEG: stoker-jpeg"]);
    let verdict = |way| {
        let line = run.out.lines().find(|line| line.split("  ").next() == Some(way));
        line.unwrap().split(' ').next_back().unwrap()
    };
    assert_eq!(
        (run.status, verdict("bytes"), verdict("bytes, to f16")),
        (Some(1), "ok", "MISMATCH")
    );
}

#[test]
fn settings_that_would_check_nothing_are_refused() {
    Scene::new().run("doctor --batch-size 1").fails(2, &["2 to 1024"]);
    Scene::new().run("doctor --tolerance inf").fails(2, &["tolerance is inf"]);
}
