//! The ways into an area: bindings, overlapping views, descriptor arrays and device addresses.

use spirula_ir::Descriptor;
use spirula_runtime::View;

use super::Generator;
use super::area::{Home, Role};
use super::dice::when;
use super::index::Index;
use super::inputs::PUSHED_ADDRESSES;
use super::types::{Kind, Level, Ty, U32, U64, Value, uint};
use super::writer::{Id, Operand};

/// The most that any device asks of a view's offset.
pub const VIEW_ALIGNMENT: u32 = 256;
const PHYSICAL: &str = "PhysicalStorageBuffer";

/// An area as an array of `ty`, one or several of which fill a slot.
#[derive(Clone, Copy)]
pub struct Port {
    area: usize,
    pub ty: Ty,
    route: Route,
    /// If the array is one of structs, how many elements each holds.
    record: Option<u32>,
}

#[derive(Clone, Copy)]
enum Route {
    Shared(Id),
    /// A view that starts at `offset`.
    Binding {
        variable: Id,
        class: &'static str,
        descriptor: Descriptor,
        offset: u32,
    },
    /// Three views, each [`VIEW_ALIGNMENT`] after the last.
    Array(Id),
    /// The address of this buffer, as a pointer to this block.
    Address(usize, Id),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RouteKind {
    Address,
    Array,
    Binding,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Id,
    /// Of the pointer, and of what it points to.
    pub pointer_type: Id,
    pub ty: Ty,
    pub class: &'static str,
}

impl Port {
    /// Whether an index that is far outside is sure to reach no other buffer.
    pub fn is_bounded(self) -> bool {
        !matches!(self.route, Route::Address(..))
    }
}

impl Generator<'_> {
    pub fn port(&mut self, area: usize) -> Port {
        let known = self.dice.among(self.areas[area].ports.iter().copied());
        let wants_another = self.dice.percent(50) && self.areas[area].aliased;
        known.filter(|_| !wants_another).unwrap_or_else(|| {
            let port = self.new_port(area);
            self.areas[area].ports.push(port);
            port
        })
    }

    fn new_port(&mut self, area: usize) -> Port {
        let (ty, this) = (self.port_type(area), &self.areas[area]);
        let buffer = match this.home {
            Home::Shared(variable, record) => {
                return Port { area, ty, route: Route::Shared(variable), record };
            }
            Home::Buffer(buffer) => buffer,
        };
        let (role, margin, length) = (this.role, this.margin, uint(this.length));
        // GLSL450's memory model would want more decorations for an address that is aliased or shared.
        let is_private = !this.aliased && !matches!(role, Role::Table | Role::Exchange { .. });
        let kind = self.dice.weighted(&[
            (
                when(self.plan.addresses && is_private && buffer < PUSHED_ADDRESSES, 2),
                RouteKind::Address,
            ),
            (when(self.plan.descriptor_arrays && margin > 0, 3), RouteKind::Array),
            (1, RouteKind::Binding),
        ]);
        let record = self
            .any_record()
            .filter(|_| kind == RouteKind::Binding && !matches!(role, Role::Table));
        let item: Operand =
            record.map_or(ty.into(), |width| self.writer.record(ty, width, true).into());
        let (class, opcode, operands) = match role {
            Role::Table => ("Uniform", "TypeArray", operands![item, length]),
            _ => ("StorageBuffer", "TypeRuntimeArray", operands![item]),
        };
        let array = self.writer.strided(opcode, operands, Some(ty.bytes() * record.unwrap_or(1)));
        let block = self.writer.block(&[(0, array.into())]);
        let route = match kind {
            RouteKind::Address => Route::Address(buffer, block),
            RouteKind::Array => Route::Array(self.descriptor_array(area, buffer, block)),
            RouteKind::Binding => self.binding(area, buffer, class, block),
        };
        Port { area, ty, route, record }
    }

    /// Quantised weights come in blocks, and tiles in rows.
    pub fn any_record(&self) -> Option<u32> {
        self.dice.percent(25).then(|| self.dice.factor())
    }

    /// The indices from a port's array down to an element.
    fn path(&mut self, port: Port, element: Index) -> Vec<Operand> {
        let Some(width) = port.record else { return operands![element.value] };
        let [record, place] = self.divide(element, width);
        operands![record.value, uint(0), place.value]
    }

    /// Portable floats are read only as what they were written as, so that they stay tame.
    fn port_type(&self, area: usize) -> Ty {
        let area = &self.areas[area];
        let (slot, lanes) = (area.slot, self.dice.pick(&[1, 1, 2, 4]));
        let scalar = match slot.kind {
            Kind::Float if !self.plan.wide => slot,
            _ => Ty::int(self.dice.pick(&[8, 16, 32, 32, slot.bits])),
        };
        let other = scalar.times(lanes);
        let may_differ = area.aliased && !area.role.is_counters() && !area.ports.is_empty();
        if may_differ && other.bytes() <= slot.bytes() { other } else { slot }
    }

    fn binding(&mut self, area: usize, buffer: usize, class: &'static str, block: Id) -> Route {
        let earlier = self.areas[area].ports.iter().find_map(|port| match port.route {
            Route::Binding { descriptor, offset, .. } => Some((descriptor, offset)),
            _ => None,
        });
        let (descriptor, offset) = earlier.filter(|_| self.dice.percent(40)).unwrap_or_else(|| {
            let offset =
                VIEW_ALIGNMENT * self.dice.roll(0..=self.areas[area].margin / VIEW_ALIGNMENT);
            (self.add_views(buffer, &[offset]), offset)
        });
        let variable = self.buffer_variable(area, class, block, descriptor);
        Route::Binding { variable, class, descriptor, offset }
    }

    fn descriptor_array(&mut self, area: usize, buffer: usize, block: Id) -> Id {
        let descriptor = self.add_views(buffer, &[0, 1, 2].map(|at| at * VIEW_ALIGNMENT));
        let array = match self.dice.percent(70) {
            true => self.writer.share("TypeArray", operands![block, uint(3)]),
            false => self.writer.share("TypeRuntimeArray", operands![block]),
        };
        self.buffer_variable(area, "StorageBuffer", array, descriptor)
    }

    fn add_views(&mut self, buffer: usize, offsets: &[u32]) -> Descriptor {
        // lavapipe goes astray when the lanes of a variable pointer are in different sets.
        let other_set = when(self.plan.wide || !self.plan.variable_pointers, 2);
        let descriptor = Descriptor {
            set: self.dice.pick(&[0, 0, 0, other_set]),
            binding: self.views.len() as u32,
        };
        self.views.extend((0..).zip(offsets).map(|(element, &offset)| View {
            descriptor,
            element,
            buffer,
            offset: offset.into(),
            range: None,
        }));
        descriptor
    }

    fn buffer_variable(&mut self, area: usize, class: &'static str, ty: Id, at: Descriptor) -> Id {
        let (variable, area) = (self.writer.global(class, ty), &self.areas[area]);
        self.writer.decorate(operands![variable, "DescriptorSet", at.set]);
        self.writer.decorate(operands![variable, "Binding", at.binding]);
        let decorations = [
            (area.margin > 0, "Aliased"),
            (matches!(area.role, Role::Exchange { .. }), "Coherent"),
            (matches!(area.role, Role::Input) && self.dice.percent(50), "NonWritable"),
        ];
        for (_, decoration) in decorations.into_iter().filter(|&(applies, _)| applies) {
            self.writer.decorate(operands![variable, decoration]);
        }
        variable
    }

    /// The index, in a port's own elements, of some part of a slot.
    pub fn element(&mut self, port: Port, mut slot: Index) -> Index {
        let area = &self.areas[port.area];
        let (parts, length) = (area.slot.bytes() / port.ty.bytes(), area.length);
        if matches!((area.role, area.home), (Role::Exchange { .. }, Home::Buffer(_))) {
            let group = self.group();
            slot = self.affine(group, length, slot);
        }
        self.affine(slot, parts, Index::constant(self.dice.roll(0..parts)))
    }

    pub fn pointer(&mut self, port: Port, element: Index) -> Pointer {
        let (ty, margin) = (port.ty, self.areas[port.area].margin);
        let past = |this: &mut Self, offset: u32| {
            this.sum(element, Index::constant((margin - offset) / ty.bytes()))
        };
        match port.route {
            Route::Shared(variable) => {
                let path = self.path(port, element);
                self.chain("Workgroup", ty, [operands![variable], path].concat())
            }
            Route::Binding { variable, class, offset, .. } => {
                let index = past(self, offset);
                let path = self.path(port, index);
                self.chain(class, ty, [operands![variable, uint(0)], path].concat())
            }
            Route::Array(variable) => {
                let (index, view) = (past(self, 0), self.index_below(3, element.level));
                let skipped = self.by("IMul", view.value, VIEW_ALIGNMENT / ty.bytes());
                let index = self.binary("ISub", index.value, skipped);
                let path = operands![variable, view.value, uint(0), index];
                let pointer = self.chain("StorageBuffer", ty, path);
                if view.level == Level::Varying || !self.together() {
                    self.writer.decorate(operands![pointer.id, "NonUniform"]);
                }
                pointer
            }
            Route::Address(buffer, block) => {
                let (index, address) = (past(self, 0), self.pushed_address(buffer));
                self.physical(address, block, ty, index.value)
            }
        }
    }

    fn physical(&mut self, address: Value, block: Id, ty: Ty, index: Value) -> Pointer {
        if self.dice.percent(50) {
            let block = self.writer.pointer(PHYSICAL, block);
            let block = self.define("ConvertUToPtr", operands![block, address]);
            return self.chain(PHYSICAL, ty, operands![block, uint(0), index]);
        }
        let index = self.unary("UConvert", U64, index);
        let offset = self.by("IMul", index, ty.bytes());
        let address = self.binary("IAdd", address, offset);
        self.derive("ConvertUToPtr", PHYSICAL, ty, operands![address])
    }

    pub fn chain(&mut self, class: &'static str, ty: Ty, path: Vec<Operand>) -> Pointer {
        self.derive("AccessChain", class, ty, path)
    }

    pub fn derive(
        &mut self,
        opcode: &'static str,
        class: &'static str,
        ty: Ty,
        operands: Vec<Operand>,
    ) -> Pointer {
        let stride = matches!(class, "StorageBuffer" | PHYSICAL).then(|| ty.bytes());
        let pointer_type = self.writer.strided("TypePointer", operands![class, ty], stride);
        let id = self.define(opcode, [operands![pointer_type], operands].concat());
        Pointer { id, pointer_type, ty, class }
    }

    /// The pointer `distance` elements after `base`, which is at `element`.
    pub fn neighbour(
        &mut self,
        port: Port,
        base: Pointer,
        element: Index,
        distance: u32,
    ) -> Pointer {
        let can_step = match port.route {
            _ if port.record.is_some() => false,
            Route::Binding { class, .. } => self.plan.variable_pointers && class != "Uniform",
            Route::Address(..) => self.dice.percent(50),
            _ => false,
        };
        match distance {
            0 => base,
            _ if can_step => self.derive(
                "PtrAccessChain",
                base.class,
                base.ty,
                operands![base.id, uint(distance)],
            ),
            _ => {
                let element = self.sum(element, Index::constant(distance));
                self.pointer(port, element)
            }
        }
    }

    /// With variable pointers, perhaps `other` for some invocations.
    pub fn either(
        &mut self,
        port: Port,
        first: Pointer,
        other: impl FnOnce(&mut Self) -> Pointer,
    ) -> Pointer {
        let can_vary = !matches!(port.route, Route::Array(_)) && first.class != "Uniform";
        if !(self.plan.variable_pointers && can_vary && self.dice.percent(50)) {
            return first;
        }
        let (other, condition) = (other(self), self.index_test(Level::Varying));
        if other.pointer_type != first.pointer_type {
            return first;
        }
        let choice = operands![condition, first.id, other.id];
        let either = self.derive("Select", first.class, first.ty, choice);
        // The two may have come through different descriptors.
        if first.class == "StorageBuffer" {
            self.writer.decorate(operands![either.id, "NonUniform"]);
        }
        either
    }

    pub fn array_length(&mut self, port: Port) -> Option<Value> {
        let Route::Binding { variable, class: "StorageBuffer", .. } = port.route else {
            return None;
        };
        Some(self.op("ArrayLength", U32, operands![variable, 0u32]))
    }

    pub fn load(&mut self, pointer: Pointer) -> Value {
        self.op("Load", pointer.ty, [operands![pointer.id], alignment(pointer)].concat())
    }

    pub fn store(&mut self, pointer: Pointer, value: Value) {
        self.effect("Store", [operands![pointer.id, value], alignment(pointer)].concat());
    }
}

fn alignment(pointer: Pointer) -> Vec<Operand> {
    if pointer.class == PHYSICAL { operands!["Aligned", pointer.ty.bytes()] } else { vec![] }
}
