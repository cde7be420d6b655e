//! A Vulkan program that copies a kernel's results back, and without `--barrier` does not wait for them.

mod vulkan;

use ash::vk::{AccessFlags as Access, PipelineStageFlags as Stage};

use self::vulkan::{Gpu, Result};

fn main() -> Result<()> {
    let compiler = spirula::Compiler::new().debug_info(true);
    let module = compiler.compile("square.comp", include_str!("square.comp"))?;
    let gpu = Gpu::open()?;
    let square = gpu.pipeline("square", module.words(), 1, 0)?;
    let (squares, readback) = (gpu.buffer("squares", &[0; 16])?, gpu.buffer("readback", &[0; 16])?);

    gpu.run(|commands| {
        commands.dispatch(&square, &[squares.whole()], &[], [1, 1, 1]);
        if std::env::args().any(|argument| argument == "--barrier") {
            commands.barrier(
                (Stage::COMPUTE_SHADER, Access::SHADER_WRITE),
                (Stage::TRANSFER, Access::TRANSFER_READ),
            );
        }
        commands.copy(&squares, &readback);
        commands
            .barrier((Stage::TRANSFER, Access::TRANSFER_WRITE), (Stage::HOST, Access::HOST_READ));
    })?;
    let bytes = readback.read();
    println!(
        "{:?}",
        Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)))
    );
    Ok(())
}
