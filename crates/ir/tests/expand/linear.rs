//! Vectors and matrices, on small integers, for which every step is exact.

use rand::Rng;
use spirula_ir::Op;
use spirula_spirv::Decoration;

use crate::formula::example;
use crate::samples::*;

fn small_integers(count: usize, seed: usize) -> Vec<f64> {
    let mut rng = rng();
    std::iter::repeat_with(|| rng.random_range(-3..=3).into()).skip(seed * 16).take(count).collect()
}

/// The product of two matrices that are stored column by column and share `inner`.
fn multiply(a: &[f64], b: &[f64], inner: usize) -> Vec<f64> {
    let rows = a.len() / inner;
    let entry = |column: &[f64], row| (0..inner).map(|k| a[k * rows + row] * column[k]).sum();
    b.chunks(inner).flat_map(|column| (0..rows).map(move |row| entry(column, row))).collect()
}

#[test]
fn products_of_every_shape_are_matrix_products() {
    for (format, [rows, columns]) in
        FORMATS.into_iter().flat_map(|format| pairs(&[2, 3, 4]).map(move |shape| (format, shape)))
    {
        for (op, signature, [left, inner, right]) in [
            (Op::Dot, "TxR TxR -> T", [1, rows, 1]),
            (Op::VectorTimesScalar, "TxR T -> TxR", [rows, 1, 1]),
            (Op::MatrixTimesScalar, "TxRxC T -> TxRxC", [rows * columns, 1, 1]),
            (Op::MatrixTimesVector, "TxRxC TxC -> TxR", [rows, columns, 1]),
            (Op::VectorTimesMatrix, "TxR TxRxC -> TxC", [1, rows, columns]),
            (Op::OuterProduct, "TxR TxC -> TxRxC", [rows, 1, columns]),
            (Op::MatrixTimesMatrix, "TxRx3 Tx3xC -> TxRxC", [rows, 3, columns]),
        ] {
            let signature = signature
                .replace('T', &format.to_string())
                .replace('R', &rows.to_string())
                .replace('C', &columns.to_string());
            let (a, b) = (small_integers(left * inner, 0), small_integers(inner * right, 1));
            let actual = example(op, &signature).formula().numbers(&[&a[..], &b].concat());
            assert_eq!(actual, multiply(&a, &b, inner), "{op} {signature}");
        }
    }
}

#[test]
fn a_dot_product_is_fused_in_order_unless_that_is_forbidden() {
    let dot = example(Op::Dot, "f32x2 f32x2 -> f32");
    let near_one = 1.0 + 2f64.powi(-12);
    let operands = [-1.0, near_one, 1.0, near_one];
    assert_eq!(dot.formula().number(&operands), 2f64.powi(-11) + 2f64.powi(-24));
    assert_eq!(
        dot.decorated(Decoration::NoContraction, &[]).formula().number(&operands),
        2f64.powi(-11)
    );
}

/// By Leibniz's formula: a sum over every way to pick a row in each column.
fn determinant(matrix: &[f64], size: usize) -> f64 {
    let term = |code: usize| {
        let row = |column| code / size.pow(column as u32) % size;
        let order = |column| (0..column).map(move |earlier| row(column).cmp(&row(earlier)) as i32);
        let sign: i32 = (0..size).flat_map(order).product();
        f64::from(sign)
            * (0..size).map(|column| matrix[column * size + row(column)]).product::<f64>()
    };
    (0..size.pow(size as u32)).map(term).sum()
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    for (size, seed) in (2..=4).flat_map(|size| (0..20).map(move |seed| (size, seed))) {
        let (ty, matrix) = (format!("f64x{size}x{size}"), small_integers(size * size, seed));
        let expected = determinant(&matrix, size);
        assert_eq!(
            example(Op::Determinant, &format!("{ty} -> f64")).formula().number(&matrix),
            expected
        );
        let inverse =
            example(Op::MatrixInverse, &format!("{ty} -> {ty}")).formula().numbers(&matrix);
        for (at, entry) in multiply(&matrix, &inverse, size).into_iter().enumerate() {
            assert!(
                expected == 0.0 || (entry - f64::from(at % (size + 1) == 0)).abs() < 1e-12,
                "{matrix:?}"
            );
        }
    }
}

#[test]
fn geometry_follows_its_definitions() {
    for format in FORMATS {
        for (op, signature, operands, expected) in [
            (
                Op::Transpose,
                "Tx3x2 -> Tx2x3",
                &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0][..],
                &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0][..],
            ),
            (Op::Length, "T -> T", &[-3.0], &[3.0]),
            (Op::Length, "Tx3 -> T", &[200.0, -300.0, 600.0], &[700.0]),
            (Op::Distance, "Tx2 Tx2 -> T", &[1.0, 1.0, 4.0, -3.0], &[5.0]),
            (Op::Normalize, "Tx2 -> Tx2", &[300.0, -400.0], &[0.6, -0.8]),
            (Op::Normalize, "T -> T", &[-7.0], &[-1.0]),
            (Op::Cross, "Tx3 Tx3 -> Tx3", &[1.0, 2.0, 3.0, 4.0, 5.0, 7.0], &[-1.0, 5.0, -3.0]),
            (Op::FaceForward, "Tx2 Tx2 Tx2 -> Tx2", &[1.0, 2.0, 1.0, 0.0, -1.0, 5.0], &[1.0, 2.0]),
            (Op::FaceForward, "Tx2 Tx2 Tx2 -> Tx2", &[1.0, 2.0, 1.0, 0.0, 0.0, 5.0], &[-1.0, -2.0]),
            (Op::Reflect, "Tx2 Tx2 -> Tx2", &[3.0, -4.0, 0.0, 1.0], &[3.0, 4.0]),
            (Op::Refract, "Tx2 Tx2 f32 -> Tx2", &[1.0, -2.0, 0.0, 1.0, 4.0], &[4.0, -7.0]),
            (Op::Refract, "Tx2 Tx2 T -> Tx2", &[1.0, -0.5, 0.0, 1.0, 2.0], &[0.0, 0.0]),
        ] {
            let actual = example(op, &signature.replace('T', &format.to_string()))
                .formula()
                .numbers(operands);
            assert_eq!(
                actual,
                expected.iter().map(|&x| round(format, x)).collect::<Vec<_>>(),
                "{op} in {format}"
            );
        }
    }
}
