//! Users' own OpenCL C.

use std::sync::Arc;

use opencl_sys::*;
use sarek_runtime::backend::{DiskCache, Foreign, Param, ParamKind, Signature, Source};
use sarek_runtime::{Error, ErrorKind, Result};

use crate::api::info;
use crate::build::Build;
use crate::context::Context;
use crate::object::Object;
use crate::program::{Arguments, ClProgram};

/// Without the second, a driver may forget the parameters' types.
const OPTIONS: &str = "-w -cl-kernel-arg-info";

const SCALARS: [(&str, ParamKind); 7] = [
    ("char", ParamKind::Integer(1)),
    ("short", ParamKind::Integer(2)),
    ("int", ParamKind::Integer(4)),
    ("long", ParamKind::Integer(8)),
    ("half", ParamKind::Bits(2)),
    ("float", ParamKind::Float(4)),
    ("double", ParamKind::Float(8)),
];

pub(crate) fn compile(
    context: &Context,
    source: &Source<'_>,
    cache: &DiskCache,
) -> Result<Foreign> {
    let refuse = |kind, problem: &dyn std::fmt::Display| {
        let message = format!("cannot compile kernel `{}`: {problem}", source.entry);
        Error::new(kind, message).in_kernel(source.entry)
    };
    let build = Build { context, source: source.text(), entry: source.entry, options: OPTIONS };
    // Asked for the parameters of a kernel that has none, NVIDIA's driver writes PTX that it rejects.
    let built = build.run(cache, describe).or_else(|error| {
        if !error.to_string().contains("ptxas") {
            return Err(error);
        }
        Build { options: "-w", ..build }.run(cache, describe).map_err(|_| error)
    });
    let built = built.map_err(|error| match error.kind() {
        ErrorKind::Driver => refuse(ErrorKind::Compile, &error),
        kind => refuse(kind, &error),
    })?;

    let (mut signature, mut shared_at) = (Signature::default(), None);
    for (index, line) in built.notes.lines().enumerate() {
        let mut words = line.splitn(3, ' ');
        let [space, name, ty] = [(); 3].map(|()| words.next().unwrap_or_default());
        let problem = match (space, kind_of(space, ty)) {
            ("local", _) if shared_at.replace(index).is_none() => continue,
            ("local", _) => format!("`{name}` is a second `__local` parameter: divide one instead"),
            (_, None) => format!("`{name}` has the type `{ty}`, which Sarek cannot pass"),
            (_, Some(kind)) => {
                signature.params.push(Param { name: name.to_owned(), kind });
                continue;
            }
        };
        return Err(refuse(ErrorKind::Compile, &problem));
    }
    let (kernel, device) = (built.kernel.raw(), context.hardware.device.0);
    // SAFETY: the kernel is alive, and is that of the device.
    let block = unsafe {
        info!(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE))
    }?;
    signature.block =
        Some(block.sizes().map(|size| size as u32)).filter(|block| !block.contains(&0));
    signature.dynamic_shared = shared_at.is_some();
    signature.buffer_align = context.hardware.buffer_align;
    let program =
        ClProgram::of(context, built, Arguments::Foreign { shared_at }, source.text().to_owned())?;
    signature.shared_bytes = program.shared_bytes as u64;
    Ok(Foreign { program: Arc::new(program), signature })
}

/// A line for each parameter: its address space, its name and its type. A kernel that was loaded
/// from a binary need not tell these (OpenCL 1.2, section 5.7.3).
fn describe(kernel: &Object) -> Result<String> {
    // SAFETY: the kernel is alive.
    let count = unsafe { info!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)) }?.number();
    let line = |index| {
        // SAFETY: the kernel is alive, and has this parameter.
        let ask = |what| unsafe { info!(clGetKernelArgInfo(kernel.raw(), index, what)) };
        let space = match ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.number() as cl_uint {
            CL_KERNEL_ARG_ADDRESS_LOCAL => "local",
            CL_KERNEL_ARG_ADDRESS_PRIVATE => "private",
            _ => "global",
        };
        let (name, ty) = (ask(CL_KERNEL_ARG_NAME)?.text(), ask(CL_KERNEL_ARG_TYPE_NAME)?.text());
        Ok(format!("{space} {name} {ty}\n"))
    };
    (0..count as cl_uint).map(line).collect()
}

/// What a parameter takes, unless it is an image or a sampler.
fn kind_of(space: &str, ty: &str) -> Option<ParamKind> {
    if ty == "sampler_t" || ty.starts_with("image") && ty.ends_with("_t") {
        return None;
    }
    if space == "global" {
        return Some(ParamKind::Buffer);
    }
    let signed = ty.strip_prefix("unsigned ").or(ty.strip_prefix('u')).unwrap_or(ty);
    let stem = signed.trim_end_matches(|c: char| c.is_ascii_digit());
    let scalar = SCALARS.iter().find(|scalar| scalar.0 == stem).map(|scalar| scalar.1);
    Some(match (scalar, signed[stem.len()..].parse::<usize>()) {
        (Some(scalar), _) if stem == signed => scalar,
        // A vector of three takes the room of four.
        (
            Some(ParamKind::Integer(size) | ParamKind::Float(size) | ParamKind::Bits(size)),
            Ok(lanes @ (2 | 3 | 4 | 8 | 16)),
        ) => ParamKind::Bits(size * lanes.next_power_of_two()),
        _ => ParamKind::Unsized,
    })
}
