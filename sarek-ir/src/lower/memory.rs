//! Allocates, reads and writes places.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::closure::FUNCTION_POINTER;
use super::parts::{self, Part};
use super::value::{Cell, Kind, Memories, Place, Shape, Val};
use super::{Flow, Lowerer};
use crate::ir::{Access, BinOp, CmpOp, Exit, Memory, MemoryId, Op, Space, Type, Value, Values};

/// The most bytes in one local array or constant table.
const MAX_BYTES: usize = 1 << 28;

/// For each memory that holds a reference's tag, the memories that the tag may name.
///
/// It outlives one run of lowering. Ids do not depend on it, so they mean the same in the next.
#[derive(Default)]
pub struct Targets {
    /// The set, and whether this run has relied on it.
    sets: FxHashMap<MemoryId, (Memories, bool)>,
    stale: bool,
}

impl Targets {
    /// Whether a set grew after this run relied on it.
    pub fn take_stale(&mut self) -> bool {
        self.sets.values_mut().for_each(|(_, relied_on)| *relied_on = false);
        std::mem::take(&mut self.stale)
    }

    fn get(&mut self, holders: &[MemoryId]) -> Memories {
        let mut all = Memories::new();
        for &holder in holders {
            let (set, relied_on) = self.sets.entry(holder).or_default();
            *relied_on = true;
            include(&mut all, set);
        }
        all
    }

    fn add(&mut self, holders: &[MemoryId], memories: &[MemoryId]) {
        for &holder in holders {
            let (set, relied_on) = self.sets.entry(holder).or_default();
            self.stale |= include(set, memories) && *relied_on;
        }
    }
}

/// Adds `more` to `set`, and returns whether it grew.
pub fn include(set: &mut Memories, more: &[MemoryId]) -> bool {
    let before = set.len();
    for memory in more {
        if !set.contains(memory) {
            set.push(*memory);
        }
    }
    set.len() > before
}

impl Lowerer<'_> {
    /// The scalar at `index` of one known memory.
    pub(super) fn cell(
        &mut self,
        memory: MemoryId,
        ty: Type,
        index: usize,
        strides: &[usize],
    ) -> Cell {
        Cell {
            ty,
            tag: self.b.constant(Type::U32, memory.0.into()),
            memories: smallvec![memory],
            index: self.b.usize(index),
            strides: strides.iter().map(|&stride| self.b.usize(stride)).collect(),
        }
    }

    /// A new place for a value of `shape`: local, or a constant table that writes fill in.
    pub(super) fn allocate(&mut self, name: &str, shape: &Shape, constant: bool) -> Flow<Place> {
        self.allocate_within(name, shape, constant, &mut Vec::new())
    }

    /// Each scalar gets a memory of its own, with one element for each of the arrays around it.
    fn allocate_within(
        &mut self,
        name: &str,
        shape: &Shape,
        constant: bool,
        lens: &mut Vec<usize>,
    ) -> Flow<Place> {
        let mut cell = |ty: Type| {
            let bytes =
                lens.iter().try_fold(ty.size() as usize, |bytes, &len| bytes.checked_mul(len));
            let Some(bytes) = bytes.filter(|&bytes| bytes <= MAX_BYTES) else {
                return self
                    .refuse(format!("this array takes over {MAX_BYTES} bytes: use a buffer"));
            };
            let space = match constant {
                true => Space::Constant { data: vec![0; bytes] },
                false => Space::Local { bytes: bytes as u32 },
            };
            let memory = self.module.memories.push(Memory {
                name: name.to_owned(),
                space,
                align: ty.size(),
            });
            let strides: Vec<usize> =
                (1..=lens.len()).map(|at| lens[at..].iter().product()).collect();
            Ok(self.cell(memory, ty, 0, &strides))
        };
        Ok(match shape {
            Shape::Scalar(ty) => Place::Cell(cell(*ty)?),
            Shape::Ref(target) => {
                let cells = parts::reference_types(target).into_iter().map(cell);
                Place::Ref(target.clone(), cells.collect::<Flow<_>>()?)
            }
            Shape::Group(kind, parts) => {
                let parts =
                    parts.iter().map(|part| self.allocate_within(name, part, constant, lens));
                Place::Group(*kind, parts.collect::<Flow<_>>()?)
            }
            Shape::Array(fixed, element) => {
                let Some(len) = *fixed else { return self.bug("a slice is used by value") };
                lens.push(len);
                let element = self.allocate_within(name, element, constant, lens)?.into();
                lens.pop();
                Place::Array { len: self.b.usize(len), fixed: *fixed, element }
            }
        })
    }

    /// A new local place that holds `value`.
    pub(super) fn store_new(&mut self, name: &str, value: &Val) -> Flow<Place> {
        let place = self.allocate(name, &value.shape(&self.b), false)?;
        self.write(&place, value)?;
        Ok(place)
    }

    /// Runs `op` on the cell's memory, branching on its tag if there are several.
    pub(super) fn access(
        &mut self,
        cell: &Cell,
        result: Option<Type>,
        op: &dyn Fn(Access) -> Op,
    ) -> Values {
        let known = self.b.bits(cell.tag).map(|tag| MemoryId(tag as u32));
        // No index is in range for an empty constant, and the default `&mut [T]` is one.
        let mut memories = cell.memories.clone();
        memories.retain(|memory| {
            let space = self.module.memories.get(*memory).map(|memory| &memory.space);
            !matches!(space, Some(Space::Constant { data }) if data.is_empty())
        });
        match known.filter(|known| memories.contains(known)) {
            Some(memory) => self.access_one_of(cell, &[memory], result, op),
            None => self.access_one_of(cell, &memories, result, op),
        }
    }

    fn access_one_of(
        &mut self,
        cell: &Cell,
        memories: &[MemoryId],
        result: Option<Type>,
        op: &dyn Fn(Access) -> Op,
    ) -> Values {
        match *memories {
            // The reference is a filler, so this never runs.
            [] => result.map(|ty| self.b.constant(ty, 0)).into_iter().collect(),
            [memory] => self.b.emit(op(Access { memory, index: cell.index }), result),
            [first, ..] => {
                let is_first = self.b.compare_with(CmpOp::Eq, cell.tag, first.0.into());
                let [then, otherwise] = [&memories[..1], &memories[1..]].map(|memories| {
                    self.b.open();
                    let values = self.access_one_of(cell, memories, result, op);
                    Box::new(self.b.close(Exit::Yield(values)))
                });
                self.b.emit(Op::If(is_first, then, otherwise), result)
            }
        }
    }

    fn load(&mut self, cell: &Cell) -> Value {
        let guard = self.guard;
        self.access(cell, Some(cell.ty), &|access| Op::Load { access, guard })[0]
    }

    fn store(&mut self, cell: &Cell, value: Value) {
        // A constant table is written only as it is filled in, with constants.
        if let ([memory], Some(index), Some(bits)) =
            (&*cell.memories, self.b.bits(cell.index), self.b.bits(value))
            && self.module.memories.get(*memory).is_some()
            && let Space::Constant { data } = &mut self.module.memories[*memory].space
            && !data.is_empty()
        {
            let size = cell.ty.size() as usize;
            data[index as usize * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            return;
        }
        self.access(cell, None, &|access| Op::Store(access, smallvec![value]));
    }

    /// The value in `place`, which later writes there do not change.
    pub(super) fn read(&mut self, place: &Place) -> Flow<Val> {
        self.read_with(place, true)
    }

    /// The value in a place that nothing writes while the value is in use.
    pub(super) fn read_in_place(&mut self, place: &Place) -> Flow<Val> {
        self.read_with(place, false)
    }

    fn read_with(&mut self, place: &Place, copy_arrays: bool) -> Flow<Val> {
        Ok(match place {
            Place::Value(value) => value.clone(),
            Place::Cell(cell) => Val::Scalar(self.load(cell)),
            Place::Group(Kind::Enum(of), parts)
                if self.checks.is_some() && self.may_be_laid_out(&parts[0]) =>
            {
                self.read_variant(of, parts)?
            }
            Place::Group(kind, parts) => Val::Group(
                *kind,
                parts.iter().map(|part| self.read_with(part, copy_arrays)).collect::<Flow<_>>()?,
            ),
            Place::Array { .. } if copy_arrays => {
                Val::Array(self.store_new("copy", &Val::Array(place.clone().into()))?.into())
            }
            Place::Array { .. } => Val::Array(place.clone().into()),
            Place::Ref(target, cells) => {
                let mut cells = cells.iter();
                parts::assemble(&Shape::Ref(target.clone()), &mut |ty| match cells.next() {
                    Some(cell) if ty == Type::U32 => {
                        Part { value: self.load(cell), memories: self.targets.get(&cell.memories) }
                    }
                    Some(cell) => self.load(cell).into(),
                    None => self.b.constant(ty, 0).into(),
                })
            }
        })
    }

    pub(super) fn write(&mut self, place: &Place, value: &Val) -> Flow<()> {
        match (place, value) {
            (Place::Cell(cell), Val::Scalar(value)) if self.b.ty(*value) == cell.ty => {
                self.store(cell, *value)
            }
            (Place::Group(Kind::Enum(of), places), Val::Group(_, values))
                if of.tag_in_memory().is_some() && self.may_be_laid_out(&places[0]) =>
            {
                // The variants overlap there, so only the chosen one is written.
                self.write(&places[0], &values[0])?;
                let tag = self.scalar(values[0].clone())?;
                for ((own, place), value) in of.tags().zip(&places[1..]).zip(&values[1..]) {
                    if place.part_count() > 0 {
                        let chosen = self.b.compare_with(CmpOp::Eq, tag, own);
                        self.only(chosen, &mut |this| this.write(place, value))?;
                    }
                }
            }
            (Place::Group(a, _), Val::Group(b, _)) if !self.is_same_code(*a, *b) => {
                return self.refuse(FUNCTION_POINTER);
            }
            (Place::Group(_, places), Val::Group(_, values)) if places.len() == values.len() => {
                for (place, value) in places.iter().zip(values.iter()) {
                    self.write(place, value)?;
                }
            }
            (Place::Array { fixed: Some(len), .. }, Val::Array(source)) => {
                self.for_each_index(*len, &mut |this, index| {
                    let (from, to) = (this.element(source, index)?, this.element(place, index)?);
                    let value = this.read_in_place(&from)?;
                    this.write(&to, &value)
                })?;
            }
            (Place::Ref(target, cells), Val::Ref(_)) => {
                let mut parts = Vec::new();
                self.take_apart(value, &Shape::Ref(target.clone()), &mut parts)?;
                for (cell, part) in cells.iter().zip(parts) {
                    self.targets.add(&cell.memories, &part.memories);
                    self.store(cell, part.value);
                }
            }
            _ => return self.bug("a value does not fit its place"),
        }
        Ok(())
    }

    /// Whether a scalar may be in a buffer or in shared memory, and so in the host's layout.
    fn may_be_laid_out(&self, place: &Place) -> bool {
        let is_private = |&memory| {
            let space = self.module.memories.get(memory).map(|memory| &memory.space);
            matches!(space, Some(Space::Local { .. } | Space::Constant { .. }))
        };
        matches!(place, Place::Cell(cell) if !cell.memories.iter().all(is_private))
    }

    /// Runs `body` for each index below `len`: in line if there are few, else in a loop.
    pub(super) fn for_each_index(
        &mut self,
        len: usize,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        if len <= 8 {
            return (0..len).try_for_each(|index| {
                let index = self.b.usize(index);
                body(self, index)
            });
        }
        let len = self.b.usize(len);
        self.count_to(len, body)
    }

    /// Runs `body` in a loop, for each index below `len`.
    pub(super) fn count_to(
        &mut self,
        len: Value,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let (label, index, zero) = (self.b.label(), self.b.fresh(Type::Usize), self.b.usize(0));
        self.b.open();
        let more = self.b.compare(CmpOp::Lt, index, len);
        self.b.exit_unless(more, Exit::Break(label, Values::new()));
        body(self, index)?;
        let next = self.b.binary_with(BinOp::Add, index, 1);
        let body = self.b.close(Exit::Continue(label, smallvec![next])).into();
        self.b
            .push(Op::Loop { label, params: vec![index], inits: vec![zero], body }, Values::new());
        Ok(())
    }
}
