//! Shaders and OpenCL C that are emitted before the device is known.
//!
//! Each comes with bytes that say what it assumes of a device, and how it is launched. A backend
//! gives those to [`admit_shader`] or [`admit_opencl`].

use std::borrow::Cow;

use sarek_ir::ir::{BinOp, Inst, Module, Op, Type, UnOp};
use sarek_ir::stored;
use sarek_ir::stored::Stored;

use crate::c::opencl::{self, abi::Interface, abi::Parameter};
use crate::ptx::ArgLayout;
use crate::vulkan::{self, Field, Layout, Resource, Shader};

/// Which devices to write for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// All of their kind.
    All,
    /// Those with what desktop GPUs have, where that makes this kernel faster.
    Desktop,
}

stored!(enum Resource { 0 Buffer { param, writable }, 1 FaultFlag, 2 FaultRecord, 3 Spill, 4 Tables });
stored!(enum Field {
    0 Argument { param, word }, 1 Len { param, word }, 2 Offset { param }, 3 SharedLen { stride },
    4 Extent { axis, word }, 5 GridDim(axis), 6 BlockDim(axis), 7 FirstBlock(axis)
});
stored!(struct Layout {
    bindings, pushed, spilled, tables, flat, narrow, shared_bytes, dynamic_shared
});
stored!(enum Parameter { 0 Bytes { offset, len }, 1 Block, 2 Buffer(index), 3 Tables, 4 Faults, 5 Shared });

/// Whether the code for `module` depends on how a Vulkan device rounds this type.
pub fn depends_on_rounding(module: &Module, ty: Type) -> bool {
    module.any(|function, inst| {
        matches!(inst.op, Op::Fma(..) | Op::Binary(BinOp::Div, ..) | Op::Unary(UnOp::Sqrt, _))
            && function.ty(inst.results[0]) == ty
    }) && !(module.fast_math && ty == Type::F32)
}

/// The options for a shader. They ask for no float modes, which a backend adds for its device.
pub fn shader_options(module: &Module, reach: Reach) -> vulkan::Options {
    let mut options = vulkan::Options::default();
    if reach == Reach::Desktop {
        let accesses = |test: fn(&Inst, Type) -> bool| {
            module
                .any(|function, inst| function.accessed_type(inst).is_some_and(|ty| test(inst, ty)))
        };
        options.int64 = true;
        options.narrow_storage = accesses(|_, ty| ty.size() < 4);
        options.atomic_f32 =
            [accesses(|inst, ty| ty == Type::F32 && matches!(inst.op, Op::Atomic(..))); 2];
        options.f32.exact.fma = depends_on_rounding(module, Type::F32);
        options.f64.exact.fma = depends_on_rounding(module, Type::F64);
    }
    options
}

/// All that [`shader_options`] may take for granted.
fn assumptions(options: &vulkan::Options) -> [bool; 6] {
    let vulkan::Options { int64, narrow_storage, atomic_f32: [buffers, shared], f32, f64, .. } =
        *options;
    [int64, narrow_storage, buffers, shared, f32.exact.fma, f64.exact.fma]
}

/// The bytes that go with a shader.
pub fn shader_interface(shader: &Shader, options: &vulkan::Options) -> Vec<u8> {
    let mut bytes = (assumptions(options), shader.oldest_lavapipe()).to_bytes();
    shader.layout.put(&mut bytes);
    bytes
}

/// How to launch a shader, if it is right on this device.
pub fn admit_shader(interface: &[u8], device: &vulkan::Options) -> Option<Layout> {
    let ((assumed, oldest), layout) =
        <(([bool; 6], Option<(u32, u32)>), Layout)>::from_bytes(interface)?;
    let has_all = assumed.into_iter().zip(assumptions(device)).all(|(needs, has)| has || !needs);
    let driver_suits =
        device.lavapipe.is_none_or(|mesa| oldest.is_some_and(|oldest| mesa >= oldest));
    (has_all && driver_suits).then_some(layout)
}

/// The options for OpenCL C.
pub fn opencl_options(reach: Reach) -> opencl::Options {
    opencl::Options { exact_division: reach == Reach::Desktop, ..Default::default() }
}

/// The bytes that go with OpenCL C.
pub fn opencl_interface(interface: &Interface, options: &opencl::Options) -> Vec<u8> {
    let Interface { parameters, units, tables, .. } = interface.clone();
    ((options.exact_division, parameters), (units, Cow::from(tables))).to_bytes()
}

/// How to launch the OpenCL C of `module`, if it is right on this device.
pub fn admit_opencl(
    interface: &[u8],
    module: &Module,
    device: &opencl::Options,
) -> Option<Interface> {
    let ((exact_division, parameters), (units, tables)) =
        <((bool, _), (_, Cow<[u8]>))>::from_bytes(interface)?;
    let least = opencl::Options::default();
    let has_barrier = || module.any(|_, inst| inst.is_barrier());
    let suits = device.max_parameter_bytes >= least.max_parameter_bytes
        && device.max_constant_bytes >= least.max_constant_bytes
        && (device.exact_division || !exact_division)
        && !(device.plain_barriers && has_barrier());
    let layout = ArgLayout::of(module);
    suits.then(|| Interface { parameters, layout, units, tables: tables.into_owned() })
}
