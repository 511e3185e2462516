//! The host's stage of making a batch, which runs on any worker.

use stoker_data::collate::{BatchContext, BatchInfo, arrange_items};

use super::library::{Device, Tensor};
use super::route::Route;
use crate::dataset::ImageItem;
use crate::{Image, Result};

/// What is left to do on the device for a batch of type `B`.
pub type Pending<B> = Box<dyn FnOnce(&Device) -> Result<B> + Send>;

/// What the parts of one batch share while they are collated on the host.
pub struct Staging<'a> {
    pub(super) route: &'a Route,
    pub(super) pad_to_multiple: Option<usize>,
    pub(super) batch: &'a BatchContext,
    pub(super) device: &'a Device,
    /// The place of the next tensor of images among those of the batch.
    pub(super) view: usize,
}

impl<'a> Staging<'a> {
    /// It pads no images.
    pub(super) fn new(route: &'a Route, batch: &'a BatchContext, device: &'a Device) -> Self {
        Self { route, pad_to_multiple: None, batch, device, view: 0 }
    }

    /// Checks and pads items that hold an image, and describes them.
    pub fn arrange<I: ImageItem<Output = I>>(&self, items: Vec<I>) -> Result<(Vec<I>, BatchInfo)> {
        arrange_items(items, self.pad_to_multiple, self.batch)
    }

    /// Stacks the next view.
    pub(super) fn images(&mut self, images: Vec<Image>) -> Result<Pending<Tensor<4>>> {
        let images = self.route.stage(vec![images], self.view, self.batch, self.device)?.remove(0);
        self.view += 1;
        let route = self.route.clone();
        Ok(Box::new(move |device| Ok(route.send(images, device, |values, _| values))))
    }

    /// Stacks several views of the same samples.
    pub(super) fn views(&mut self, views: Vec<Vec<Image>>) -> Result<Pending<Vec<Tensor<4>>>> {
        let views = self.route.stage(views, self.view, self.batch, self.device)?;
        self.view += views.len();
        let route = self.route.clone();
        Ok(Box::new(move |device| {
            Ok(views.into_iter().map(|view| route.send(view, device, |values, _| values)).collect())
        }))
    }
}
