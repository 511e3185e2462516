//! From libtorch's host memory to a device. On the CPU that is no work.

use stoker_core::context::Context;

use super::library::{Device, Element, HostArray, sides};
use super::storage::Storage;
// There is no other type of float to choose.
pub(super) use self::{array as exact_floats, tensor as floats};

pub(super) fn send(
    values: Storage<impl Element>,
    shape: &[usize],
    device: &Device,
) -> plain_tch::Tensor {
    Context::note_sent_bytes(size_of_val(values.as_slice()));
    values.into_tensor(&sides(shape)).to(*device)
}

/// A tensor of the batch in the making, which counts towards the loader's `prefetch_bytes`.
pub(super) fn array(
    HostArray { values, shape }: HostArray<impl Element>,
    device: &Device,
) -> plain_tch::Tensor {
    Context::note_collated_bytes(size_of_val(values.as_slice()));
    send(values, &shape, device)
}

/// A tensor of the few operands of an operation on the device. It copies them.
pub(super) fn tensor<const D: usize>(
    values: Vec<impl Element>,
    shape: [usize; D],
    device: &Device,
) -> plain_tch::Tensor {
    let values = HostArray::collect(shape.into(), values.into_iter());
    array(values.unwrap_or_else(|error| panic!("{error}")), device)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array3};
    use stoker_data::collate::targets::{HostInstances, stack_dense, stack_flows, stack_masks};
    use stoker_data::collate::{BatchContext, pad};
    use stoker_data::prelude::*;

    use super::*;

    #[track_caller]
    fn assert_stays_in_place(host: HostArray<impl Element>) {
        let written = host.values.as_slice().as_ptr_range();
        let (start, end) = (written.start.addr(), written.end.addr());
        let tensor = array(host, &Device::Cpu);
        let len = tensor.numel() * tensor.kind().elt_size_in_bytes();
        assert_eq!((tensor.data_ptr().addr(), len), (start, end - start));
        assert!(len > 0);
    }

    #[test]
    fn a_tensor_on_the_cpu_is_the_memory_that_collation_wrote() -> crate::Result<()> {
        let (batch, planes) = (&BatchContext::default(), Array3::<f32>::ones((4, 6, 2)));
        assert_stays_in_place(HostArray::of_flat(vec![1usize, 2], vec![2], batch)?);
        assert_stays_in_place(HostArray::of_rows(&[vec![0.5f64; 3], vec![1.5; 3]], batch)?);
        let padded = pad(&[vec![1u32], vec![2, 3]].map(Sequence::new), batch)?;
        assert_stays_in_place(padded.array);
        assert_stays_in_place(padded.is_padding);
        assert_stays_in_place(stack_masks(&[Mask::new(Array2::<u8>::ones((4, 6)))?])?);
        assert_stays_in_place(stack_dense(&[Dense::values(planes.clone())?])?);
        let (vectors, valid) = stack_flows(&[Flow::new(planes)?])?;
        assert_stays_in_place(vectors);
        assert_stays_in_place(valid);

        let outline = InstanceMask::from_polygons(&[[0.0, 0.0, 3.0, 0.0, 0.0, 3.0]], [4, 6])?;
        let object = Instance::new([0.0, 0.0, 3.0, 3.0], BoxFormat::Xyxy, 1)?.with_mask(outline);
        let sample = Sample::new(
            Array3::<u8>::ones((4, 6, 1)).into_image()?,
            Instances::new([object], [4, 6])?,
        );
        let formatted = InMemory::new([sample]).transform(FormatInstances::new().mask_stride(1));
        let objects = HostInstances::new(&[formatted.get(0)?.target])?;
        assert_stays_in_place(objects.boxes);
        assert_stays_in_place(objects.labels);
        assert_stays_in_place(objects.masks.expect("the stride asks for them"));
        Ok(())
    }
}
