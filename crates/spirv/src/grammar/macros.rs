//! The macro that expands a generated table into a newtype, its constants and its rows.

/// A row is `Name | Alias = value (operands)`, then whichever facts the grammar gives.
macro_rules! table {
    (
        $shape:ident $type:ident($word:ty) $prefix:literal;
        $(
            $name:ident $(| $alias:ident)* = $value:literal
            ($($count:ident $kind:ident $(($enumeration:ident))? $label:literal),*)
            $(class $class:ident)?
            $(since $since:tt)?
            $(until $until:tt)?
            $(capabilities($($capability:ident)*))?
            $(extensions($($extension:ident)*))?;
        )*
    ) => {
        #[doc = concat!("The grammar's `", stringify!($type), "`, or a value that it lacks.")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub $word);

        #[allow(non_upper_case_globals)]
        impl $type {
            $(
                pub const $name: Self = Self($value);
                $(pub const $alias: Self = Self($value);)*
            )*

            /// Every row of this type.
            pub const fn table() -> &'static $crate::grammar::Table {
                use $crate::grammar::{macros::spelling, *};
                static ROWS: &[Row] = &[$(Row {
                    name: spelling(concat!($prefix, stringify!($name))),
                    aliases: &[$(concat!($prefix, stringify!($alias))),*],
                    value: $value,
                    operands: &[$(Slot {
                        kind: Kind::$kind $(($enumeration::table()))?,
                        count: Count::$count,
                        name: $label,
                    }),*],
                    class: table!(@option $(Class::$class)?),
                    since: table!(@option $($crate::Version::new $since)?),
                    until: table!(@option $($crate::Version::new $until)?),
                    capabilities: &[$($($crate::Capability::$capability),*)?],
                    extensions: &[$($(stringify!($extension)),*)?],
                }),*];
                static TABLE: Table = Table::new(stringify!($type), table!(@is_mask $shape), ROWS);
                &TABLE
            }

            /// What the grammar says of this value.
            #[inline]
            pub fn row(self) -> Option<&'static $crate::grammar::Row> {
                Self::table().row(self.0.into())
            }

            /// The name in assembly, if the grammar has this value.
            pub fn name(self) -> Option<&'static str> {
                self.row().map(|row| row.name)
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&Self::table().describe(self.0.into()))
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        table!(@methods $shape $type);
    };

    (@option) => { None };
    (@option $value:expr) => { Some($value) };
    (@is_mask values) => { false };
    (@is_mask bits) => { true };
    (@methods values $type:ident) => {};
    (@methods bits $type:ident) => {
        impl $type {
            /// Whether every bit of `other` is set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $type {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

/// Undoes the underscore that makes an identifier of a name such as `2D`.
pub(super) const fn spelling(identifier: &'static str) -> &'static str {
    if identifier.as_bytes()[0] == b'_' { identifier.split_at(1).1 } else { identifier }
}
