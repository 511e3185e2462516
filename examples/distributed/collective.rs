//! Adding up over processes, for which burn has nothing of its own.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Tensor, TensorData};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};

pub fn sum<T: Equivalence + Clone>(world: &SimpleCommunicator, own: &[T]) -> Vec<T> {
    let mut totals = own.to_vec();
    world.all_reduce_into(own, &mut totals[..], SystemOperation::sum());
    totals
}

/// The gradients pass through the host's memory.
pub fn average(
    world: &SimpleCommunicator,
    gradients: GradientsParams,
    model: &impl Module,
) -> GradientsParams {
    struct Averaging<'a>(&'a SimpleCommunicator, GradientsParams);

    impl ModuleVisitor for Averaging<'_> {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            let Self(world, gradients) = self;
            let Some(own) = gradients.remove::<D>(parameter.id) else { return };
            let (shape, device) = (own.shape(), own.device());
            let totals = sum(world, &Vec::from_iter(own.into_data().iter::<f32>()));
            let total = Tensor::<D>::from_data(TensorData::new(totals, shape), &device);
            gradients.register(parameter.id, total / world.size() as f32);
        }
    }

    let mut averaging = Averaging(world, gradients);
    model.visit(&mut averaging);
    averaging.1
}
