//! The numbers that a program attaches to a device's objects.

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::device::Device;
use super::handle::{Handle, Out};
use super::{Allocator, Outcome};

/// By object, and then by slot.
#[derive(Default)]
pub struct PrivateData(Mutex<FxHashMap<u64, FxHashMap<u64, u64>>>);

pub struct Slot;

impl PrivateData {
    /// A new object may have the handle of an old one.
    pub fn forget(&self, object: u64) {
        self.0.lock().remove(&object);
    }
}

pub fn create_slot(
    device: &Device,
    _: &vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    made: Out<Handle<Slot>>,
) -> Outcome {
    device.hand_out(Slot, made)
}

pub unsafe fn destroy_slot(device: &Device, slot: Handle<Slot>, _: Allocator) {
    device.private_data.0.lock().retain(|_, slots| {
        slots.remove(&slot.raw());
        !slots.is_empty()
    });
    slot.take();
}

pub fn set(
    device: &Device,
    _: vk::ObjectType,
    object: u64,
    slot: Handle<Slot>,
    data: u64,
) -> Outcome {
    device.private_data.0.lock().entry(object).or_default().insert(slot.raw(), data);
    Ok(())
}

pub fn get(device: &Device, _: vk::ObjectType, object: u64, slot: Handle<Slot>, data: Out<u64>) {
    let all = device.private_data.0.lock();
    data.write(all.get(&object).and_then(|slots| slots.get(&slot.raw())).copied().unwrap_or(0));
}
