//! Finds the Vulkan loader, and chooses among its devices.

use std::ffi::CStr;
use std::fmt;
use std::sync::LazyLock;

use ash::vk;
use spirula_base::{Error, Result};

use crate::gpu::Attempt;

const CHOICE: &str = "SPIRULA_VULKAN_DEVICE";
const OTHER_ENGINE: &str = "or use `--engine jit`, which needs no device";
pub const VULKAN_1_4: u32 = vk::make_api_version(0, 1, 4, 0);

/// Never unloaded, since a driver's threads may outlive a cancelled run.
static LOADER: LazyLock<Result<ash::Entry>> = LazyLock::new(|| {
    // SAFETY: the system's Vulkan loader is trusted to implement Vulkan.
    unsafe { ash::Entry::load() }.map_err(|error| {
        Error::system(format!("cannot open the Vulkan loader: {error}")).with_help(format!(
            "install the loader (libvulkan1 on Debian) and a driver, {OTHER_ENGINE}"
        ))
    })
});

pub fn loader() -> Result<&'static ash::Entry> {
    LOADER.as_ref().map_err(Error::clone)
}

pub struct Instance(pub ash::Instance);

/// What the choice of a device goes by.
pub struct Candidate {
    pub name: String,
    api_version: u32,
    kind: vk::PhysicalDeviceType,
    /// Whether it has Vulkan 1.2 and a compute queue.
    pub usable: bool,
}

impl Candidate {
    /// Its version of Vulkan, as in `1.3`.
    pub fn version(&self) -> String {
        let [major, minor] =
            [vk::api_version_major, vk::api_version_minor].map(|part| part(self.api_version));
        format!("{major}.{minor}")
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lack = if self.usable {
            ""
        } else {
            ", without the 1.2 or the compute queue that spirula needs"
        };
        write!(f, "{}, Vulkan {}{lack}", self.name, self.version())
    }
}

impl Instance {
    pub fn new() -> Result<Self> {
        let loader = loader()?;
        // SAFETY: the call takes no handles.
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) }
            .attempt("list the loader's extensions")?;
        let application =
            vk::ApplicationInfo::default().application_name(c"spirula").api_version(VULKAN_1_4);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // MoltenVK is listed only on request.
        let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
        if lists(&offered, ash::khr::portability_enumeration::NAME) {
            info = info
                .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
                .enabled_extension_names(&portability);
        }
        // SAFETY: everything that `info` points to outlives the call.
        match unsafe { loader.create_instance(&info, None) } {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => Err(no_device()),
            instance => instance.map(Self).attempt("start"),
        }
    }

    /// There is at least one.
    pub fn devices(&self) -> Result<(Vec<vk::PhysicalDevice>, Vec<Candidate>)> {
        // SAFETY: the instance is alive.
        let devices = match unsafe { self.0.enumerate_physical_devices() } {
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            devices => devices.attempt("list its devices")?,
        };
        let candidates: Vec<_> = devices.iter().map(|&device| self.candidate(device)).collect();
        if devices.is_empty() { Err(no_device()) } else { Ok((devices, candidates)) }
    }

    /// The device to use, and its compute queue family.
    pub fn choose(&self) -> Result<(vk::PhysicalDevice, u32)> {
        let (devices, candidates) = self.devices()?;
        let wanted = std::env::var(CHOICE).ok().filter(|wanted| !wanted.is_empty());
        let device = devices[choose(&candidates, wanted.as_deref())?];
        Ok((device, self.compute_family(device).expect("a usable device computes")))
    }

    fn candidate(&self, device: vk::PhysicalDevice) -> Candidate {
        // SAFETY: the device is one of this instance.
        let properties = unsafe { self.0.get_physical_device_properties(device) };
        Candidate {
            name: device_name(&properties),
            api_version: properties.api_version,
            kind: properties.device_type,
            usable: properties.api_version >= vk::API_VERSION_1_2
                && self.compute_family(device).is_some(),
        }
    }

    fn compute_family(&self, device: vk::PhysicalDevice) -> Option<u32> {
        // SAFETY: the device is one of this instance.
        let families = unsafe { self.0.get_physical_device_queue_family_properties(device) };
        let computes = |family: &vk::QueueFamilyProperties| {
            family.queue_flags.contains(vk::QueueFlags::COMPUTE)
        };
        families.iter().position(computes).map(|index| index as u32)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the one device made from it owns it, and is destroyed first.
        unsafe { self.0.destroy_instance(None) }
    }
}

pub fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

pub fn device_name(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

fn no_device() -> Error {
    Error::system("there is no Vulkan device").with_help(format!(
        "install your GPU's Vulkan driver or Mesa's lavapipe (mesa-vulkan-drivers on Debian), {OTHER_ENGINE}"
    ))
}

/// The index of the best candidate among those that `wanted`, an index or part of a name, allows.
fn choose(candidates: &[Candidate], wanted: Option<&str>) -> Result<usize> {
    use vk::PhysicalDeviceType as Kind;
    const BEST_FIRST: [Kind; 4] =
        [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::CPU];

    let allowed = |&(index, candidate): &(usize, &Candidate)| {
        wanted.is_none_or(|wanted| match wanted.parse::<usize>() {
            Ok(number) if number < candidates.len() => number == index,
            Ok(0..=9) => false,
            _ => candidate.name.to_lowercase().contains(&wanted.to_lowercase()),
        })
    };
    let rank = |(_, candidate): &(usize, &Candidate)| {
        let place = BEST_FIRST.iter().position(|&kind| kind == candidate.kind);
        (!candidate.usable, place.unwrap_or(BEST_FIRST.len()))
    };
    let error = match candidates.iter().enumerate().filter(allowed).min_by_key(rank) {
        Some((index, Candidate { usable: true, .. })) => return Ok(index),
        Some((_, Candidate { name, .. })) => {
            Error::unsupported(format!("{name} lacks Vulkan 1.2 or a compute queue"))
                .with_help(format!("update its driver, {OTHER_ENGINE}"))
        }
        None => Error::usage(format!("{CHOICE}={} matches no device", wanted.unwrap_or_default())),
    };
    Err(candidates.iter().enumerate().fold(error, |error, (index, candidate)| {
        error.with_note(format!("device {index} is {}", candidate.name))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> [Candidate; 4] {
        use vk::PhysicalDeviceType as Kind;
        [
            ("llvmpipe (LLVM 21)", Kind::CPU, true),
            ("GeForce GT 430", Kind::DISCRETE_GPU, false),
            ("Intel Graphics", Kind::INTEGRATED_GPU, true),
            ("GeForce RTX 4090", Kind::DISCRETE_GPU, true),
        ]
        .map(|(name, kind, usable)| Candidate {
            name: name.into(),
            api_version: VULKAN_1_4,
            kind,
            usable,
        })
    }

    #[test]
    fn a_usable_discrete_device_comes_first() {
        assert_eq!(choose(&machine(), None), Ok(3));
        assert_eq!(choose(&machine()[..3], None), Ok(2));
    }

    #[test]
    fn an_index_or_part_of_a_name_chooses() {
        let chosen =
            ["0", "2", "LLVMpipe", "geforce", "4090"].map(|it| choose(&machine(), Some(it)));
        assert_eq!(chosen, [0, 2, 0, 3, 3].map(Ok));
    }

    #[test]
    fn a_bad_choice_lists_the_devices() {
        let error = choose(&machine(), Some("4")).unwrap_err().to_string();
        assert!(error.starts_with("SPIRULA_VULKAN_DEVICE=4 matches no device; device 0 is llvm"));
        let error = choose(&machine(), Some("1")).unwrap_err();
        assert_eq!(error.message(), "GeForce GT 430 lacks Vulkan 1.2 or a compute queue");
    }
}
