//! Cooperative matrices and vectors. The numbers are small integers, so that every sum is exact.

use std::ffi::CStr;

use ash::khr::cooperative_matrix;

use crate::client::newer::{CONVERSION_STAGE, Conversion, VECTORS};
use crate::client::*;

/// The validation layer knows the 8-bit floats only by their later extension.
const EXTENSIONS: [&CStr; 2] = [VECTORS, c"VK_EXT_shader_float8"];

const F16: i32 = 0;
const F32: i32 = 1;
const E4M3: i32 = 1000491002;
const E5M2: i32 = 1000491003;
const ROW_MAJOR: i32 = 0;
const COLUMN_MAJOR: i32 = 1;
const INFERENCING: i32 = 2;
const TRAINING: i32 = 3;

/// The bits of a half, for zero or a normal number that it holds exactly.
fn half(value: f32) -> u16 {
    let bits = value.to_bits();
    (bits >> 16 & 0x8000 | (bits >> 13 & 0x3ffff).saturating_sub(112 << 10)) as u16
}

fn numbers(count: u32, step: u32) -> Vec<f32> {
    (0..count).map(|index| (index * step % 11) as f32 - 5.0).collect()
}

fn halves(values: &[f32]) -> Vec<u16> {
    values.iter().copied().map(half).collect()
}

fn product(a: &[f32], b: &[f32], [m, n, k]: [u32; 3]) -> Vec<f32> {
    let term = |at: u32, i| a[(at / n * k + i) as usize] * b[(i * n + at % n) as usize];
    (0..m * n).map(|at| (0..k).fold(0.0, |sum, i| sum + term(at, i))).collect()
}

#[test]
fn matrices_of_a_listed_shape_are_multiplied() {
    for profile in ["", "nvidia", "amd", "intel", "mali"] {
        let gpu = Gpu::with(&[(variable::PROFILE, profile)], &[cooperative_matrix::NAME]);
        let shapes = gpu.instance.matrix_shapes();
        let is_usual = |it: &&vk::CooperativeMatrixPropertiesKHR| {
            [it.a_type, it.b_type, it.c_type, it.result_type].map(|it| it.as_raw())
                == [F16, F16, F32, F32]
                && it.scope == vk::ScopeKHR::SUBGROUP
        };
        let shape = shapes.iter().find(is_usual).unwrap();
        let [m, n, k] = [shape.m_size, shape.n_size, shape.k_size];
        let size =
            gpu.instance.more_properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        let source = format!(
            "layout(local_size_x = {size}) in;
            layout(binding = 0) buffer A {{ float16_t a[]; }};
            layout(binding = 1) buffer B {{ float16_t b[]; }};
            layout(binding = 2) buffer C {{ float c[]; }};
            void main() {{
                coopmat<float16_t, gl_ScopeSubgroup, {m}, {k}, gl_MatrixUseA> left;
                coopmat<float16_t, gl_ScopeSubgroup, {k}, {n}, gl_MatrixUseB> right;
                coopmat<float, gl_ScopeSubgroup, {m}, {n}, gl_MatrixUseAccumulator> sum;
                coopMatLoad(left, a, 0, {k}, gl_CooperativeMatrixLayoutRowMajor);
                coopMatLoad(right, b, 0, {n}, gl_CooperativeMatrixLayoutRowMajor);
                coopMatLoad(sum, c, 0, {n}, gl_CooperativeMatrixLayoutRowMajor);
                coopMatStore(coopMatMulAdd(left, right, sum), c, 0, {n}, gl_CooperativeMatrixLayoutRowMajor);
            }}"
        );
        let (a, b, c) = (numbers(m * k, 3), numbers(k * n, 7), gpu.zeros((m * n) as usize));
        let buffers = [gpu.buffer(&halves(&a)), gpu.buffer(&halves(&b)), c].map(Buffer::whole);
        gpu.record().bind(gpu.kernel_on(&source, &buffers)).dispatch(1).run();
        assert_eq!(c.memory.read::<f32>(), product(&a, &b, [m, n, k]), "{profile}");
    }
}

#[test]
fn the_required_types_of_vectors_are_listed() {
    let (i8, i32, u32, packed) = (3, 5, 9, 1000491000);
    let listed = Instance::new(&[]).vector_types();
    for types in [
        [F16; 5],
        [u32, packed, i8, i32, i32],
        [i8, i8, i8, i32, i32],
        [F32, i8, i8, i32, i32],
        [F16, E4M3, E4M3, F16, F16],
        [F16, E5M2, E5M2, F16, F16],
    ] {
        assert!(listed.contains(&types), "{types:?}");
    }
}

/// From rows of floats.
fn conversion(
    rows: u32,
    columns: u32,
    to_type: i32,
    to_layout: i32,
    to_stride: usize,
) -> Conversion {
    Conversion {
        rows,
        columns,
        to_type,
        to_layout,
        to_stride,
        from_size: 4 * (rows * columns) as usize,
        from_type: F32,
        from_layout: ROW_MAJOR,
        from_stride: 4 * columns as usize,
        ..Default::default()
    }
}

fn convert_on_host(gpu: &Gpu, conversion: Conversion, from: &[u8]) -> Vec<u8> {
    let mut to = vec![0; gpu.convert(conversion, 0)];
    let places =
        Conversion { from: from.as_ptr() as u64, to: to.as_mut_ptr() as u64, ..conversion };
    assert_eq!(gpu.convert(places, to.len()), to.len());
    to
}

#[test]
fn the_host_transposes_a_matrix_and_rounds_it_to_the_nearest_even() {
    let gpu = Gpu::with(&[], &EXTENSIONS);
    // Above 2048 the halves are two apart.
    let rows = [1.0f32, 2049.0, 2051.0, -0.5, 2049.5, 6.0];
    let bytes =
        convert_on_host(&gpu, conversion(2, 3, F16, COLUMN_MAJOR, 16), bytemuck::cast_slice(&rows));
    for (column, expected) in [[1.0, -0.5], [2048.0, 2050.0], [2052.0, 6.0]].iter().enumerate() {
        assert_eq!(bytes[16 * column..][..4], *bytemuck::cast_slice::<_, u8>(&halves(expected)));
    }
}

#[test]
fn floats_of_eight_bits_saturate_and_halves_do_not() {
    let gpu = Gpu::with(&[], &EXTENSIONS);
    let row = [448.0f32, 500.0, -1e6, f32::INFINITY];
    let converted = |kind| {
        convert_on_host(&gpu, conversion(1, 4, kind, INFERENCING, 0), bytemuck::cast_slice(&row))
    };
    // The largest are S.1111.110, which is 448, and S.11110.11, which is 57344.
    assert_eq!(converted(E4M3), [0x7E, 0x7E, 0xFE, 0x7E]);
    assert_eq!(converted(E5M2), [0x5F, 0x60, 0xFB, 0x7B]);
    assert_eq!(converted(F16)[4..], [0x00, 0xFC, 0x00, 0x7C]);
}

#[test]
fn a_kernel_multiplies_by_a_matrix_that_the_host_or_the_device_converted() {
    let (rows, columns) = (8, 16);
    let (matrix, vector) = (numbers(rows * columns, 3), numbers(columns, 7));
    let gpu = Gpu::with(&[(variable::CHECK, "1"), (variable::REORDER, "1")], &EXTENSIONS);
    for (kind, layout, stride) in [
        (F16, ROW_MAJOR, 48),
        (F16, COLUMN_MAJOR, 32),
        (F16, INFERENCING, 0),
        (F16, TRAINING, 0),
        (E4M3, INFERENCING, 0),
        (E5M2, INFERENCING, 0),
    ] {
        let source = format!(
            "WORDS(0, matrix); WORDS(1, x); WORDS(2, y);
            void main() {{
                coopvecNV<float16_t, {columns}> vector;
                coopvecNV<float16_t, {rows}> result;
                coopVecLoadNV(vector, x, 0);
                coopVecMatMulNV(result, vector, {kind}, matrix, 0, {kind},
                    {rows}, {columns}, {layout}, false, {stride});
                coopVecStoreNV(result, y, 0);
            }}"
        );
        let conversion = conversion(rows, columns, kind, layout, stride);
        let converted = convert_on_host(&gpu, conversion, bytemuck::cast_slice(&matrix));
        for on_device in [false, true] {
            // A kernel reads matrices in whole pieces of 16 bytes.
            let weights = gpu.zeros(converted.len().next_multiple_of(16) / 4);
            let (x, y, commands) = (gpu.buffer(&halves(&vector)), gpu.zeros(4), gpu.record());
            if on_device {
                let (from, to) = (gpu.buffer(&matrix).address, weights.address);
                commands.convert(Conversion { from, to, ..conversion }, converted.len());
                let from = (CONVERSION_STAGE, Access::TRANSFER_WRITE);
                commands.barrier(Generation::Second, Dependency { from, ..Dependency::full() });
            } else {
                weights.memory.write(&converted);
            }
            commands
                .bind(gpu.kernel_on(&source, &[weights, x, y].map(Buffer::whole)))
                .dispatch(1)
                .run();
            let expected = halves(&product(&matrix, &vector, [rows, 1, columns]));
            assert_eq!(y.memory.read::<u16>(), expected, "{kind}, {layout}, {on_device}");
        }
    }
    let report = gpu.finish();
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
}

#[test]
fn a_matrix_comes_back_from_an_optimal_layout() {
    let gpu = Gpu::with(&[], &EXTENSIONS);
    let matrix = numbers(5 * 7, 3);
    for (from_type, from_layout) in [(F16, TRAINING), (E4M3, INFERENCING)] {
        let there = conversion(5, 7, from_type, from_layout, 0);
        let bytes = convert_on_host(&gpu, there, bytemuck::cast_slice(&matrix));
        let back = conversion(5, 7, F32, ROW_MAJOR, 28);
        let back =
            Conversion { from_type, from_layout, from_size: bytes.len(), from_stride: 0, ..back };
        assert_eq!(convert_on_host(&gpu, back, &bytes), bytemuck::cast_slice::<_, u8>(&matrix));
    }
}
