//! Checks that a model fits, because the system ends a program that does not without a word.

use anyhow::{Result, ensure};
use sysinfo::System;

use crate::models::Model;

pub fn check(model: &Model) -> Result<()> {
    // On a system that does not tell, the only way to know is to try.
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory();
    let (mut total, mut free) = (system.total_memory(), system.available_memory());
    if let Some(container) = system.cgroup_limits() {
        total = total.min(container.total_memory);
        free = free.min(container.total_memory.saturating_sub(container.rss));
    }
    let Model { name, memory_gb, .. } = model;
    let needed = (memory_gb * 1e9) as u64;
    // Reserving uses no memory. It finds the limits that are set on this process alone.
    let may_reserve = Vec::<u8>::new().try_reserve_exact(needed as usize).is_ok();
    ensure!(
        needed <= total && may_reserve,
        "{name} needs {memory_gb:.1} GB of memory, which is more than this machine allows. \
         LLM_LOCAL_MODEL=smollm2 needs the least, and a hosted model none (see .env.example)"
    );
    // Only a warning: the system may well make room.
    if needed > free {
        let free_gb = free as f64 / 1e9;
        output::warning(format_args!(
            "{name} needs {memory_gb:.1} GB of memory, and only {free_gb:.1} GB is free. If it is \
             very slow or is killed, close other programs, or set LLM_LOCAL_MODEL=smollm2"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::models::{MODELS, Model};

    #[test]
    fn a_model_that_cannot_fit_is_refused_with_the_way_out() {
        let error = super::check(&Model { memory_gb: 1e6, ..MODELS[0] }).unwrap_err();
        assert!(error.to_string().contains("LLM_LOCAL_MODEL=smollm2"), "{error}");
        super::check(&Model { memory_gb: 0.01, ..MODELS[0] }).unwrap();
    }
}
