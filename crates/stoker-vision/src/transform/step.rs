//! Running one step, so that its errors name it and the file.

use super::Transform;
use crate::target::Targets;
use crate::{Error, ErrorKind, Image, Result};

/// [`Transform::apply`], but for leaving a file undecoded while more crops may follow.
#[inline]
pub fn run_step(step: &impl Transform, mut image: Image, targets: &mut Targets) -> Result<Image> {
    image.choose_executor();
    let path = image.state.metadata.path.clone();
    let mut output = step.transform_with(image, targets).map_err(|error| {
        path.iter().fold(name_step(step, error), |error, path| error.with_path(path))
    })?;
    output.report_host(|| step.name());
    if let Some(path) = path {
        output.state.metadata.path.get_or_insert(path);
    }
    Ok(output)
}

/// A `Compose` names the step that failed itself, and a damaged file is no step's fault.
#[cold]
fn name_step(step: &dyn Transform, error: Error) -> Error {
    match step.name() {
        "Compose" => error,
        _ if error.kind() == ErrorKind::BadFile => error,
        name => error.with_context(name),
    }
}
