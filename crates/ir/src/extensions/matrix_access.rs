//! Loads and stores of cooperative matrices. Each invocation moves the elements that it owns.

use spirula_base::{Error, Result};
use spirula_spirv::{
    CooperativeMatrixLayout as Order, MemoryAccess, Opcode, StorageClass, TensorAddressingOperands,
    TensorClampMode as Clamp,
};

use super::instance::{Callback, Instance};
use super::matrix::{Cell, Matrix};
use super::tensor_layout::{Block, Layout, View};
use crate::expand::Expr;
use crate::expand::composite::construct;
use crate::expand::convert::{recast, resize};
use crate::expand::memory::{Access, pointee};
use crate::{Layouts, Op, Type, TypeId};

/// Intel's draft has it, but the grammar does not.
const PACKED_INTEL: Order = Order(2);
/// What Vulkan asks of a tensor, and of a matrix whose lines are no shorter.
const ALIGNMENT: u32 = 16;

/// How the elements of a matrix lie in memory.
struct Placement<'e> {
    matrix: Matrix,
    array: Expr<'e>,
    order: Order,
    /// In elements. For Arm's layouts, how many blocks are interleaved.
    stride: Expr<'e>,
}

pub fn load<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let placement = Placement::of(it, it.result_matrix()?, 1)?;
    let access = it.access(3);
    Ok(Some(placement.matrix.tabulate(it.site, |cell, _| access.load(placement.locate(cell)))))
}

pub fn store<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (matrix, value) = it.matrix(1)?;
    let placement = Placement::of(it, matrix, 2)?;
    let access = it.access(4);
    matrix.for_each(value, |cell, element| access.store(placement.locate(cell), element));
    Ok(None)
}

impl<'e> Placement<'e> {
    /// The layout and the stride are the operands from `first`, in either order.
    fn of(it: &Instance<'e>, matrix: Matrix, first: usize) -> Result<Self> {
        let is_nv = matches!(
            it.opaque.opcode,
            Opcode::CooperativeMatrixLoadNV | Opcode::CooperativeMatrixStoreNV
        );
        let (order, stride) = if is_nv { (first + 1, first) } else { (first, first + 1) };
        let (pointer, order) = (it.cooperative_pointer(matrix)?, Order(it.constant(order)?));
        let stride = match order {
            Order::RowMajorKHR | Order::ColumnMajorKHR | PACKED_INTEL => {
                let (unit, count) = it.numbers_in(pointee(pointer).1)?;
                let (unit, element) =
                    (it.site.scalar_of(unit).bytes() * count, matrix.scalar.bytes());
                let stride = it.index(stride)?;
                it.demand_uniform(matrix, "stride", stride);
                if order != PACKED_INTEL && !it.site.target.is_from_opencl {
                    let line =
                        if order == Order::RowMajorKHR { matrix.columns } else { matrix.rows };
                    let alignment = 1 << (line * element).trailing_zeros().min(ALIGNMENT.ilog2());
                    it.site.demand_multiple(alignment, "the offset of this matrix", || pointer);
                    it.site
                        .demand_multiple(alignment, "the stride of this matrix", || stride * unit);
                }
                if unit % element == 0 {
                    stride * (unit / element)
                } else {
                    stride * unit / element
                }
            }
            Order::RowBlockedInterleavedARM | Order::ColumnBlockedInterleavedARM => {
                let blocks = it.constant(stride)?;
                it.require(matches!(blocks, 1 | 2 | 4), "interleaves 1, 2 or 4 blocks")?;
                let row_bytes = matrix.columns * matrix.scalar.bytes();
                let is_whole = matrix.rows.is_multiple_of(4)
                    && row_bytes.is_multiple_of(16)
                    && (matrix.rows / 4 * (row_bytes / 16)).is_multiple_of(blocks);
                it.require(is_whole, "needs a matrix of whole groups of blocks in this layout")?;
                it.site.u32(blocks)
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "the matrix layout {} is not supported",
                    order.0
                )));
            }
        };
        let is_too_wide = matrix.scalar.bytes() > 4 && order.0 >= PACKED_INTEL.0;
        it.require(!is_too_wide, "cannot lay out elements of more than 4 bytes in this way")?;
        Ok(Self { matrix, array: it.array_of(pointer, matrix.element)?, order, stride })
    }

    fn locate(&self, Cell { row, column }: Cell<'e>) -> Expr<'e> {
        let (stride, in_word) = (self.stride, 4 / self.matrix.scalar.bytes());
        self.array.at(match self.order {
            Order::RowMajorKHR => row * stride + column,
            Order::ColumnMajorKHR => column * stride + row,
            PACKED_INTEL => row / in_word * stride + column * in_word + row % in_word,
            // A block is four rows of four words.
            _ => {
                let (word, down, across) =
                    (row % 4 * 4 + column / in_word % 4, row / 4, column / (4 * in_word));
                let block = match self.order {
                    Order::RowBlockedInterleavedARM => {
                        down * (self.matrix.columns / (4 * in_word)) + across
                    }
                    _ => across * (self.matrix.rows / 4) + down,
                };
                ((block / stride * 16 + word) * stride + block % stride) * in_word
                    + column % in_word
            }
        })
    }
}

/// The operands of a load or a store through a tensor layout.
struct Addressing<'e> {
    base: Expr<'e>,
    layout: Layout<'e>,
    view: Option<View<'e>>,
    decode: Option<Decoder<'e>>,
    decode_vector: Option<Decoder<'e>>,
}

struct Decoder<'e> {
    function: Callback<'e>,
    /// A physical pointer to the array of what the function takes a pointer to. If that holds only
    /// a runtime array it takes no room, and this points to the one place where all of them are.
    blocks: Expr<'e>,
    are_empty: bool,
}

pub fn load_tensor<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (matrix, clipped) = it.matrix(1)?;
    it.require(it.result_matrix()? == matrix, "needs an object of the result's type")?;
    let (addressing, ty) = (Addressing::of(it, matrix)?, matrix.element);
    let array = match addressing.decode {
        Some(_) => addressing.base.as_array_of(ty),
        None => it.array_of(addressing.base, ty)?,
    };
    let clipped = clipped.in_variable();
    let outside = resize(addressing.layout.clamp_value, matrix.scalar.stored());
    let Addressing { layout, view, .. } = &addressing;
    let load_with = |clamp| {
        matrix.tabulate(it.site, |cell, own| {
            let (is_visible, in_slice) = layout.in_slice(view.as_ref(), matrix, cell);
            let load = || {
                layout.demand_inside(&in_slice, it.site.boolean(true));
                let (is_inside, block) = layout.locate(&in_slice, clamp);
                let read = || {
                    let plain = || it.access(3).load(array.at(block.index));
                    addressing.decoded(&block, ty).unwrap_or_else(plain)
                };
                is_inside.choose(ty, read, || recast(outside, matrix.scalar))
            };
            is_visible.choose(ty, load, || clipped.at(own).load())
        })
    };
    let at_edge = || it.site.seldom(|| load_with(layout.clamp));
    Ok(Some(layout.is_slice_inside().choose(
        it.site.result(),
        || load_with(Clamp::Undefined),
        at_edge,
    )))
}

pub fn store_tensor<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (matrix, value) = it.matrix(1)?;
    let addressing = Addressing::of(it, matrix)?;
    let array = it.array_of(addressing.base, matrix.element)?;
    it.require(addressing.decode.is_none(), "cannot take a decode function")?;
    let Addressing { layout, view, .. } = &addressing;
    let store_with = |clamp| {
        matrix.for_each(value, |cell, element| {
            let (is_visible, in_slice) = layout.in_slice(view.as_ref(), matrix, cell);
            layout.demand_inside(&in_slice, is_visible);
            let (is_inside, block) = layout.locate(&in_slice, clamp);
            (is_visible & is_inside).guard(|| it.access(3).store(array.at(block.index), element));
        });
    };
    let is_inside = layout.is_slice_inside();
    is_inside.guard(|| store_with(Clamp::Undefined));
    // Every clamp mode discards a store that is outside.
    (!is_inside).guard(|| it.site.seldom(|| store_with(Clamp::Constant)));
    Ok(None)
}

impl<'e> Addressing<'e> {
    fn of(it: &Instance<'e>, matrix: Matrix) -> Result<Self> {
        use TensorAddressingOperands as With;
        let (layout, access) = (Layout::operand(it, 2)?, MemoryAccess(it.literal(3)));
        let mut position =
            4 + Access::WITH_OPERANDS.into_iter().filter(|&bit| access.contains(bit)).count();
        let mask = With(it.literal(position));
        let [view, decode, decode_vector] =
            [With::TensorView, With::DecodeFunc, With::DecodeVectorFunc].map(|bit| {
                position += usize::from(mask.contains(bit));
                mask.contains(bit).then_some(position)
            });
        let [decode, decode_vector] =
            [decode, decode_vector].map(|at| at.map(|at| Decoder::of(it, at, matrix)).transpose());
        let base = it.cooperative_pointer(matrix)?;
        it.demand_uniform(matrix, "tensor layout", it.value(2)?);
        if let Some(position) = view {
            it.demand_uniform(matrix, "tensor view", it.value(position)?);
        }
        if !mask.contains(With::DecodeFunc) {
            it.site.demand_multiple(ALIGNMENT, "the offset of this tensor", || base);
        }
        let view = view.map(|position| View::operand(it, position, &layout)).transpose()?;
        Ok(Self { base, layout, view, decode: decode?, decode_vector: decode_vector? })
    }

    /// The vector function is used wherever it may be, as it is on the devices that have it.
    fn decoded(&self, block: &Block<'e>, ty: TypeId) -> Option<Expr<'e>> {
        let (site, scalar) = (block.index.site, self.decode.as_ref()?);
        let Some(vector) = &self.decode_vector else {
            return Some(scalar.call(block, &block.within));
        };
        let count = site.types().part_count(vector.function.result).unwrap_or(1);
        let (&last, outer) = block.within.split_last()?;
        let from_vector = || {
            let values = vector.call(block, &[outer, &[last - last % count]].concat());
            site.emit(Op::VectorExtractDynamic, ty, &[values, last % count], &[])
        };
        let fits = (*self.layout.block_sizes.last()? % count).equals(0);
        Some(fits.choose(ty, from_vector, || scalar.call(block, &block.within)))
    }
}

impl<'e> Decoder<'e> {
    fn of(it: &Instance<'e>, position: usize, matrix: Matrix) -> Result<Self> {
        const PHYSICAL: StorageClass = StorageClass::PhysicalStorageBuffer;
        let (site, function, mut base) = (it.site, it.callback(position, 3)?, it.pointer(0)?);
        let Type::Pointer { class: PHYSICAL, pointee: block, .. } =
            it.type_of(function.parameters[0])
        else {
            return Err(it.needs("a function of a physical pointer", position));
        };
        it.require(
            it.numbers_in(function.result)?.0 == matrix.element,
            "must decode to the matrix's type",
        )?;
        if pointee(base).0 != PHYSICAL {
            base = site.emit(Op::DeviceAddress, function.parameters[0], &[base], &[]);
        }
        let array = site.types().intern(Type::Array { element: block, count: None, stride: None });
        let size = Layouts::new(&site.types()).element(array.into()).0;
        let blocks = match size {
            0 => site.emit(Op::PointerCast, function.parameters[0], &[base], &[]),
            _ => base.as_array_with_stride(block, size.try_into().unwrap_or(u32::MAX)),
        };
        Ok(Self { function, blocks, are_empty: size == 0 })
    }

    fn call(&self, block: &Block<'e>, within: &[Expr<'e>]) -> Expr<'e> {
        let array = |position: usize, parts: &[Expr<'e>]| {
            construct(block.index.site, self.function.parameters[position], parts.iter().copied())
        };
        self.function.call(&[
            if self.are_empty { self.blocks } else { self.blocks.at(block.index) },
            array(1, &block.coordinates),
            array(2, within),
        ])
    }
}
