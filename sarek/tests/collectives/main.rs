//! Collectives. Every engine goes through the same `scenarios`.

#![cfg(any(feature = "mpi", feature = "nccl"))]

mod scenarios;

use std::env;

use sarek::collectives::Communicator;
use sarek::prelude::*;

/// Runs again as each of the ranks, under the launcher that `SAREK_TEST_MPIRUN` names.
#[cfg(feature = "mpi")]
#[test]
fn three_ranks_through_mpi() {
    if env::var_os("IS_RANK").is_some() {
        let (mut ranks, device) = (Communicator::mpi().unwrap(), Device::best().unwrap());
        assert_eq!(ranks.size(), 3);
        scenarios::all(&mut ranks, &device);
        #[cfg(feature = "nccl")]
        if device.backend() != "cuda" {
            assert!(ranks.to_nccl(&device).unwrap_err().to_string().contains("not a CUDA device"));
        }
        ranks.finish().unwrap();
        assert!(Communicator::mpi().unwrap_err().to_string().contains("MPI has ended"));
        return println!("the rank has passed");
    }
    let Some(mpirun) = sarek_test_support::tool(&["SAREK_TEST_MPIRUN"], "mpirun") else { return };
    let mut job = std::process::Command::new(mpirun);
    job.args(["-n", "3"]).arg(env::current_exe().unwrap());
    let printed =
        sarek_test_support::run(job.args(["--nocapture", "through_mpi"]).env("IS_RANK", "1"));
    assert_eq!(printed.out.matches("the rank has passed").count(), 3, "{printed:?}");
}

/// One rank for each GPU. With `SAREK_TEST_NCCL` set, it is not skipped.
#[cfg(feature = "nccl")]
#[test]
fn a_rank_for_each_gpu_through_nccl() {
    let gpus: Vec<_> = (0..).map_while(|at| Device::open(&format!("cuda:{at}")).ok()).collect();
    let id = Device::open("cuda").and_then(|_| sarek::collectives::NcclId::new());
    let id = match id {
        Err(why) if env::var_os("SAREK_TEST_NCCL").is_none() => {
            return sarek_test_support::skip(why);
        }
        id => id.unwrap(),
    };
    std::thread::scope(|scope| {
        for (rank, device) in gpus.iter().enumerate() {
            let size = gpus.len();
            scope.spawn(move || {
                let mut ranks = Communicator::nccl(device, &id, rank, size).unwrap();
                scenarios::all(&mut ranks, device);
                let mut queued = ranks.to_nccl(device).unwrap();
                // SAFETY: these scenarios make only right calls.
                unsafe { queued.assume_agreement() };
                scenarios::right_calls(&mut queued, device);
                queued.finish().unwrap();
                ranks.finish().unwrap();
            });
        }
    });
}

#[cfg(feature = "nccl")]
#[test]
fn nccl_refuses_another_backend_and_a_rank_out_of_range() {
    let (cpu, id) = (Device::cpu().unwrap(), sarek::collectives::NcclId::from_bytes([0; 128]));
    let refusal = |rank| Communicator::nccl(&cpu, &id, rank, 2).unwrap_err().to_string();
    assert!(refusal(0).contains("not a CUDA device"), "{}", refusal(0));
    assert!(refusal(2).contains("no rank 2 among 2"), "{}", refusal(2));
}
