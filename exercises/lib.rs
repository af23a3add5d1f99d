//! Empty on purpose. Cargo builds this package's dependencies, and `cargo course` compiles one
//! exercise at a time against them, so an exercise that does not compile breaks nothing else.
