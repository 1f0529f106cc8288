//! The program's own images that each CUDA context has loaded.
//!
//! They are never unloaded: a queued launch or a captured graph can outlive every `Device`, and
//! still needs its image and that image's globals.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cudarc::driver::CudaContext;
use cukiln_formats::bundle;
use cukiln_formats::manifest::Image;

use super::context::Context;
use super::image::LoadedImage;
use crate::Error;
use crate::lock::lock;

pub(super) struct ImageCache {
    pub(super) context: Context,
    images: Mutex<BTreeMap<usize, Arc<LoadedImage>>>,
}

/// The manifests are parsed once and never freed, so an image's address there identifies it.
fn key(image: &Image) -> usize {
    std::ptr::from_ref(image).addr()
}

impl ImageCache {
    /// The one cache of a context.
    pub(super) fn of(cuda: &Arc<CudaContext>) -> Result<&'static Self, Error> {
        static CACHES: Mutex<Vec<&ImageCache>> = Mutex::new(Vec::new());
        let mut caches = lock(&CACHES);
        if let Some(known) = caches.iter().find(|it| it.context.cuda.cu_ctx() == cuda.cu_ctx()) {
            return Ok(known);
        }
        let cache = Self { context: Context::new(cuda)?, images: Mutex::default() };
        Ok(caches.push_mut(Box::leak(Box::new(cache))))
    }

    /// Loads an image from the bundle `oxart`, unless it is loaded already.
    pub(super) fn load(
        &'static self,
        oxart: &[u8],
        image: &Image,
    ) -> Result<Arc<LoadedImage>, Error> {
        let mut images = lock(&self.images);
        if let Some(loaded) = images.get(&key(image)) {
            return Ok(loaded.clone());
        }
        let bytes = bundle::payload(oxart, image).map_err(Error::bad_device_code)?;
        let loaded = LoadedImage::new(&self.context, bytes, image)?;
        Ok(images.entry(key(image)).or_insert(loaded).clone())
    }

    pub(super) fn contains(&self, image: &Image) -> bool {
        lock(&self.images).contains_key(&key(image))
    }
}
