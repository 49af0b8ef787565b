//! Finds a library's functions by their names.

/// Defines a struct with a pointer to each function, and `load`, which finds a file on the library search path.
macro_rules! library {
    ($name:ident { $(fn $function:ident($($argument:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        pub(super) struct $name {
            $(pub(super) $function: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $name {
            /// The library stays loaded, so the pointers stay valid.
            fn load(file: &str) -> Result<Self, String> {
                let cause = |error: libloading::Error| {
                    let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
                    if cause.contains(file) { cause } else { format!("{file}: {cause}") }
                };
                // SAFETY: NVIDIA's libraries may be loaded at any time, from any thread.
                let library = Box::leak(Box::new(unsafe { libloading::Library::new(file) }.map_err(cause)?));
                Ok(Self {$(
                    // SAFETY: the field has the signature that NVIDIA's header gives this name.
                    $function: *unsafe { library.get(stringify!($function)) }.map_err(cause)?,
                )*})
            }
        }
    };
}

/// Calls a function of a library that returns 0 or the code of an error. The library's `error` makes an `Error` of that.
macro_rules! call {
    ($library:expr, $function:ident($($argument:expr),*)) => {
        match ($library.$function)($($argument),*) {
            0 => Ok(()),
            code => Err($library.error(stringify!($function), code)),
        }
    };
}
