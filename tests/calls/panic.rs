// SPDX-License-Identifier: GPL-2.0-or-later
//! Panics through three hooked frames, and prints what is dropped.

struct Guard(&'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        println!("leaving {}", self.0);
    }
}

#[inline(never)]
fn third(round: usize) {
    let _held = Guard("third");
    assert!(round % 2 == 0, "odd");
}

#[inline(never)]
fn second(round: usize) {
    let _held = Guard("second");
    third(round);
}

#[inline(never)]
fn first(round: usize) {
    let _held = Guard("first");
    second(round);
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    for round in 0..std::env::args().count() * 6 {
        println!("{}", std::panic::catch_unwind(|| first(round)).is_ok());
    }
}
