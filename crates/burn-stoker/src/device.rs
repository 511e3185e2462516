//! Choosing a device at run time.

use burn::tensor::Device;

use crate::Result;
use crate::failure::argument;

/// The names that [`device_by_name`] knows, whether or not this build has their features.
const DEVICE_NAMES: &[&str] = &["flex", "ndarray", "wgpu", "libtorch", "cuda"];

/// The device called `flex`, `ndarray`, `wgpu`, `libtorch` or `cuda`.
///
/// `cuda:1` and `wgpu:1` are the second GPU. With no number, the processes that a launcher starts on one
/// machine take its GPUs in turn, by their [local rank](crate::sampler::Rank::local_rank).
///
/// # Errors
/// If the name is unknown, this crate was built without the device's feature, or its driver or the GPU is missing.
#[allow(deprecated, reason = "burn still ships its ndarray and libtorch backends")]
pub fn device_by_name(name: &str) -> Result<Device> {
    let (name, _number) = split_device_name(name)?;
    match name {
        #[cfg(feature = "flex")]
        "flex" => Ok(Device::flex()),
        #[cfg(feature = "ndarray")]
        "ndarray" => Ok(Device::ndarray()),
        #[cfg(feature = "wgpu")]
        "wgpu" => {
            use burn::tensor::{DeviceKind, DeviceType};
            let gpu = |number| Device::wgpu(DeviceKind::DiscreteGpu(number));
            let count = || {
                let all = Device::enumerate(DeviceType::Wgpu);
                (0..).take_while(|&number| all.contains(&gpu(number))).count()
            };
            opened(
                chosen_gpu(_number, crate::sampler::Rank::from_env, count)?
                    .map_or_else(|| Device::wgpu(Default::default()), gpu),
                "install a Vulkan, Metal or DirectX 12 driver; without a GPU, Mesa's software Vulkan will do",
            )
        }
        #[cfg(feature = "tch")]
        "libtorch" => Ok(Device::libtorch()),
        #[cfg(feature = "cuda")]
        "cuda" => {
            let count = || Device::enumerate(burn::tensor::DeviceType::Cuda).len();
            let number = chosen_gpu(_number, crate::sampler::Rank::from_env, count)?;
            opened(
                Device::cuda(number.unwrap_or(0)),
                "install NVIDIA's driver and the CUDA toolkit",
            )
        }
        _ => {
            let feature = if name == "libtorch" { "tch" } else { name };
            Err(argument(format!(
                "the {name} device is not in this build; enable the cargo feature `{feature}`"
            )))
        }
    }
}

/// The kind of device, and the number of a GPU if that follows it.
#[doc(hidden)]
pub fn split_device_name(name: &str) -> Result<(&str, Option<usize>)> {
    match name.split_once(':').map(|(kind, number)| (kind, number.parse())) {
        Some((kind @ ("cuda" | "wgpu"), Ok(number))) => Ok((kind, Some(number))),
        None if DEVICE_NAMES.contains(&name) => Ok((name, None)),
        _ => Err(argument(format!(
            "there is no device called {name:?}; choose from {}, or a GPU such as cuda:1",
            DEVICE_NAMES.join(", ")
        ))),
    }
}

/// `None` leaves the choice to burn. `count` gives the GPUs that this process sees, which may be only
/// the one that its launcher has set aside for it.
#[cfg(any(feature = "wgpu", feature = "cuda", test))]
fn chosen_gpu(
    number: Option<usize>,
    rank: impl FnOnce() -> Result<crate::sampler::Rank>,
    count: impl FnOnce() -> usize,
) -> Result<Option<usize>> {
    let Some(number) = number else {
        // A program that shards its data meets any error in the variables there, and no other need care.
        let Ok(rank) = rank() else { return Ok(None) };
        return Ok((rank.world_size() > 1)
            .then(|| rank.local_rank().checked_rem(count()))
            .flatten());
    };
    match count() {
        count if number < count => Ok(Some(number)),
        count => Err(crate::Error::new(
            crate::ErrorKind::NotFound,
            format!(
                "there is no GPU {number} among the {count} that this process sees; count from 0, or leave the number out"
            ),
        )),
    }
}

/// burn looks for the driver at a device's first use, and panics if there is none.
#[cfg(any(feature = "wgpu", feature = "cuda"))]
fn opened(device: Device, fix: &str) -> Result<Device> {
    let first_use = || {
        burn::tensor::Tensor::<1>::zeros([1], &device).try_into_data().map_err(crate::Error::other)
    };
    match crate::failure::catch_panic("burn", first_use) {
        Ok(_) => Ok(device),
        Err(cause) => Err(crate::Error::new(
            crate::ErrorKind::NotFound,
            format!("{device:?} cannot be opened ({cause}); {fix}"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampler::Rank;

    #[test]
    fn a_number_or_else_the_local_rank_chooses_the_gpu() {
        let chosen = |number, [rank, size]: [usize; 2], count| {
            chosen_gpu(number, || Rank::new(rank, size), || count)
                .map_err(|error| error.to_string())
        };
        assert_eq!([chosen(None, [0, 1], 4), chosen(None, [1, 2], 0)], [Ok(None), Ok(None)]);
        assert_eq!([chosen(None, [3, 8], 4), chosen(None, [3, 8], 1)], [Ok(Some(3)), Ok(Some(0))]);
        assert_eq!(chosen(Some(1), [3, 8], 4), Ok(Some(1)));
        assert!(chosen(Some(4), [0, 1], 4).unwrap_err().contains("no GPU 4 among the 4"));
    }
}
