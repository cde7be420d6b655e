//! Checks an `EXPECT` against the buffers.

use spirula_base::{Error, IndexVec};
use spirula_runtime::Buffer as Bytes;

use crate::data::Number;
use crate::script::{At, Buffer, BufferId, Expectation, Script, Test, Tolerance};

/// How far apart Amber lets two floats be that it calls equal.
const EQUAL_FLOATS: Tolerance = Tolerance::Percent(1e-6);

/// What is wrong, and the word of the script to blame if that is not the whole command.
pub(crate) type Failure = (Error, Option<At>);

pub(crate) fn check(
    script: &Script,
    contents: &IndexVec<BufferId, Bytes>,
    id: BufferId,
    expectation: &Expectation,
) -> Option<Failure> {
    let (buffer, bytes) = (&script.buffers[id], &contents[id][..]);
    match *expectation {
        Expectation::Values { offset, ref test, ref values } => {
            check_values(buffer, bytes, offset, test, values)
        }
        Expectation::SameAs(other) => {
            Some((check_same([buffer, &script.buffers[other]], [bytes, &contents[other]])?, None))
        }
        Expectation::CloseTo(other, tolerance) => {
            let square = |index| {
                let read = |bytes| buffer.ty.component.read(bytes, buffer.ty.offset(index));
                (read(bytes).as_float() - read(&contents[other]).as_float()).powi(2)
            };
            let error =
                ((0..buffer.count).map(square).sum::<f64>() / buffer.count.max(1) as f64).sqrt();
            let (name, other) = (&buffer.name, &script.buffers[other].name);
            let message = format!(
                "the root mean square error of `{name}` against `{other}` is {error}, which is above {tolerance}"
            );
            (error > tolerance || error.is_nan()).then(|| (Error::invalid(message), None))
        }
    }
}

fn check_values(
    Buffer { name, ty, .. }: &Buffer,
    bytes: &[u8],
    start: u64,
    test: &Test,
    values: &[(At, Number)],
) -> Option<Failure> {
    let mut wrong = (0..).zip(values).filter_map(|(index, &(at, want))| {
        let (offset, row) = (start + ty.offset(index), (index % ty.rows) as usize);
        let got = ty.component.read(bytes, offset);
        (!test.holds(got, want, row)).then_some((at, offset, row, got, want))
    });
    let (at, offset, row, got, want) = wrong.next()?;
    let (got, want, relation) =
        (ty.component.show(got), ty.component.show(want), test.relation(row));
    let error = Error::invalid(format!(
        "`{name}` has {got} at byte {offset}, but should have {relation}{want}"
    ));
    Some(match wrong.count() {
        0 => (error, Some(at)),
        more => (
            error.with_note(format!("{} of the {} values are wrong", more + 1, values.len())),
            Some(at),
        ),
    })
}

/// Padding counts too, as it does in Amber.
fn check_same([a, b]: [&Buffer; 2], bytes: [&[u8]; 2]) -> Option<Error> {
    let (component, width) = (a.ty.component, a.ty.component.bytes());
    let pairs = bytes[0].chunks(width).zip(bytes[1].chunks(width));
    let mut different = pairs.enumerate().filter(|(_, (a, b))| a != b);
    let offset = (different.next()?.0 * width) as u64;
    let [got, want] = bytes.map(|bytes| component.show(component.read(bytes, offset)));
    let (count, total) = (different.count() + 1, bytes[0].len() / width);
    let message = format!("`{}` has {got} at byte {offset}, but `{}` has {want}", a.name, b.name);
    Some(Error::invalid(message).with_note(format!("{count} of the {total} values differ")))
}

impl Test {
    fn holds(&self, got: Number, want: Number, row: usize) -> bool {
        let is_equal =
            got == want || matches!(got, Number::Float(_)) && EQUAL_FLOATS.allows(got, want);
        match self {
            Self::Equal => is_equal,
            Self::NotEqual => !is_equal,
            Self::Less => got < want,
            Self::AtMost => got <= want,
            Self::Greater => got > want,
            Self::AtLeast => got >= want,
            Self::Within(tolerances) => Tolerance::of_row(tolerances, row).allows(got, want),
        }
    }

    /// The words before the expected value.
    fn relation(&self, row: usize) -> String {
        match self {
            Self::Equal => String::new(),
            Self::NotEqual => "anything but ".into(),
            Self::Less => "less than ".into(),
            Self::AtMost => "at most ".into(),
            Self::Greater => "more than ".into(),
            Self::AtLeast => "at least ".into(),
            Self::Within(tolerances) => match Tolerance::of_row(tolerances, row) {
                Tolerance::Absolute(most) => format!("a value within {most:?} of "),
                Tolerance::Percent(most) => format!("a value within {most}% of "),
            },
        }
    }
}

impl Tolerance {
    fn of_row(tolerances: &[Self], row: usize) -> Self {
        *tolerances.get(row).unwrap_or(&tolerances[0])
    }

    fn allows(self, got: Number, want: Number) -> bool {
        let difference = match (got, want) {
            (Number::Int(got), Number::Int(want)) => got.abs_diff(want) as f64,
            _ => (got.as_float() - want.as_float()).abs(),
        };
        let (got, want) = (got.as_float(), want.as_float());
        match self {
            _ if !want.is_finite() => got == want || got.is_nan() && want.is_nan(),
            Self::Absolute(most) => difference <= most,
            Self::Percent(most) => difference <= most / 100.0 * want.abs(),
        }
    }
}
