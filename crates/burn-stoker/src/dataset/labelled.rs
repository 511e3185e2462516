use std::collections::BTreeMap;
use std::sync::Arc;

/// A data set with one class for each sample, which it can tell without reading any pixels.
pub trait Labelled {
    /// Each sample's class index, in order.
    fn labels(&self) -> Vec<usize>;

    /// Each class's name, by class index.
    fn classes(&self) -> Vec<String>;
}

impl<D: Labelled + ?Sized> Labelled for Arc<D> {
    fn labels(&self) -> Vec<usize> {
        D::labels(self)
    }

    fn classes(&self) -> Vec<String> {
        D::classes(self)
    }
}

/// The indices of each class that occurs, by class index.
pub(crate) fn indices_by_class(labels: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (index, &label) in labels.iter().enumerate() {
        classes.entry(label).or_default().push(index);
    }
    classes
}
