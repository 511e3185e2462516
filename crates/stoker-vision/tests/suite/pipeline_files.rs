//! Reading and writing pipeline files.

use stoker_vision::random::with_seed;
use stoker_vision::transform::*;

use crate::support::{assert_refused, reference, values};

const CIFAR: &str = r#"version = 1

[[transform]]
type = "RandomCrop"
size = 8           # or [height, width]
padding = 4

[[transform]]
type = "ToTensor"

[[transform]]
type = "Normalize"
mean = [0.4914, 0.4822, 0.4465]
std = [0.247, 0.2435, 0.2616]
"#;

fn output(pipeline: &Compose) -> Vec<f32> {
    values(&with_seed(3, || pipeline.apply(reference("rgb"))).unwrap())
}

fn second_step(step: &str) -> stoker_vision::Result<Compose> {
    format!("version = 1\ntransform = [{{ type = \"Rgb\" }}, {{ {step} }}]").parse()
}

#[test]
fn a_file_gives_the_pipeline_that_it_spells_however_it_is_saved() {
    let expected = Compose::new()
        .then(RandomCrop::new(8).padding(4))
        .then(ToTensor::new())
        .then(Normalize::cifar10());
    assert!(expected.to_toml().unwrap().contains("mean = [0.4914, 0.4822, 0.4465]"));
    let folder = tempfile::tempdir().unwrap();
    let windows = format!("\u{feff}{}", CIFAR.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in
        [CIFAR.into(), windows.into_bytes(), utf16, serde_json::to_vec_pretty(&expected).unwrap()]
    {
        std::fs::write(folder.path().join("pipeline"), content).unwrap();
        assert_eq!(
            output(&Compose::load(folder.path().join("pipeline")).unwrap()),
            output(&expected)
        );
    }
    assert_refused(Compose::load(folder.path().join("gone.toml")), &["gone.toml"]);
    assert_eq!(Compose::new().to_toml().unwrap().parse::<Compose>().unwrap().steps().len(), 0);
}

#[test]
fn torchvisions_spellings_are_taken() {
    let pairs: [(_, Box<dyn Transform>); 4] = [
        (r#"type = "JPEG", quality = 20"#, Box::new(Jpeg::new(20))),
        (
            r#"type = "Resize", size = [6], antialias = true, interpolation = "nearest""#,
            Box::new(Resize::new(6).interpolation(stoker_vision::Interpolation::NearestExact)),
        ),
        (
            r#"type = "RandomAffine", degrees = 0, shear = [1, 2, 30, 40]"#,
            Box::new(RandomAffine::new(0).shear((1, 2)).shear_y((30, 40))),
        ),
        (r#"type = "ToDtype", dtype = "float32", scale = true"#, Box::new(ToTensor::new())),
    ];
    for (text, step) in pairs {
        assert_eq!(
            output(&second_step(text).unwrap()),
            output(&Compose::new().then(step)),
            "{text}"
        );
    }
}

#[test]
fn a_mistake_gives_the_step_the_cause_and_a_suggestion() {
    let cases: [(_, &[_]); 12] = [
        (r#"type = "RandomCorp""#, &["step 2", "\"RandomCorp\"", "did you mean \"RandomCrop\""]),
        (r#"type = "RandomFlipLeftRight""#, &["use \"RandomHorizontalFlip\""]),
        (r#"type = "MixUp""#, &["batcher"]),
        ("size = 3", &["step 2", "no `type`"]),
        (
            r#"type = "RandomCrop", size = 3, paddding = 1"#,
            &["step 2 (RandomCrop)", "did you mean \"padding\""],
        ),
        (r#"type = "RandomCrop""#, &["step 2 (RandomCrop)", "no size"]),
        (r#"type = "RandomCrop", size = -3"#, &["size is -3", "whole number"]),
        (
            r#"type = "Pad", padding = 1, padding_mode = "mirror""#,
            &["padding_mode is \"mirror\"", "reflect"],
        ),
        (r#"type = "RandomInvert", p = 1.5"#, &["step 2 (RandomInvert)", "from 0 to 1"]),
        (
            r#"type = "RandomApply", transforms = [{ type = "Resize", size = 0 }]"#,
            &["step 2 (RandomApply): step 1 (Resize)", "empty"],
        ),
        (r#"type = "Resize", size = [60000, 60000]"#, &["step 2 (Resize)", "limit"]),
        (r#"type = "TenCrop", size = 3"#, &["Views"]),
    ];
    for (step, phrases) in cases {
        assert_refused(second_step(step), phrases);
    }
    assert_refused(
        CIFAR.replace("version = 1", "version = 2").parse::<Compose>(),
        &["version is 2", "upgrade"],
    );
    assert_refused(CIFAR.replace("version = 1", "").parse::<Compose>(), &["version = 1"]);
    assert_refused(
        CIFAR.replace("transform]", "transforms]").parse::<Compose>(),
        &["did you mean \"transform\""],
    );
    assert_refused(CIFAR.replace("= 4", "= four").parse::<Compose>(), &["line 6", "TOML"]);
    assert_refused(
        Compose::new().then(Lambda::new(Ok)).to_toml(),
        &["step 1 (Lambda)", "built-in"],
    );
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |depth: usize, open: &str, close: &str| {
        format!("{}{}", open.repeat(depth), close.repeat(depth))
    };
    let toml = |depth| {
        format!(
            "version = 1\ntransform = [{}]",
            nested(depth, "{ type = \"Compose\", transforms = [", "] }")
        )
        .parse::<Compose>()
    };
    toml(16).unwrap().to_toml().unwrap();
    assert_refused(toml(17), &["nested more than 16"]);
    assert_refused(toml(100_000), &["TOML"]);
    assert_refused(
        format!("{{\"transform\": {}}}", nested(100_000, "[", "]")).parse::<Compose>(),
        &["JSON"],
    );
    assert_refused(format!("[{}a]", "a.".repeat(100_000)).parse::<Compose>(), &["TOML"]);
}

#[test]
fn an_optional_step_is_itself_or_the_identity() {
    let optional = Compose::new().then(Some(Pad::new(1))).then(None::<Pad>);
    let plain = Compose::new().then(Pad::new(1)).then(Identity::new());
    assert_eq!(optional.to_toml().unwrap(), plain.to_toml().unwrap());
    assert_eq!(optional.apply(ndarray::Array2::<u8>::zeros((2, 2))).unwrap().shape(), [4, 4, 1]);
}

#[test]
fn a_large_matrix_is_read_and_other_floods_of_numbers_are_refused() {
    // It reverses the order of the values.
    let side = 600;
    let row = |at| {
        (0..side)
            .map(|column| if column + at == side - 1 { "1.0, " } else { "0.0, " })
            .collect::<String>()
    };
    let rows: String = (0..side).map(|at| format!("  [{}],\n", row(at))).collect();
    let zeros = "0, ".repeat(side);
    let step = format!(
        "type = \"LinearTransformation\"\ntransformation_matrix = [\n{rows}]\nmean_vector = [{zeros}]"
    );
    let text = format!("version = 1\n[[transform]]\n{step}\n");
    let from_toml: Compose = text.parse().unwrap();
    let from_json: Compose = serde_json::to_string(&from_toml).unwrap().parse().unwrap();
    for pipeline in [from_toml, from_json] {
        let output =
            pipeline.apply(ndarray::Array2::from_shape_fn((1, side), |(_, x)| x as f32)).unwrap();
        assert!(output.to_vec::<f32>().unwrap().into_iter().eq((0..side).rev().map(|x| x as f32)));
    }
    assert_refused(format!("{text}oops").parse::<Compose>(), &["line 607"]);
    let flood = format!(
        "version = 1\n[[transform]]\ntype = \"Normalize\"\nmean = [{}]",
        "0,".repeat(3_000_000)
    );
    assert_refused(flood.parse::<Compose>(), &["past the limit"]);
}

#[test]
fn bytes_that_are_not_utf8_are_refused_outside_comments() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &[u8]| {
        let path = folder.path().join("p.toml");
        std::fs::write(&path, [b"version = 1\n[[transform]]\n", text].concat()).unwrap();
        Compose::load(path)
    };
    assert_refused(load(b"type = \"R\xe9size\""), &["p.toml", "line 3", "UTF-8"]);
    assert_eq!(load(b"type = \"Rgb\" # caf\xe9").unwrap().steps().len(), 1);
}
