//! The types and constants of `cuda.h` that are used.
//!
//! `cudarc` has them too, but its features choose one version of CUDA and one way of linking for the
//! whole program. As a dependency of this crate, it would break each program that chose others.

#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_uint, c_void};

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;

macro_rules! handles {
    ($($handle:ident to $object:ident,)*) => {$(
        #[repr(transparent)]
        pub struct $object(c_void);
        pub type $handle = *mut $object;
    )*};
}

handles! {
    CUcontext to CUctx_st,
    CUevent to CUevent_st,
    CUfunction to CUfunc_st,
    CUgraph to CUgraph_st,
    CUgraphExec to CUgraphExec_st,
    CUlinkState to CUlinkState_st,
    CUmodule to CUmod_st,
    CUstream to CUstream_st,
}

#[repr(C)]
pub struct CUlaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: CUstream,
    pub attributes: *const CUlaunchAttribute,
    pub attribute_count: c_uint,
}

#[repr(C)]
pub struct CUlaunchAttribute {
    pub id: CUlaunchAttributeID,
    /// A union, whose flags are an `int` at its start.
    pub value: [u64; 8],
}

macro_rules! constants {
    ($($ty:ident { $($name:ident = $value:literal,)* })*) => {
        $(
            pub type $ty = c_uint;
            $(pub const $name: $ty = $value;)*
        )*

        #[cfg(test)]
        const ALL: &[(&str, c_uint)] = &[$($((stringify!($name), $name),)*)*];
    };
}

constants! {
    CUresult {
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_NO_DEVICE = 100,
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
    }
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
        CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUlaunchAttributeID {
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        CU_JIT_GENERATE_LINE_INFO = 13,
    }
    CUjitInputType {
        CU_JIT_INPUT_PTX = 1,
    }
    CUstreamCaptureMode {
        CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    }
    CUtensorMapSwizzle {
        CU_TENSOR_MAP_SWIZZLE_128B = 3,
    }
    CUtensorMapL2promotion {
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2,
    }
    Flags {
        CU_EVENT_DEFAULT = 0,
        CU_EVENT_DISABLE_TIMING = 2,
        CU_MEMHOSTALLOC_DEVICEMAP = 2,
        CU_STREAM_NON_BLOCKING = 1,
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;
    use std::process::Command;

    use sarek_abi_tests::clang_path;
    use sarek_test_support::{TempFile, output, tool};

    use super::{CUlaunchAttribute, CUlaunchConfig};

    #[test]
    fn the_constants_and_layouts_are_those_of_cuda_h() {
        let beside = tool(&["SAREK_TEST_CUDA_OCCUPANCY_H"], "cuda_occupancy.h");
        let Some((beside, clang)) = beside.zip(clang_path()) else { return };
        let mut text =
            format!("#include <stddef.h>\n#include {:?}\n", beside.with_file_name("cuda.h"));
        let layouts = [
            ("sizeof(CUlaunchAttribute)", size_of::<CUlaunchAttribute>()),
            ("offsetof(CUlaunchAttribute, value)", offset_of!(CUlaunchAttribute, value)),
            ("sizeof(CUlaunchConfig)", size_of::<CUlaunchConfig>()),
            ("offsetof(CUlaunchConfig, sharedMemBytes)", offset_of!(CUlaunchConfig, shared_bytes)),
            ("offsetof(CUlaunchConfig, hStream)", offset_of!(CUlaunchConfig, stream)),
            ("offsetof(CUlaunchConfig, numAttrs)", offset_of!(CUlaunchConfig, attribute_count)),
        ];
        for (name, value) in super::ALL.iter().map(|&(name, n)| (name, n as usize)).chain(layouts) {
            text += &format!("_Static_assert({name} == {value}, \"{name}\");\n");
        }
        output(Command::new(clang).arg("-fsyntax-only").arg(TempFile::new("c", text).path()));
    }
}
