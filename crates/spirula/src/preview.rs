//! Buffers and comparisons in a few lines of text.

use spirula_job::{Comparison, Contents, Difference};

/// The first and last elements, of the first and last rows if there are rows.
pub fn rows(contents: &Contents) -> Vec<String> {
    let count = contents.count();
    let width = contents.shape.last().copied().filter(|&width| width > 1).unwrap_or(count.max(1));
    let row = |row: u64| {
        let element = |column| contents.dtype.show(contents.element(row * width + column));
        let head = if width == count { 12 } else { 5 };
        format!("[{}]", abridged(width, head, 2, element).join(", "))
    };
    abridged(count / width, 2, 1, row)
}

fn abridged(count: u64, head: u64, tail: u64, show: impl Fn(u64) -> String) -> Vec<String> {
    if count <= head + tail + 2 {
        return (0..count).map(show).collect();
    }
    let gap = ["...".to_owned()];
    (0..head).map(&show).chain(gap).chain((count - tail..count).map(&show)).collect()
}

pub fn verdict(comparison: &Comparison) -> Vec<String> {
    let Comparison { count, mismatches, max_error, worst, .. } = comparison;
    match worst {
        None => vec![format!("ok: all {count} elements are exactly as expected")],
        Some(worst) if *mismatches == 0 => vec![format!(
            "ok: all {count} elements are as expected (largest error {max_error:.1e}, {:.0}% of the tolerance used)",
            worst.tolerance_used * 100.0
        )],
        Some(worst) => {
            let verdict = format!("MISMATCH: {mismatches} of {count} elements differ");
            [verdict, describe(worst)].into_iter().chain(likely_cause(comparison)).collect()
        }
    }
}

/// For the two mismatches that a newcomer meets first.
pub fn likely_cause(comparison: &Comparison) -> Option<String> {
    let Difference { got: (dtype, _), want: (_, want), error, allowed, .. } =
        *comparison.worst.as_ref()?;
    let cause = if comparison.zeros == comparison.mismatches {
        "every wrong element is zero, so perhaps it was never written: are there enough workgroups?"
    } else if dtype.is_float() && allowed == 0.0 && error < want.to_f64().abs() / 100.0 {
        "so small an error may be rounding: allow for it with --rtol and --atol, or in the job"
    } else {
        return None;
    };
    Some(cause.into())
}

pub fn describe(worst: &Difference) -> String {
    let Difference { index, coordinates, error, allowed, .. } = worst;
    let at = if coordinates.len() > 1 { format!(", at {coordinates:?}") } else { String::new() };
    let [got, want] = [worst.got, worst.want].map(|(dtype, number)| dtype.show(number));
    let by = match (error.is_finite(), *allowed > 0.0) {
        (true, true) => format!(" (error {error:.2e}, tolerance {allowed:.2e})"),
        (true, false) => format!(" (error {error:.2e}, no tolerance)"),
        (false, _) => String::new(),
    };
    format!("the worst is index {index}{at}: got {got}, expected {want}{by}")
}
