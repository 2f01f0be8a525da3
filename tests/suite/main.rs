//! Tests of the program as users run it. They form one binary, so that it is linked once.

mod pots;
mod support;
