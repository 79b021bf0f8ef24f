//! Values, instructions and structured control flow.

use smallvec::SmallVec;

use super::arena::id;
use super::{
    Arena, AtomicOp, BinOp, CmpOp, Dialect, FunctionId, Inline, Intrinsic, MatrixOp, MemoryId,
    Pointee, PortableOp, Pos, SiteId, SubgroupOp, Type, UnOp,
};

id! {
    /// A constant, a parameter or an instruction's result.
    ///
    /// A constant is visible everywhere. Any other value is defined once, and is visible from
    /// there to the end of its region, nested regions included.
    Value
}
id! {
    /// Names a block or a loop, uniquely in its function.
    Label
}

/// How deep lowering lets regions nest. Passes recurse over them, and add only a few levels.
pub const MAX_NESTING: usize = 200;

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// What is known of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueDef {
    /// Its type.
    pub ty: Type,
    /// Its bits, zero-extended, if it is a constant.
    pub constant: Option<u64>,
}

/// A place in memory, `index` times the size of the accessed type from the memory's start.
///
/// Lowering checks bounds first, so an access that runs is in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The memory.
    pub memory: MemoryId,
    /// A `usize`, or a `u32` below [`super::MAX_NARROW_INDEX`].
    pub index: Value,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// See [`UnOp`].
    Unary(UnOp, Value),
    /// See [`BinOp`].
    Binary(BinOp, Value, Value),
    /// See [`CmpOp`].
    Compare(CmpOp, Value, Value),
    /// `a * b + c` on floats, rounded once.
    Fma(Value, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// Rust's `as`, to the result's type: integers truncate or extend, floats saturate into
    /// integers with NaN as 0, and `bool` converts to integers only. Nothing converts to `bool`.
    Convert(Value),
    /// The same bits as another type of the same size: float to integer, or the reverse.
    Bitcast(Value),
    /// The number of elements of a buffer or of dynamic shared memory: a `usize`, or its low bits
    /// as a `u32`.
    Len(MemoryId),
    /// See [`Intrinsic`].
    Intrinsic(Intrinsic),
    /// Reads as many consecutive elements as there are results, all of one type. Their number is
    /// a power of two, and together they take at most 16 bytes and are aligned to their size.
    Load {
        /// The first element.
        access: Access,
        /// If this is false, nothing is read, and the results are unspecified.
        guard: Option<Value>,
    },
    /// Writes consecutive elements, under the rules of `Load`.
    Store(Access, Values),
    /// See [`AtomicOp`]. The memory is a writable buffer or shared.
    Atomic(AtomicOp, Access, Values),
    /// See [`SubgroupOp`].
    Subgroup(SubgroupOp, Values),
    /// Whether the target takes code in this dialect: a `bool`. Specialising decides it, so no
    /// backend sees it.
    Speaks(Dialect),
    /// Runs a user's own code, under a `Speaks` of its dialect. A backend sees only its own.
    Inline(Box<Inline>, Values),
    /// See [`Pointee`]. Only inline code can use it, and only the entry function has it.
    Address(Pointee),
    /// See [`MatrixOp`]. A load has an access. Every other value is a `u32`.
    Matrix(MatrixOp, Option<Access>, Values),
    /// Unless `holds` is true, reports a fault and ends the thread.
    Check {
        /// The condition.
        holds: Value,
        /// What to report.
        site: SiteId,
        /// A `u32`: which of a coarsened thread's user threads this is. Otherwise 0.
        lane: Value,
        /// The values of the site's message. An integer may be narrower than the site says.
        args: Values,
    },
    /// See [`PortableOp`].
    Portable(PortableOp, Values),
    /// Calls a helper.
    Call(FunctionId, Values),
    /// Runs one of two regions, by a `bool`.
    If(Value, Box<Region>, Box<Region>),
    /// Runs a region that [`Exit::Break`] can leave from any depth.
    Block(Label, Box<Region>),
    /// Runs a region again on each [`Exit::Continue`]. The region does not yield.
    Loop {
        /// The target of its breaks and continues.
        label: Label,
        /// Values, visible in the body, that each iteration starts with.
        params: Vec<Value>,
        /// The first iteration's parameters.
        inits: Vec<Value>,
        /// One iteration.
        body: Box<Region>,
    },
}

/// How a region ends. A jump assigns all of its values at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    /// Gives the results of the `If` or `Block` that directly holds the region.
    Yield(Values),
    /// Leaves an enclosing block or loop, and gives its results.
    Break(Label, Values),
    /// Starts the next iteration of an enclosing loop, and gives its parameters.
    Continue(Label, Values),
    /// Leaves the function, and gives its results.
    Return(Values),
    /// No thread gets here.
    #[default]
    Unreachable,
}

/// An operation, with its results and its source position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The values that it defines.
    pub results: Values,
    /// Where it came from.
    pub pos: Pos,
}

/// Instructions that run in order, then an exit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region {
    /// The instructions.
    pub insts: Vec<Inst>,
    /// What follows them.
    pub exit: Exit,
}

/// A function on scalars.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The user's name for it: any text, and not unique.
    pub name: String,
    /// Its parameters.
    pub params: Vec<Value>,
    /// The types that it returns.
    pub results: Vec<Type>,
    /// Every value that it mentions, and perhaps more.
    pub values: Arena<Value, ValueDef>,
    /// The user's names for some values, as hints for readable output: any text, not unique, and
    /// perhaps of a constant or an unused value. The text form leaves them out.
    pub names: Vec<(Value, String)>,
    /// Its code, which does not yield.
    pub body: Region,
}

impl Function {
    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The type of the elements that one of its instructions loads, stores or updates.
    pub fn accessed_type(&self, inst: &Inst) -> Option<Type> {
        inst.accessed_value().map(|value| self.ty(value))
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.values[value].constant
    }
}

/// The operands of `$op`, by shared or by mutable reference: up to three, and then a list.
macro_rules! operands {
    ($op:expr) => {
        match $op {
            Op::Unary(_, a) | Op::Convert(a) | Op::Bitcast(a) | Op::If(a, ..) => {
                ([Some(a), None, None], Default::default())
            }
            Op::Binary(_, a, b) | Op::Compare(_, a, b) => {
                ([Some(a), Some(b), None], Default::default())
            }
            Op::Fma(a, b, c) | Op::Select(a, b, c) => {
                ([Some(a), Some(b), Some(c)], Default::default())
            }
            Op::Load { access: Access { index, .. }, guard } => {
                ([Some(index), guard.into(), None], Default::default())
            }
            Op::Store(Access { index, .. }, values)
            | Op::Matrix(_, Some(Access { index, .. }), values)
            | Op::Atomic(_, Access { index, .. }, values) => ([Some(index), None, None], values),
            Op::Check { holds, lane, args, .. } => ([Some(holds), Some(lane), None], args),
            Op::Call(_, args)
            | Op::Subgroup(_, args)
            | Op::Inline(_, args)
            | Op::Matrix(_, None, args)
            | Op::Portable(_, args) => ([None, None, None], args),
            Op::Loop { inits, .. } => ([None, None, None], inits),
            Op::Len(_) | Op::Intrinsic(_) | Op::Speaks(_) | Op::Address(_) | Op::Block(..) => {
                Default::default()
            }
        }
    };
}

/// Up to two regions. Flattening an array would cost each caller far more to compile.
struct Regions<T>(Option<T>, Option<T>);

impl<T> Iterator for Regions<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        std::mem::replace(&mut self.0, self.1.take())
    }
}

impl Op {
    #[inline]
    fn operands(&self) -> ([Option<&Value>; 3], &[Value]) {
        operands!(self)
    }

    #[inline]
    fn operands_mut(&mut self) -> ([Option<&mut Value>; 3], &mut [Value]) {
        operands!(self)
    }

    /// Calls `visit` on each operand, but not on those of nested regions.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let (first, rest) = self.operands();
        for operand in &first {
            let Some(&operand) = *operand else { break };
            visit(operand);
        }
        for &operand in rest {
            visit(operand);
        }
    }

    /// Replaces each operand, but not those of nested regions.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let (mut first, rest) = self.operands_mut();
        for operand in &mut first {
            let Some(operand) = operand else { break };
            **operand = map(**operand);
        }
        for operand in rest {
            *operand = map(*operand);
        }
    }

    /// The regions directly inside.
    #[inline]
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        match self {
            Self::If(_, then, otherwise) => Regions(Some(&**then), Some(&**otherwise)),
            Self::Block(_, body) | Self::Loop { body, .. } => Regions(Some(&**body), None),
            _ => Regions(None, None),
        }
    }

    /// The regions directly inside, to change in place.
    #[inline]
    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        match self {
            Self::If(_, then, otherwise) => Regions(Some(&mut **then), Some(&mut **otherwise)),
            Self::Block(_, body) | Self::Loop { body, .. } => Regions(Some(&mut **body), None),
            _ => Regions(None, None),
        }
    }

    /// The place that it reads or writes.
    pub fn access(&self) -> Option<Access> {
        match self {
            Self::Load { access, .. } | Self::Store(access, _) | Self::Atomic(_, access, _) => {
                Some(*access)
            }
            Self::Matrix(_, access, _) => *access,
            _ => None,
        }
    }

    /// The place that it reads or writes, to change.
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load { access, .. } | Self::Store(access, _) | Self::Atomic(_, access, _) => {
                Some(access)
            }
            Self::Matrix(_, access, _) => access.as_mut(),
            _ => None,
        }
    }

    /// Whether it has no effect, and its one result depends only on its operands and the thread.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Unary(..) | Self::Binary(..) | Self::Compare(..) | Self::Fma(..) => true,
            Self::Select(..) | Self::Convert(_) | Self::Bitcast(_) | Self::Len(_) => true,
            Self::Intrinsic(intrinsic) => intrinsic.info().axis.is_some(),
            _ => false,
        }
    }

    /// Whether it is pure in all but its number of results, and cannot be evaluated here.
    pub fn is_opaque_and_pure(&self) -> bool {
        match self {
            Self::Inline(code, _) => code.pure,
            Self::Portable(op, _) => !matches!(op, PortableOp::Report(_) | PortableOp::Faulted),
            _ => matches!(self, Self::Speaks(_) | Self::Address(_)),
        }
    }
}

impl Inst {
    /// Whether it is the barrier of a whole block.
    pub fn is_barrier(&self) -> bool {
        matches!(self.op, Op::Intrinsic(Intrinsic::Barrier))
    }

    /// A value that it loads or stores, if it accesses memory.
    pub fn accessed_value(&self) -> Option<Value> {
        match &self.op {
            Op::Load { .. } | Op::Matrix(_, Some(_), _) => self.results.first().copied(),
            Op::Store(_, values) | Op::Atomic(_, _, values) => {
                values.iter().chain(&self.results).next().copied()
            }
            _ => None,
        }
    }
}

impl Exit {
    /// The values that it passes on.
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Yield(v) | Self::Break(_, v) | Self::Continue(_, v) | Self::Return(v) => v,
            Self::Unreachable => &[],
        }
    }

    /// The values that it passes on, to change.
    pub fn values_mut(&mut self) -> Option<&mut Values> {
        match self {
            Self::Yield(v) | Self::Break(_, v) | Self::Continue(_, v) | Self::Return(v) => Some(v),
            Self::Unreachable => None,
        }
    }
}

// The visitors are `dyn`, so that each walk is compiled once and not for each of its many callers.
impl Region {
    /// Calls `visit` on every instruction at any depth, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Inst)) {
        for inst in &self.insts {
            visit(inst);
            inst.op.regions().for_each(|region| region.walk(visit));
        }
    }

    /// Like [`Region::walk`], to change instructions in place.
    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Inst)) {
        for inst in &mut self.insts {
            visit(inst);
            inst.op.regions_mut().for_each(|region| region.walk_mut(visit));
        }
    }

    /// Whether `test` holds for an instruction at any depth.
    pub fn any(&self, test: &mut dyn FnMut(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| test(inst) || inst.op.regions().any(|r| r.any(test)))
    }

    /// Calls `visit` on the exit of this region and of every region inside it.
    pub fn walk_exits<'a>(&'a self, visit: &mut dyn FnMut(&'a Exit)) {
        for inst in &self.insts {
            inst.op.regions().for_each(|region| region.walk_exits(visit));
        }
        visit(&self.exit);
    }

    /// The number of instructions at any depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }
}
