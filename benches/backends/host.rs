//! What an image costs the host. That needs no GPU: the loader has no workers, and the device is awaited after
//! each batch, so the two never compete for a core.

use burn_stoker::batch::Upload;
use burn_stoker::loader::Stage;
use stoker_benches::spread;

use crate::workloads::{AnyLoader, Steps, Way};
use crate::{Outcome, Setup};

pub fn measure(Setup { name, device, workloads, rounds, .. }: &Setup) -> Outcome {
    println!("\nthe host's share of a sample on {name}, without the call that hands it over");
    println!(
        "| workload | way | microseconds | over the first way's | bytes sent |\n|---|---|---|---|---|"
    );
    // An epoch's microseconds and bytes for a sample.
    let turn = |loader: &dyn AnyLoader| {
        let before = loader.statistics();
        let samples = loader.run(&mut || device.sync().is_ok()) as f64;
        let spent = loader.statistics().since(&before);
        let on_host = spent.stages().filter(|&(stage, _)| stage != Stage::Uploading);
        let seconds: f64 = on_host.map(|(_, time)| time.as_secs_f64()).sum();
        [1e6 * seconds / samples, spent.bytes_sent as f64 / samples]
    };
    for workload in workloads {
        let ways = match workload.steps {
            Steps::Cifar(_) => [Way::Host(Upload::Bytes), Way::Device, Way::Kept],
            _ => [Way::DecodingAlone, Way::Device, Way::Host(Upload::Bytes)],
        };
        let loaders =
            ways.iter().map(|&way| workload.loader(way, 0, device)).collect::<Outcome<Vec<_>>>()?;
        let round = |_| Vec::from_iter(loaders.iter().map(|loader| turn(&**loader)));
        let turns = Vec::from_iter((0..=*rounds).map(round));
        for (column, way) in ways.iter().enumerate() {
            let median = |figure: &dyn Fn(&[[f64; 2]]) -> f64| {
                spread(turns[1..].iter().map(|round| figure(round)))[1]
            };
            let [time, bytes] = [0, 1].map(|at| median(&|round| round[column][at]));
            let ratio = median(&|round| round[column][0] / round[0][0]);
            println!(
                "| {} | {} | {time:.2} | {ratio:.3} | {bytes:.0} |",
                workload.name,
                way.name()
            );
        }
    }
    Ok(())
}
