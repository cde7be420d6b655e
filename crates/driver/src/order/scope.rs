//! The stages and accesses that a compute queue has, and the flags that name them.

use ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Flags};
use enumset::{EnumSet, EnumSetType};

const CONVERT: Flags = Flags::from_raw(1 << 44);

#[derive(Debug, EnumSetType)]
pub enum Stage {
    /// Reads the counts of an indirect dispatch, and is logically before `Compute`.
    Indirect,
    Compute,
    Copy,
    Clear,
    /// Of a cooperative vector's matrix.
    Convert,
}

/// A kind of access in a stage.
#[derive(Debug, EnumSetType)]
pub enum Use {
    IndirectRead,
    UniformRead,
    StorageRead,
    StorageWrite,
    CopyRead,
    CopyWrite,
    ClearWrite,
    ConvertRead,
    ConvertWrite,
}

pub type Stages = EnumSet<Stage>;
pub type Uses = EnumSet<Use>;

/// One side of a dependency.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    /// With those that are logically earlier on the first side, and later on the second.
    pub stages: Stages,
    pub uses: Uses,
}

impl Stage {
    pub const COUNT: usize = Stages::variant_count() as usize;

    fn flags(self) -> Flags {
        Flags::ALL_COMMANDS
            | match self {
                Self::Indirect => Flags::DRAW_INDIRECT,
                Self::Compute => Flags::COMPUTE_SHADER,
                Self::Copy => Flags::COPY | Flags::ALL_TRANSFER,
                Self::Clear => Flags::CLEAR | Flags::ALL_TRANSFER,
                Self::Convert => CONVERT,
            }
    }

    /// The flag that both generations of barriers have for it, if there is one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Indirect => "VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT",
            Self::Compute => "VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT",
            Self::Copy | Self::Clear => "VK_PIPELINE_STAGE_TRANSFER_BIT",
            Self::Convert => "VK_PIPELINE_STAGE_2_CONVERT_COOPERATIVE_VECTOR_MATRIX_BIT_NV",
        }
    }
}

impl Use {
    pub fn stage(self) -> Stage {
        match self {
            Self::IndirectRead => Stage::Indirect,
            Self::UniformRead | Self::StorageRead | Self::StorageWrite => Stage::Compute,
            Self::CopyRead | Self::CopyWrite => Stage::Copy,
            Self::ClearWrite => Stage::Clear,
            Self::ConvertRead | Self::ConvertWrite => Stage::Convert,
        }
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::StorageWrite | Self::CopyWrite | Self::ClearWrite | Self::ConvertWrite)
    }

    /// Its flags apart from `MEMORY_READ` and `MEMORY_WRITE`, and the name of one that both generations have.
    fn access(self) -> (Access, &'static str) {
        match self {
            Self::IndirectRead => {
                (Access::INDIRECT_COMMAND_READ, "VK_ACCESS_INDIRECT_COMMAND_READ_BIT")
            }
            Self::UniformRead => (Access::UNIFORM_READ, "VK_ACCESS_UNIFORM_READ_BIT"),
            Self::StorageRead => {
                (Access::SHADER_READ | Access::SHADER_STORAGE_READ, "VK_ACCESS_SHADER_READ_BIT")
            }
            Self::StorageWrite => {
                (Access::SHADER_WRITE | Access::SHADER_STORAGE_WRITE, "VK_ACCESS_SHADER_WRITE_BIT")
            }
            _ if self.writes() => (Access::TRANSFER_WRITE, "VK_ACCESS_TRANSFER_WRITE_BIT"),
            _ => (Access::TRANSFER_READ, "VK_ACCESS_TRANSFER_READ_BIT"),
        }
    }

    pub fn name(self) -> &'static str {
        self.access().1
    }

    fn is_in(self, access: Access) -> bool {
        let any = if self.writes() { Access::MEMORY_WRITE } else { Access::MEMORY_READ };
        access.intersects(self.access().0 | any)
    }
}

impl Scope {
    pub const ALL: Self = Self { stages: Stages::all(), uses: Uses::all() };

    /// From `srcStageMask` and `srcAccessMask`.
    pub fn first(flags: Flags, access: Access) -> Self {
        Self::of(flags, access, Flags::BOTTOM_OF_PIPE, [Stage::Compute, Stage::Indirect])
    }

    /// From `dstStageMask` and `dstAccessMask`.
    pub fn second(flags: Flags, access: Access) -> Self {
        Self::of(flags, access, Flags::TOP_OF_PIPE, [Stage::Indirect, Stage::Compute])
    }

    /// A semaphore's wait, which reveals memory to every access of its stages.
    pub fn of_wait(flags: Flags) -> Self {
        let Self { stages, .. } = Self::second(flags, Access::NONE);
        Self { stages, uses: Uses::all().iter().filter(|it| stages.contains(it.stage())).collect() }
    }

    /// `end` stands for every stage, and one stage brings another. Neither adds any access.
    fn of(flags: Flags, access: Access, end: Flags, [one, another]: [Stage; 2]) -> Self {
        let named =
            Stages::from_iter(Stages::all().iter().filter(|it| flags.intersects(it.flags())));
        let stages = match (flags.contains(end), named.contains(one)) {
            (true, _) => Stages::all(),
            (_, true) => named | another,
            _ => named,
        };
        let uses = Uses::all().iter().filter(|it| named.contains(it.stage()) && it.is_in(access));
        Self { stages, uses: uses.collect() }
    }
}
