//! The conversion of a cooperative vector's matrix, on the host or in a command.

use spirula_base::FloatFormat;
use spirula_runtime::Memory;

/// Changes the type and the layout of a cooperative vector's matrix.
pub struct Conversion {
    pub rows: u64,
    pub columns: u64,
    pub from: Matrix,
    pub to: Matrix,
}

/// How a matrix lies in memory.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub element_bytes: u32,
    /// Unless its elements are integers.
    pub format: Option<FloatFormat>,
    /// In bytes, to the next row and to the next column.
    pub steps: [u64; 2],
}

impl Conversion {
    /// Up to the end of the last element.
    pub fn size(&self, matrix: Matrix) -> u64 {
        match self.rows.min(self.columns) {
            0 => 0,
            _ => matrix
                .offset(self.rows - 1, self.columns - 1)
                .saturating_add(matrix.element_bytes.into()),
        }
    }

    pub fn run(&self, source: Memory, target: Memory) {
        let Self { rows, columns, from, to } = *self;
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let bits = source.load(from.offset(row, column), from.element_bytes);
            let bits = match from.format.zip(to.format).filter(|(from, to)| from != to) {
                Some((from, to)) => encode(to, from.decode(bits)),
                None => bits,
            };
            target.store(to.offset(row, column), to.element_bytes, bits);
        }
    }
}

impl Matrix {
    fn offset(self, row: u64, column: u64) -> u64 {
        row.saturating_mul(self.steps[0]).saturating_add(column.saturating_mul(self.steps[1]))
    }
}

/// A float of 8 bits saturates, as it does when a kernel interprets its input as one.
fn encode(format: FloatFormat, value: f64) -> u64 {
    let bits = format.encode(value);
    let overflows = !value.is_nan() && !format.decode(bits).is_finite();
    // The largest finite value is the pattern just below that of an overflow.
    bits - u64::from(overflows && format.bits == 8)
}
