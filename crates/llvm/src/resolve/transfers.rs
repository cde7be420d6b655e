//! The helpers that go by where an element lies in memory: loads, stores and checked fills.

use super::helpers::{Helpers, Loop};
use crate::matrix::{Matrix, Order, Transfer};

const WINDOW: &str = "i64 %x, i64 %y, i64 %height, i64 %width";

/// From `%line` and `%place` in a matrix to those in the array around it.
const IN_WINDOW: &str = "
  %line.at = add i64 %line, %x
  %place.at = add i64 %place, %y
  %above = icmp ult i64 %line.at, %height
  %before = icmp ult i64 %place.at, %width
  %inside = and i1 %above, %before";

impl Helpers<'_> {
    /// Takes the pointer, the stride, any layout, any window, and the slice of a store.
    pub fn transfer(&mut self, transfer: &Transfer, space: u32, is_store: bool) -> String {
        let &Transfer { matrix, order, unit, window, .. } = transfer;
        let (element, bytes, is_checked) = (matrix.element, matrix.bytes(), window.is_some());
        let layout = match order {
            Order::Rows => "rows".into(),
            Order::Columns => "columns".into(),
            Order::Packed => "packed".into(),
            Order::Chosen { packed, .. } => format!("any{packed}"),
        };
        let is_scaled = unit != bytes.into();
        let name = format!(
            "{}{}.{matrix}.{layout}.p{space}{}",
            if is_store { "store" } else { "load" },
            if is_checked { ".checked" } else { "" },
            if is_scaled { format!(".by{unit}") } else { String::new() },
        );
        self.define_loop(&name, matrix, |helpers| {
            let (pointer, slice) =
                (helpers.pointer(&element.to_string(), space), helpers.slice(matrix));
            let parameters = [
                Some(format!("{pointer} %base, i64 %stride")),
                matches!(order, Order::Chosen { .. }).then(|| "i32 %layout".into()),
                is_checked.then(|| WINDOW.into()),
                is_store.then(|| format!("{slice} %slice")),
            ];
            let (prologue, stride) = match is_scaled {
                true => (
                    format!(
                        "\n  %bytes = mul i64 %stride, {unit}\n  %step = udiv i64 %bytes, {bytes}"
                    ),
                    "%step",
                ),
                false => (String::new(), "%stride"),
            };
            let (test, position, at) = match is_checked {
                true => (Some(position(matrix, order) + IN_WINDOW), String::new(), ".at"),
                false => (None, position(matrix, order), ""),
            };
            let access = match is_store {
                true => format!(
                    "%value = extractelement {slice} %slice, i32 %i\n  store {element} %value,"
                ),
                false => format!("%value = load {element},"),
            };
            let body = format!(
                "{position}
  %start = mul i64 %line{at}, {stride}
  %offset = add i64 %start, %place{at}
  %address = getelementptr {element}, {pointer} %base, i64 %offset
  {access} {pointer} %address, align {bytes}"
            );
            let parameters = parameters.into_iter().flatten().collect::<Vec<_>>().join(", ");
            Loop { parameters, prologue, test, body, gives_nothing: is_store, ..Loop::default() }
        })
    }

    pub fn checked_fill(&mut self, matrix: Matrix) -> String {
        self.define_loop(&format!("fill.checked.{matrix}"), matrix, |_| Loop {
            parameters: format!("{WINDOW}, {} %value", matrix.element),
            test: Some(position(matrix, Order::Rows) + IN_WINDOW),
            ..Loop::default()
        })
    }
}

/// Sets the `%line` of memory that holds an element, and its `%place` in that line.
fn position(matrix: Matrix, order: Order) -> String {
    let packing = matrix.packing();
    let packed = format!(
        "
  %band = udiv i32 %row, {packing}
  %depth = urem i32 %row, {packing}
  %word = mul i32 %column, {packing}
  %slot = add i32 %word, %depth"
    );
    let (before, line, place) = match order {
        Order::Rows => (String::new(), "%row", "%column"),
        Order::Columns => (String::new(), "%column", "%row"),
        Order::Packed => (packed, "%band", "%slot"),
        Order::Chosen { packed: number, .. } => {
            let choice = format!(
                "{packed}
  %by.columns = icmp eq i32 %layout, 1
  %is.packed = icmp eq i32 %layout, {number}
  %plain.line = select i1 %by.columns, i32 %column, i32 %row
  %plain.place = select i1 %by.columns, i32 %row, i32 %column
  %any.line = select i1 %is.packed, i32 %band, i32 %plain.line
  %any.place = select i1 %is.packed, i32 %slot, i32 %plain.place"
            );
            (choice, "%any.line", "%any.place")
        }
    };
    format!("{before}\n  %line = zext i32 {line} to i64\n  %place = zext i32 {place} to i64")
}
