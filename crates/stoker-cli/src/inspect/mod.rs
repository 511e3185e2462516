//! The work behind the commands, apart from their arguments and their printing.

mod apply;
mod box_survey;
mod checkup;
mod doctor;
mod machine;
mod pipeline;
mod preview;
mod save;
mod summary;
mod throughput;

pub use apply::apply_on_device;
pub use checkup::{Checkup, SampleId};
pub use doctor::{Doctor, Trial};
pub use machine::Machine;
pub use pipeline::open_pipeline;
pub use preview::Preview;
pub use save::save_image;
pub use summary::Summary;
pub use throughput::Throughput;
