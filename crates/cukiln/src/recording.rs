//! What a graph collects while it is captured.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::CudaStream;

use crate::Error;
use crate::allocation::{Access, Allocation, Place};
use crate::backend::Backend;
use crate::gpu::LoadedImage;
use crate::lock::lock;

/// The open recordings by their streams, as another library's call names only the stream.
static OPEN: Mutex<Vec<(Arc<CudaStream>, Weak<Recording>)>> = Mutex::new(Vec::new());

#[derive(Default)]
pub(crate) struct Contents {
    /// The graph's claims on its buffers last as long as this, so it is dropped before them.
    life: Arc<()>,
    /// By each allocation's address.
    pub(crate) uses: HashMap<(usize, Access), Arc<Allocation>>,
    pub(crate) images: Vec<Arc<LoadedImage>>,
    /// On the CPU executor, the graph itself.
    #[allow(clippy::type_complexity)]
    pub(crate) cpu_steps: Vec<Box<dyn Fn() -> Result<(), Error> + Send>>,
}

pub(crate) struct Recording {
    /// Where the graph will be replayed.
    pub(crate) target: Backend,
    /// `None` once the capture is over.
    contents: Mutex<Option<Contents>>,
}

/// Closes a recording when it is dropped, if not before.
pub(crate) struct Open(pub(crate) Arc<Recording>);

impl Open {
    /// `stream` is the one that is being captured, on a GPU.
    pub(crate) fn new(target: Backend, stream: Option<&Arc<CudaStream>>) -> Self {
        let recording =
            Arc::new(Recording { target, contents: Mutex::new(Some(Contents::default())) });
        lock(&OPEN).extend(stream.map(|stream| (stream.clone(), Arc::downgrade(&recording))));
        Self(recording)
    }

    pub(crate) fn close(&self) -> Contents {
        lock(&OPEN).retain(|(_, recording)| recording.as_ptr() != Arc::as_ptr(&self.0));
        lock(&self.0.contents).take().unwrap_or_default()
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

impl Recording {
    pub(crate) fn of(stream: &CudaStream) -> Option<Arc<Self>> {
        lock(&OPEN).iter().find(|(own, _)| **own == *stream)?.1.upgrade()
    }

    /// The capture cannot end while `step` runs.
    pub(crate) fn add(
        &self,
        step: impl FnOnce(&mut Contents) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let over = || Error::invalid("this device was lent for a capture that is over");
        step(lock(&self.contents).as_mut().ok_or_else(over)?)
    }

    /// Keeps an allocation alive for the graph.
    pub(crate) fn keep(&self, allocation: &Arc<Allocation>, access: Access) -> Result<(), Error> {
        if allocation.place == Place::Pinned {
            return Err(Error::invalid(
                "a replay could run while the host borrows a PinnedBuffer; copy it before or after the graph",
            ));
        }
        self.add(|contents| {
            if let Entry::Vacant(entry) = contents.uses.entry((allocation.address, access)) {
                let claim =
                    |gpu| allocation.claim(gpu, &entry.key().1, Arc::downgrade(&contents.life));
                self.target.as_gpu().map_or(Ok(()), claim)?;
                entry.insert(allocation.clone());
            }
            Ok(())
        })
    }
}
