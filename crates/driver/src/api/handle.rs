//! A handle is the address of its object, and owns one count of it.

use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Allocator;
use super::device::Device;

/// Null, or an object in an `Arc` that lives for as long as the handle is used.
#[repr(transparent)]
pub struct Handle<T>(*const T);

/// Where a command puts its result.
pub type Out<'a, T> = &'a mut MaybeUninit<T>;

/// The first member of a dispatchable object, which the loader overwrites with its own table.
#[repr(transparent)]
pub struct LoaderSlot(AtomicUsize);

/// Owns the objects that are allocated from it, whose handles own nothing.
pub struct Pool<T>(Mutex<FxHashMap<usize, Arc<T>>>);

impl Default for LoaderSlot {
    fn default() -> Self {
        const MAGIC: usize = 0x01CD_C0DE;
        Self(MAGIC.into())
    }
}

impl<T> Handle<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn owning(object: Arc<T>) -> Self {
        Self(Arc::into_raw(object))
    }

    /// For an object that its parent owns.
    ///
    /// # Safety
    ///
    /// The handle is not used once the parent has dropped it, and is never [taken](Self::take).
    pub unsafe fn borrowing(object: &Arc<T>) -> Self {
        Self(Arc::as_ptr(object))
    }

    /// # Safety
    ///
    /// `raw` is null, or the handle of a `T` that outlives the result's uses.
    pub unsafe fn of(raw: impl vk::Handle) -> Self {
        Self(raw.as_raw() as usize as *const T)
    }

    pub fn raw(self) -> u64 {
        self.0 as usize as u64
    }

    pub fn get(&self) -> Option<&T> {
        // SAFETY: a handle is made only of a live object, and is not kept past the call that it is passed to.
        unsafe { self.0.as_ref() }
    }

    pub fn share(self) -> Arc<T> {
        self.get().expect("a handle is null");
        // SAFETY: the object is live, as for `get`, and each is in an `Arc`.
        unsafe {
            Arc::increment_strong_count(self.0);
            Arc::from_raw(self.0)
        }
    }

    /// Gives up the handle's count.
    ///
    /// # Safety
    ///
    /// It is null or came from [`Self::owning`], and no copy of it is used afterwards.
    pub unsafe fn take(self) -> Option<Arc<T>> {
        (!self.0.is_null()).then(|| Arc::from_raw(self.0))
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.get().expect("a handle is null")
    }
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    /// # Safety
    ///
    /// As for [`Handle::borrowing`], with this pool as the parent.
    pub unsafe fn add(&self, device: &Device, object: T) -> Handle<T> {
        let object = Arc::new(object);
        let handle = Handle::borrowing(&object);
        device.private_data.forget(handle.raw());
        self.0.lock().insert(handle.0 as usize, object);
        handle
    }

    pub fn free(&self, handles: &[Handle<T>]) {
        handles.iter().for_each(|handle| _ = self.0.lock().remove(&(handle.0 as usize)));
    }

    pub fn free_all(&self) {
        self.0.lock().clear();
    }

    pub fn for_each(&self, visit: impl Fn(&T)) {
        self.0.lock().values().for_each(|object| visit(object));
    }
}

/// Serves for every object that needs no more than that.
pub unsafe fn destroy<T>(_: &Device, object: Handle<T>, _: Allocator) {
    object.take();
}
