//! An instance with its own settings and journal.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::sync::{Mutex, OnceLock};
use std::{env, fs, mem, thread};

use ash::ext::debug_utils;
use ash::vk;
use spirula_exec::{Summary, variable};
use tempfile::TempDir;

/// Variables and their values. That of `CAPTURE` is a folder within the instance's own.
pub type Settings<'a> = &'a [(&'a str, &'a str)];
type Complaints = Mutex<Vec<String>>;

const VARIABLES: [&str; 11] = {
    use variable::*;
    [
        PROFILE,
        SUBGROUP_SIZE,
        THREADS,
        CHECK,
        MAX_STEPS,
        ONLY,
        REORDER,
        CAPTURE,
        DISPATCHES,
        MODULES,
        JOURNAL,
    ]
};

pub struct Instance {
    raw: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub entry: &'static ash::Entry,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    complaints: Box<Complaints>,
    folder: Option<TempDir>,
}

/// What an instance left behind.
pub struct Report {
    summary: Summary,
    _folder: TempDir,
}

fn uses_loader() -> bool {
    env::var_os("SPIRULA_TEST_LOADER").is_some()
}

fn entry() -> &'static ash::Entry {
    static ENTRY: OnceLock<ash::Entry> = OnceLock::new();
    ENTRY.get_or_init(|| {
        if uses_loader() {
            return call!(ash::Entry::load()).unwrap();
        }
        let function = spirula_driver::vk_icdGetInstanceProcAddr as *const ();
        // SAFETY: the loader's interface gives it the signature of `vkGetInstanceProcAddr`.
        let get_instance_proc_addr =
            unsafe { mem::transmute::<*const (), vk::PFN_vkGetInstanceProcAddr>(function) };
        call!(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }))
    })
}

unsafe extern "system" fn complain(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    complaints: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a message, and the list that outlives the messenger.
    let (text, complaints) =
        unsafe { (CStr::from_ptr((*data).p_message), &*complaints.cast::<Complaints>()) };
    complaints.lock().unwrap().push(text.to_string_lossy().into());
    vk::FALSE
}

impl Instance {
    pub fn new(settings: Settings) -> Self {
        Self::create(settings, true, &[]).unwrap()
    }

    /// Only a client that `is_correct` is shown to the validation layer.
    pub fn create(
        settings: Settings,
        is_correct: bool,
        extensions: &[&CStr],
    ) -> Result<Self, vk::Result> {
        static ENVIRONMENT: Mutex<()> = Mutex::new(());
        let folder = TempDir::new().unwrap();
        let journal = folder.path().join("journal");
        fs::write(&journal, "").unwrap();

        let guard = ENVIRONMENT.lock().unwrap_or_else(|poison| poison.into_inner());
        let values = VARIABLES.map(|name| match settings.iter().find(|it| it.0 == name) {
            _ if name == variable::JOURNAL => (name, journal.clone()),
            Some((_, value)) if name == variable::CAPTURE => (name, folder.path().join(value)),
            given => (name, given.map_or("", |it| it.1).into()),
        });
        for (name, value) in values.into_iter().chain([("SPIRULA_CACHE", "off".into())]) {
            // SAFETY: the first instance adds every name, before any Vulkan code runs. Later ones
            // only replace values, which leaves the table and the old strings in place for readers.
            unsafe { env::set_var(name, value) };
        }
        let validates = is_correct && uses_loader();
        let layers = Vec::from_iter(validates.then_some(c"VK_LAYER_KHRONOS_validation".as_ptr()));
        let extensions = extensions.iter().chain([&debug_utils::NAME]);
        let extensions = Vec::from_iter(extensions.map(|name| name.as_ptr()));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        let entry = entry();
        let raw = call!(entry.create_instance(&info, None))?;
        drop(guard);

        let complaints = Box::<Complaints>::default();
        let messenger = validates.then(|| {
            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            use vk::DebugUtilsMessageTypeFlagsEXT as Kind;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(Kind::GENERAL | Kind::VALIDATION | Kind::PERFORMANCE)
                .pfn_user_callback(Some(complain))
                .user_data((&raw const *complaints).cast_mut().cast());
            let utils = debug_utils::Instance::new(entry, &raw);
            call!(utils.create_debug_utils_messenger(&info, None)).unwrap()
        });
        let [physical] = call!(raw.enumerate_physical_devices())?[..] else {
            panic!("spirula should be the only device");
        };
        Ok(Self { raw, physical, entry, messenger, complaints, folder: Some(folder) })
    }

    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        call!(self.get_physical_device_properties(self.physical))
    }

    pub fn more_properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut part = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut part);
        call!(self.get_physical_device_properties2(self.physical, &mut all));
        part
    }

    pub fn more_features<T: vk::ExtendsPhysicalDeviceFeatures2 + Default>(&self) -> T {
        let mut part = T::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut part);
        call!(self.get_physical_device_features2(self.physical, &mut all));
        part
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        let all = call!(self.enumerate_device_extension_properties(self.physical)).unwrap();
        all.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
    }

    pub fn matrix_shapes(&self) -> Vec<vk::CooperativeMatrixPropertiesKHR<'static>> {
        let extension = ash::khr::cooperative_matrix::Instance::new(self.entry, self);
        let list = extension.fp().get_physical_device_cooperative_matrix_properties_khr;
        let mut count = 0;
        call!(list(self.physical, &mut count, std::ptr::null_mut())).result().unwrap();
        let mut shapes = vec![Default::default(); count as usize];
        call!(list(self.physical, &mut count, shapes.as_mut_ptr())).result().unwrap();
        shapes
    }

    /// What has been written so far.
    pub fn journal(&self) -> Summary {
        Summary::read(&self.folder.as_ref().unwrap().path().join("journal")).unwrap()
    }

    pub fn finish(mut self) -> Report {
        let folder = self.folder.take().unwrap();
        drop(self);
        Report { summary: Summary::read(&folder.path().join("journal")).unwrap(), _folder: folder }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if thread::panicking() {
            // Its device was abandoned, and may still complain.
            let complaints: &Complaints = Box::leak(mem::take(&mut self.complaints));
            return complaints.lock().unwrap().iter().for_each(|text| eprintln!("{text}"));
        }
        if let Some(messenger) = self.messenger {
            let utils = debug_utils::Instance::new(self.entry, self);
            call!(utils.destroy_debug_utils_messenger(messenger, None));
        }
        call!(self.destroy_instance(None));
        let complaints = self.complaints.lock().unwrap();
        assert!(complaints.is_empty(), "the validation layer says:\n{}", complaints.join("\n"));
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Deref for Report {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}
