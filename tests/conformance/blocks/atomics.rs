//! Atomics and fences, in buffers and in shared memory.

use sarek::prelude::*;
use sarek::{AtomicInteger, AtomicValue};
use sarek_tests::{
    Random, Same, Sample, assert_same_unless, devices, flushes, may_differ, permits_fences,
};

use super::devices_with;

/// What a device may lack for atomic operations on `T`.
fn needs<T>() -> Features {
    [Feature::Atomic64].into_iter().filter(|_| size_of::<T>() == 8).collect()
}

/// One thread's use of its own cell: every result that it sees.
#[device]
fn in_turn<T: AtomicValue>(cell: &Atomic<T>, a: T, b: T) -> [T; 10] {
    cell.store(a);
    let (Ok(missed) | Err(missed)) = cell.compare_exchange(b, b);
    let hit = cell.compare_exchange(a, b).unwrap_or(b);
    [
        missed,
        hit,
        cell.load(),
        cell.fetch_add(a),
        cell.fetch_sub(b),
        cell.swap(a),
        cell.fetch_min(b),
        cell.swap(a),
        cell.fetch_max(b),
        cell.swap(a),
    ]
}

#[device]
fn ordered<T: AtomicValue>(cell: &Atomic<T>, a: T, b: T) -> [T; 2] {
    cell.store(a);
    let first = cell.load_acquire(Scope::Device);
    cell.store_release(b, Scope::Device);
    [first, cell.load()]
}

#[device]
fn bitwise<T: AtomicInteger>(cell: &Atomic<T>, a: T, b: T) -> [T; 4] {
    cell.store(a);
    [cell.fetch_xor(b), cell.fetch_and(a), cell.fetch_or(b), cell.load()]
}

macro_rules! alone {
    ($test:ident, $steps:ident -> $count:literal, $bound:ident: $($ty:ident)*) => {
        #[test]
        fn $test() {
            #[kernel]
            fn both<T: $bound + 'static>(x: &[(T, T)], cells: &[Atomic<T>], out: &mut [[[T; $count]; 2]]) {
                let ((a, b), tile) = (x[global_id()], shared::<[Atomic<T>; 7]>());
                out[global_id()] =
                    [$steps(&cells[global_id()], a, b), $steps(&tile[thread_idx().x], a, b)];
            }

            fn check<T: $bound + Sample>(pairs: &[(T, T)]) {
                let pairs = &pairs[..pairs.len() / 7 * 7];
                let host = |&(a, b): &(T, T)| [$steps(&Atomic::new(a), a, b); 2];
                let expected: Vec<_> = pairs.iter().map(host).collect();
                for device in devices_with(needs::<T>()) {
                    if stringify!($steps) == "ordered" && !permits_fences(&device, both::kernel::<T>()) {
                        continue;
                    }
                    let (x, n) = (device.upload(pairs).unwrap(), pairs.len());
                    let (mut cells, mut out) = (device.zeros(n).unwrap(), device.zeros(n).unwrap());
                    both::launch::<T>(&device, Grid::blocks(n / 7, 7), &x, &mut cells, &mut out).unwrap();
                    let context = |at| format!("{device}, {:?}", pairs[at]);
                    let excused = |at: usize| {
                        let underflows = may_differ(|| _ = std::hint::black_box(host(&pairs[at])));
                        underflows || expected[at].has_subnormal() && flushes()
                    };
                    assert_same_unless(excused, &out.to_vec().unwrap(), &expected, context);
                }
            }
            // Rust leaves open which of two zeros is the lesser.
            $(check(&$ty::pairs(100).into_iter().filter(|&(a, b)| a != b || a != 0 as $ty).collect::<Vec<_>>());)*
        }
    };
}

alone!(integer_operations_give_the_previous_value, in_turn -> 10, AtomicValue: i32 u32 i64 u64 isize usize);
alone!(f32_operations_give_the_previous_value, in_turn -> 10, AtomicValue: f32);
alone!(f64_operations_give_the_previous_value, in_turn -> 10, AtomicValue: f64);
alone!(an_acquire_loads_and_a_release_stores, ordered -> 2, AtomicValue: i32 u64 f32 f64);
alone!(bitwise_operations_give_the_previous_value, bitwise -> 4, AtomicInteger: i32 u32 i64 u64 usize);

macro_rules! contended {
    ($($test:ident: $ty:ident;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $test() {
            #[device]
            fn update(cells: &[Atomic<$ty>], x: $ty) {
                cells[0].fetch_add(x);
                cells[1].fetch_sub(x);
                cells[2].fetch_min(x);
                cells[3].fetch_max(x);
                let mut old = cells[4].load();
                while let Err(seen) = cells[4].compare_exchange(old, old + x) {
                    old = seen;
                }
            }

            #[kernel]
            fn contend(x: &[$ty], global: &[Atomic<$ty>], blocks: &mut [$ty]) {
                let (tile, t) = (shared::<[Atomic<$ty>; 5]>(), thread_idx().x);
                if t < 5 {
                    tile[t].store(0 as $ty);
                }
                barrier();
                update(global, x[global_id()]);
                update(tile, x[global_id()]);
                barrier();
                if t < 5 {
                    blocks[block_idx().x * 5 + t] = tile[t].load();
                }
            }

            // Sums of small whole numbers are exact in any order.
            let data: Vec<$ty> = (0..900).map(|i| (i * 37 % 201 - 90) as $ty).collect();
            let totals = |values: &[$ty]| {
                let step = |s: [$ty; 5], &x: &$ty| [s[0] + x, s[1] - x, s[2].min(x), s[3].max(x), s[4] + x];
                values.iter().fold([0 as $ty; 5], step)
            };
            for device in devices_with(needs::<$ty>()) {
                let x = device.upload(&data).unwrap();
                let (mut global, mut blocks) = (device.zeros(5).unwrap(), device.zeros(45).unwrap());
                contend::launch(&device, Grid::blocks(9, 100), &x, &mut global, &mut blocks).unwrap();
                assert_eq!(global.to_vec().unwrap(), totals(&data), "{device}");
                let expected: Vec<_> = data.chunks(100).flat_map(totals).collect();
                assert_eq!(blocks.to_vec().unwrap(), expected, "{device}");
            }
        }
    )*};
}

contended! {
    no_i32_update_is_lost: i32;
    no_u64_update_is_lost: u64;
    no_f32_update_is_lost: f32;
    no_f64_update_is_lost: f64;
}

#[test]
fn a_large_launch_counts_and_hands_out_each_ticket_once() {
    #[kernel]
    fn count(x: &[u8], bins: &[Atomic<u32>], tickets: &mut [u32]) {
        bins[x[global_id()] as usize].fetch_add(1);
        tickets[bins[256].fetch_add(1) as usize] += 1;
    }
    let data: Vec<u8> = Random(2).values((1 << 18) + 13);
    let mut expected = [0; 257];
    data.iter().for_each(|&x| expected[x as usize] += 1);
    expected[256] = data.len() as u32;
    for device in devices() {
        let (x, grid) = (device.upload(&data).unwrap(), Grid::threads(data.len()));
        let (mut bins, mut tickets) = (device.zeros(257).unwrap(), device.zeros(x.len()).unwrap());
        count::launch(&device, grid, &x, &mut bins, &mut tickets).unwrap();
        assert_eq!(bins.to_vec().unwrap(), expected, "{device}");
        assert!(tickets.to_vec().unwrap().iter().all(|&uses| uses == 1), "{device}");
    }
}

#[test]
fn the_last_block_to_arrive_sees_what_the_others_wrote_before_their_fences() {
    #[kernel]
    fn gather(arrived: &[Atomic<u32>], partial: &mut [u32], total: &mut [u32]) {
        if thread_idx().x == 0 {
            partial[block_idx().x] = block_idx().x as u32 + 1;
            fence(Scope::Device);
            if arrived[0].fetch_add(1) as usize == grid_dim().x - 1 {
                fence(Scope::Device);
                for block in 0..grid_dim().x {
                    total[0] += partial[block];
                }
            }
        }
    }
    for device in devices().into_iter().filter(|device| permits_fences(device, gather::kernel())) {
        let [mut arrived, mut partial, mut total] = [1, 500, 1].map(|n| device.zeros(n).unwrap());
        gather::launch(&device, Grid::blocks(500, 32), &mut arrived, &mut partial, &mut total)
            .unwrap();
        assert_eq!(total.to_vec().unwrap(), [500 * 501 / 2], "{device}");
    }
}

#[test]
fn a_lock_in_shared_memory_guards_plain_data() {
    #[kernel]
    fn locked(out: &mut [u32]) {
        let (lock, sum) = (shared::<Atomic<u32>>(), shared::<u32>());
        if thread_idx().x == 0 {
            lock.store(0);
            *sum = 0;
        }
        barrier();
        let mut done = false;
        while !done {
            if lock.compare_exchange(0, 1).is_ok() {
                fence(Scope::Block);
                *sum += thread_idx().x as u32;
                lock.store_release(0, Scope::Block);
                done = true;
            }
        }
        barrier();
        out[global_id()] = *sum;
    }
    for device in devices().into_iter().filter(|device| permits_fences(device, locked::kernel())) {
        let mut out = device.zeros(160).unwrap();
        locked::launch(&device, Grid::blocks(2, 80), &mut out).unwrap();
        assert_eq!(out.to_vec().unwrap(), [79 * 80 / 2; 160], "{device}");
    }
}

#[test]
fn an_update_is_tried_until_it_holds_or_gives_up() {
    #[kernel]
    fn claim(limit: u32, next: &[Atomic<u32>], out: &mut [(u32, bool)]) {
        let outcome = next[0].fetch_update(|old| (old < limit).then_some(old + 3));
        let (Ok(old) | Err(old)) = outcome;
        out[global_id()] = (old, outcome.is_ok());
    }
    for device in devices() {
        let (mut next, mut out) = (device.zeros(1).unwrap(), device.zeros(200).unwrap());
        claim::launch(&device, Grid::threads(200), 450, &mut next, &mut out).unwrap();
        let mut found = out.to_vec().unwrap();
        found.sort();
        assert!(found.into_iter().eq((0..200).map(|n| (3 * n.min(150), n < 150))), "{device}");
    }
}
