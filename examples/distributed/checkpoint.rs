//! The model and the loader's place, saved so that a kill at any moment leaves a pair that match.

use std::fs;
use std::path::Path;

use burn::module::Module;
use burn_stoker::Error;
use burn_stoker::loader::{Loader, LoaderState};
use stoker_examples::Outcome;

/// It holds the name of the model's file, and the loader's state.
const LATEST: &str = "latest.json";

fn latest(folder: &Path) -> Outcome<Option<(String, LoaderState)>> {
    let path = folder.join(LATEST);
    match fs::read(&path) {
        Ok(bytes) => {
            Ok(serde_json::from_slice(&bytes)
                .map_err(|error| Error::other(error).with_path(&path))?)
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io(&path, error).into()),
    }
}

/// One process's state serves them all.
pub fn save(folder: &Path, step: u64, model: &impl Module, loader: &Loader) -> Outcome {
    let (earlier, name, draft) =
        (latest(folder)?, format!("model-{step}.bpk"), folder.join("draft.json"));
    fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
    // A run that was killed may have left half of it.
    let _ = fs::remove_file(folder.join(&name));
    model.clone().save_file(folder.join(&name))?;
    let written = fs::write(&draft, serde_json::to_vec(&(name, loader.state()?))?);
    written
        .and_then(|()| fs::rename(&draft, folder.join(LATEST)))
        .map_err(|error| Error::io(&draft, error))?;
    Ok(earlier.map_or(Ok(()), |(name, _)| fs::remove_file(folder.join(name)))?)
}

/// Gives `model` as it is if there is no checkpoint.
pub fn resume<M: Module>(folder: &Path, model: M, loader: &Loader) -> Outcome<M> {
    let Some((name, state)) = latest(folder)? else { return Ok(model) };
    loader.restore(&state)?;
    Ok(model.try_load_file(folder.join(name))?)
}
