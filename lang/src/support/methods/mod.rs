//! The siblings of the standard library's methods. Every function's copy imports all of these.

mod containers;
mod fallible;
mod iterator;
mod numbers;
mod traits;

pub use containers::{
    ArrayMethods as _, BoundsMethods as _, InclusiveMethods as _, NestedMethods as _,
    RangeMethods as _, SliceMethods as _,
};
pub use fallible::{
    BoolMethods as _, BorrowedOptionMethods as _, NestedOptionMethods as _, OptionMethods as _,
    OptionOfResultMethods as _, PairOptionMethods as _, ResultMethods as _,
    ResultOfOptionMethods as _,
};
pub use iterator::{
    ExactChunksMethods as _, ExactSizeMethods as _, IntoIteratorMethods as _, IteratorMethods as _,
};
pub use numbers::*;
pub use traits::{
    CloneMethods as _, FromFunctions as _, IntoMethods as _, OrdMethods as _, OrderingMethods as _,
    OwnTryFromFunctions as _, PartialEqMethods as _, PartialOrdMethods as _,
    SliceTryIntoMethods as _, TryFromFunctions as _, TryIntoMethods as _,
};

pub use super::errors::{Uncallable as _, Unconvertible as _, Unusable as _};
pub use super::links::Companion as _;
pub use super::probes::{
    Constructing as _, Direct as _, Fallback as _, IndexedThrough as _, IndexedThroughMut as _,
    Narrowing as _,
};

/// Each row is a sibling, with its method's signature, and the function that kernels run for it.
macro_rules! methods {
    ($(
        $name:ident $([$($generics:tt)*])? ($($receiver:tt)*) [$($arg:ty),*] -> $result:ty
            $(where [$($bounds:tt)*])? = $module:ident::$function:ident<$($generic:ty),*> $(in $wrapper:ident)?;
    )*) => {$(
        #[allow(unreachable_code, unused_parens)]
        fn $name $(<$($generics)*>)? ($($receiver)* $(, _: $arg)*) -> Call<impl Fill, $result>
        $(where $($bounds)*)?
        {
            // As in every sibling, this keeps the lifetimes in the callee's type unchecked.
            unreachable!();
            $($wrapper)? ($module::$function::__device::<$($generic),*>(never() $(, never::<$arg>())*))
        }
    )*};
}
use methods;
