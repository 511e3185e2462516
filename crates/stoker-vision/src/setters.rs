/// Writes a builder method for each field: `name: Type;`, `name: impl Into<Type>;`,
/// `name: Some Type;` for an optional one, and `name: range;` or `name: Some range;` for two bounds.
macro_rules! setters {
    () => {};
    ($(#[$doc:meta])* $name:ident: range; $($rest:tt)*) => {
        setters!(@method $(#[$doc])* $name(low: f64, high: f64) => [low, high]);
        setters!($($rest)*);
    };
    ($(#[$doc:meta])* $name:ident: Some range; $($rest:tt)*) => {
        setters!(@method $(#[$doc])* $name(low: f64, high: f64) => Some([low, high]));
        setters!($($rest)*);
    };
    ($(#[$doc:meta])* $name:ident: impl Into<$type:ty>; $($rest:tt)*) => {
        setters!(@method $(#[$doc])* $name($name: impl Into<$type>) => $name.into());
        setters!($($rest)*);
    };
    ($(#[$doc:meta])* $name:ident: Some $type:ty; $($rest:tt)*) => {
        setters!(@method $(#[$doc])* $name($name: $type) => Some($name));
        setters!($($rest)*);
    };
    ($(#[$doc:meta])* $name:ident: $type:ty; $($rest:tt)*) => {
        setters!(@method $(#[$doc])* $name($name: $type) => $name);
        setters!($($rest)*);
    };
    (@method $(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $value:expr) => {
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $($argument: $type),*) -> Self {
            self.$name = $value;
            self
        }
    };
}

/// `Default` as `new`, with the given arguments.
macro_rules! default_is_new {
    ($name:ident $(, $argument:expr)*) => {
        impl Default for $name {
            fn default() -> Self {
                Self::new($($argument),*)
            }
        }
    };
}

/// `new` for transforms that have no arguments.
macro_rules! new_is_default {
    ($($name:ident),*) => {$(
        impl $name {
            /// The transform, which has no arguments.
            pub fn new() -> Self {
                Self::default()
            }
        }
    )*};
}
