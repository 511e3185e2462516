use burn_stoker::{Result, device_by_name};
use clap::Args;
use indicatif::HumanCount;
use serde_json::json;

use crate::arguments::device_name;
use crate::inspect::{self, Machine, Trial};
use crate::terminal::{Report, activity};

/// Say what this machine has, and check and time every way to a device
#[derive(Args)]
#[command(
    after_help = "Examples:\n  stoker doctor --device wgpu\n  stoker doctor --json > report.json"
)]
pub struct Doctor {
    /// The device to try: flex, ndarray, wgpu, libtorch or cuda; wgpu:N or cuda:N for a GPU
    #[arg(long, value_name = "D", default_value = "flex", value_parser = device_name)]
    device: String,
    /// The number of 224x224 images in a batch
    #[arg(long, value_name = "N", default_value = "32")]
    batch_size: usize,
    /// The greatest difference from the host's values that passes [default: 1e-5, or a shorter type's rounding]
    #[arg(long, value_name = "X")]
    tolerance: Option<f32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> Result<Report> {
        let (device, spinner) = (device_by_name(&self.device)?, activity());
        let doctor = inspect::Doctor::new(&device).batch_size(self.batch_size);
        let doctor = self.tolerance.into_iter().fold(doctor, inspect::Doctor::tolerance);
        let trials = doctor.run(|way| spinner.set_message(format!("trying {way}")))?;
        let machine = Machine::with(&device);
        let mut report =
            if self.json { as_json(&machine, &trials) } else { as_text(&machine, &trials) };
        report.is_bad = !trials.iter().all(Trial::passed);
        Ok(report)
    }
}

fn as_json(machine: &Machine, trials: &[Trial]) -> Report {
    let way = |trial: &Trial| {
        let measured = trial.outcome.as_ref().ok();
        json!({
            "way": trial.way,
            "passed": trial.passed(),
            "difference": measured.map(|measured| measured.difference),
            "tolerance": trial.tolerance,
            "images_per_second": measured.map(|measured| measured.images_per_second),
            "error": trial.outcome.as_ref().err().map(ToString::to_string),
        })
    };
    let decoders = machine.decoders.iter().map(|&(kind, decoder)| (kind.into(), decoder.into()));
    Report::json(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "features": machine.features,
        "system": machine.system,
        "cores": machine.cores,
        "vector_instructions": machine.vector_instructions,
        "decoders": serde_json::Map::from_iter(decoders),
        "device": machine.device,
        "accelerator": machine.is_accelerator,
        "types": machine.types,
        "ways": Vec::from_iter(trials.iter().map(way)),
        "passed": trials.iter().all(Trial::passed),
    }))
}

fn as_text(machine: &Machine, trials: &[Trial]) -> Report {
    let Machine { system, cores, vector_instructions, device, .. } = machine;
    let decoders = machine.decoders.iter().map(|(kind, decoder)| format!("{kind}: {decoder}"));
    let default_way = if machine.is_accelerator { "bytes" } else { "floats" };
    let mut report = Report::default();
    for (heading, facts) in [
        ("stoker", format!("{}, with {}", env!("CARGO_PKG_VERSION"), machine.features.join(", "))),
        ("machine", format!("{system}; cores: {cores}; vectors: {vector_instructions}")),
        ("decoders", Vec::from_iter(decoders).join("; ")),
        ("device", format!("{device}, which gets {default_way} by default")),
        ("types", machine.types.join(", ")),
    ] {
        report.line(format!("{heading:<9} {facts}"));
    }
    report.line("");
    report
        .line(format!("{:<23} {:>10} {:>10} {:>9}", "way", "images/s", "difference", "tolerance"));
    for trial @ Trial { way, tolerance, outcome, .. } in trials {
        report.line(match outcome {
            Ok(measured) => format!(
                "{way:<23} {:>10} {:>10.1e} {tolerance:>9.1e}  {}",
                HumanCount(measured.images_per_second.round() as u64).to_string(),
                measured.difference,
                if trial.passed() { "ok" } else { "MISMATCH" }
            ),
            Err(error) => format!("{way:<23} FAILED: {error}"),
        });
    }
    if !trials.iter().all(Trial::passed) {
        report.line("");
        report.line("Choose a way that passed with the batcher's `upload`, and attach this to a bug report.");
    }
    report
}
