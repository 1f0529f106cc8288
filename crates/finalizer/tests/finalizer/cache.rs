//! The cache of load-time links never makes a result wrong.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cukiln_finalizer::{Cache, Link, finalize, load};
use cukiln_formats::sidecar;
use cukiln_io::files::sha256_file;

use crate::support::*;

const KERNEL: &str = ".visible .entry k() { ret; }";

fn setup() -> (Files, Cache, PathBuf) {
    let files = Files::new();
    let cache = Cache::new(files.0.path().join("cache"), 1 << 20);
    let path = files.emit("k.ptx", ptx(KERNEL), "sm_90", &["k"]);
    (files, cache, path)
}

/// The keys of the images, as opposed to those of the tools' digests.
fn keys(cache: &Cache) -> Vec<String> {
    let names = fs::read_dir(cache.dir()).unwrap().map(|entry| entry.unwrap().file_name());
    let mut keys: Vec<_> =
        names.map(|name| name.into_string().unwrap()).filter(|name| !name.contains('.')).collect();
    keys.sort();
    keys
}

#[test]
fn a_hit_is_used_but_only_if_it_passes_the_check() {
    let (files, cache, path) = setup();
    let load = || load::files(&toolkit(), Some(&cache), &[&path], HOPPER).unwrap().bytes;
    let sound = load();
    let [key] = &keys(&cache)[..] else { panic!("one entry") };
    let cubin = |target, body| {
        link(&toolkit(), target, &[&files.write("other.ptx", ptx(body))]).unwrap().bytes
    };

    let marked = cubin("sm_90", ".visible .entry k() { trap; }");
    cache.put(key, &marked);
    assert_eq!(load(), marked, "the second load must come from the cache");
    for poison in [cubin("sm_90", ""), cubin("sm_80", KERNEL), b"no cubin".to_vec()] {
        cache.put(key, &poison);
        assert_eq!(load(), sound);
        assert_eq!(cache.get(key).unwrap(), sound);
    }
}

#[test]
fn the_expected_kernels_are_no_part_of_the_key() {
    let (files, cache, _) = setup();
    let load = |kernels| {
        let path = files.emit("u.ll", fill_ir(false), "sm_90", kernels);
        [HOPPER, BLACKWELL].map(|gpu| load::files(&toolkit(), Some(&cache), &[&path], gpu))
    };
    assert!(load(&[]).iter().all(Result::is_ok));
    let cached = keys(&cache);
    assert_eq!(load(&["fill"]).map(|result| lost(result).0), ["fill", "fill"]);
    assert_eq!((cached.len(), keys(&cache)), (2, cached));
}

#[test]
fn inputs_headers_options_and_tools_are_in_the_key() {
    let (files, cache, _) = setup();
    let [old, new] = toolkits();
    let path =
        files.write("c.cu", "#include \"n.h\"\nextern \"C\" __global__ void k(int* p) { *p = N; }");
    let cases = [
        (&new, "sm_90", 1, true, false),
        (&old, "sm_90", 1, true, false),
        (&new, "sm_80", 1, true, false),
        (&new, "compute_90", 1, true, false),
        (&new, "sm_90", 2, true, false),
        (&new, "sm_90", 1, false, false),
        (&new, "sm_90", 1, true, true),
    ];
    for (toolkit, output, n, fma, line_info) in cases.iter().chain(&cases[..1]) {
        files.write("n.h", format!("#define N {n}"));
        let link = Link { options: sidecar::options(*fma, *line_info), ..job(output, &[&path]) };
        let [cached, fresh] =
            [Some(&cache), None].map(|cache| finalize(toolkit, cache, &link).unwrap().image);
        assert_eq!(cached, fresh);
    }
    assert_eq!(keys(&cache).len(), cases.len());
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss_and_is_healed() {
    let (_files, cache, path) = setup();
    let load = || load::files(&toolkit(), Some(&cache), &[&path], HOPPER).unwrap().bytes;
    let sound = load();
    let key = keys(&cache).remove(0);
    let entry = fs::read(cache.dir().join(&key)).unwrap();
    let mut flipped = entry.clone();
    flipped[entry.len() / 2] ^= 1;
    cache.put("other", &sound);
    let misplaced = fs::read(cache.dir().join("other")).unwrap();
    for damaged in [&entry[..0], &entry[..40], &entry[..entry.len() - 1], &flipped, &misplaced] {
        fs::write(cache.dir().join(&key), damaged).unwrap();
        assert_eq!(cache.get(&key), None);
        assert_eq!(load(), sound);
        assert_eq!(fs::read(cache.dir().join(&key)).unwrap(), entry);
    }
}

#[test]
fn the_least_lately_used_go_first_and_so_do_the_leftovers_of_a_kill() {
    let files = Files::new();
    let cache = Cache::new(files.0.path(), 3500);
    files.write(".tmpKILLED", [0; 1000]);
    cache.put("a", &[1; 1000]);
    cache.put("b", &[2; 1000]);
    for (age, name) in [(30, ".tmpKILLED"), (20, "a"), (10, "b")] {
        let then = SystemTime::now() - Duration::from_secs(age);
        File::open(cache.dir().join(name)).unwrap().set_modified(then).unwrap();
    }
    cache.get("a").unwrap();
    cache.put("c", &[3; 1000]);
    cache.put("d", &[4; 1000]);
    cache.put("huge", &[5; 4000]);
    assert_eq!(keys(&cache), ["a", "c", "d"]);
    assert!(!cache.dir().join(".tmpKILLED").exists());
}

#[test]
fn writers_readers_and_eviction_may_race() {
    let files = Files::new();
    // They share nothing but the folder, as processes do.
    let work = |seed| {
        let (cache, mut random) =
            (Cache::new(files.0.path(), 100_000), fastrand::Rng::with_seed(seed));
        let mut hits = 0;
        for _ in 0..200 {
            let [put, got] = [random.u8(..6), random.u8(..6)];
            cache.put(&put.to_string(), &[put; 30_000]);
            hits += cache
                .get(&got.to_string())
                .inspect(|it| assert_eq!(**it, [got; 30_000]))
                .iter()
                .count();
        }
        assert!(hits > 0);
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || work(seed)))));
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let (files, _, path) = setup();
    let blocked = Cache::new(files.write("file", "").join("cache"), 1 << 20);
    assert_eq!(
        load::files(&toolkit(), Some(&blocked), &[&path], HOPPER).unwrap().image.entries,
        ["k"]
    );
}

#[test]
fn a_tool_that_is_replaced_is_hashed_again() {
    let (files, cache, _) = setup();
    for content in ["old", "newer"] {
        let tool = files.write("libtool.so", content);
        assert_eq!(cache.file_digest(&tool).unwrap(), sha256_file(&tool).unwrap());
    }
}

#[test]
fn an_entry_that_is_larger_than_the_cache_is_a_miss() {
    let (_files, cache, _) = setup();
    cache.put("key", &[7; 1000]);
    assert_eq!(cache.get("key").unwrap(), [7; 1000]);
    assert_eq!(Cache::new(cache.dir(), 1000).get("key"), None);
}
