//! Counts launches in CubeCL's own log of them, which a second process writes.

use std::process::Command;

use crate::workloads::{Way, Workload};
use crate::{Outcome, Setup};

const BATCH_SIZES: [usize; 3] = [1, 7, 32];
/// Counted after as many that warm up.
const BATCHES: usize = 2;

pub fn count(Setup { name, workloads, .. }: &Setup) -> Outcome {
    println!(
        "\nthe most kernels that {name} launches for a batch, by its size. SimCLR's has two views"
    );
    println!(
        "| workload |{}\n|---|{}",
        String::from_iter(BATCH_SIZES.map(|size| format!(" {size} |"))),
        "---|".repeat(BATCH_SIZES.len())
    );
    for workload in workloads {
        print!("| {} |", workload.name);
        for batch_size in BATCH_SIZES {
            let mut child = Command::new(std::env::current_exe()?);
            child.args([
                "launch",
                "--device",
                name,
                "--workload",
                workload.name,
                &batch_size.to_string(),
                &(2 * BATCHES).to_string(),
            ]);
            let output = child
                .env("CUBECL_DEBUG_LOG", "stdout")
                .env("CUBECL_DEBUG_OPTION", "profile-medium")
                .output()?;
            let log = String::from_utf8(output.stdout)?;
            // The rows of the summaries between them end with a bar.
            let launches = |batch: &str| {
                batch.lines().filter(|line| line.starts_with("| ") && !line.ends_with('|')).count()
            };
            match log.split(END_OF_BATCH).skip(BATCHES).map(launches).max() {
                Some(most @ 1..) if output.status.success() => print!(" {most} |"),
                _ => return Err(format!("no launch was logged; is {name} a CubeCL device?").into()),
            }
        }
        println!();
    }
    Ok(())
}

const END_OF_BATCH: &str = "end of batch";

pub fn launch(
    Setup { device, workloads, .. }: &Setup,
    batch_size: usize,
    mut batches: usize,
) -> Outcome {
    let loader = Workload { batch_size, ..workloads[0].clone() }.loader(Way::Device, 0, device)?;
    loader.run(&mut || {
        device.sync().expect("the device failed");
        // The log is written by a thread of its own.
        std::thread::sleep(std::time::Duration::from_millis(200));
        println!("{END_OF_BATCH}");
        batches -= 1;
        batches > 0
    });
    Ok(())
}
