//! Compiles a kernel once, and runs it on several inputs: `cargo run --example rms_norm`.

use spirula::{Dispatch, Engine, EngineKind, Kernel, Specialization};

const WIDTH: usize = 4096;
const EPSILON: f32 = 1e-5;

fn main() -> spirula::Result<()> {
    let engine = Engine::new(EngineKind::Jit)?;
    let kernel = Kernel::from_bytes("rms_norm.comp", include_bytes!("rms-norm/rms_norm.comp"))?;
    let pipeline = engine.compile(&kernel, &Specialization::new().subgroup_size(16))?;

    let mut weight = vec![1f32; WIDTH];
    for rows in [1, 8, 64] {
        let mut x: Vec<f32> = (0..rows * WIDTH).map(|index| (index % 97) as f32 - 40.0).collect();
        let mut y = vec![0f32; x.len()];
        let dispatch = Dispatch::new([rows as u32, 1, 1])
            .buffer(0, &mut x)
            .buffer(1, &mut weight)
            .buffer(2, &mut y)
            .push(WIDTH as u32)
            .push(EPSILON);
        pipeline.run(&dispatch)?;

        let mean_square =
            y.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / y.len() as f64;
        println!("{rows:2} rows of {WIDTH}: the mean square is now {mean_square:.4}");
    }
    Ok(())
}
