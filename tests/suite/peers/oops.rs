//! Logs about what a real compiler built, against binutils and llvm-symbolizer.

use serde_json::{Value, json};

use super::compilers::samples;
use crate::support::Dir;

/// A frame as a kernel prints it for each call in `.text`, and the address of the call itself.
fn calls(dir: &Dir, file: &str) -> Vec<(String, u64)> {
    let listing = dir.run(&format!("objdump -dw -j .text {file}")).ok();
    let hex = |text: &str| u64::from_str_radix(text.trim(), 16).unwrap();
    let (mut functions, mut calls) = (Vec::new(), Vec::new());
    for line in listing.lines() {
        if let Some((start, name)) = line
            .strip_suffix(">:")
            .and_then(|heading| heading.split_once(" <"))
        {
            functions.push((name, hex(start)));
        } else if let [at, bytes, text] = line.split('\t').collect::<Vec<_>>()[..]
            && text.starts_with("call")
        {
            let length = bytes.split_whitespace().count() as u64;
            calls.push((functions.len() - 1, hex(at.trim_end_matches(':')), length));
        }
    }
    let frame = |(index, at, length): (usize, u64, u64)| {
        let (name, start) = functions[index];
        let size = functions
            .get(index + 1)
            .map_or(0x1000, |next| next.1 - start);
        (format!("{name}+{:#x}/{size:#x}", at + length - start), at)
    };
    calls.into_iter().map(frame).collect()
}

fn llvm_chain(dir: &Dir, file: &str, address: u64) -> Value {
    let command = format!("llvm-symbolizer-22 -e {file} --output-style=JSON {address:#x}");
    let frame = |it: &Value| {
        let name = it["FunctionName"].as_str().unwrap().split('.').next();
        json!([name, it["Line"]])
    };
    let answer = &dir.run(&command).json()[0][0];
    answer["Symbol"]
        .as_array()
        .unwrap()
        .iter()
        .map(frame)
        .collect()
}

/// LLVM confuses an object's code sections, so this keeps all code in `.text`.
const COMPILE: &str = "gcc -O2 -g -DNO_TLS -Dcold=used -fno-reorder-functions -fno-pic sample.c";

#[test]
#[ignore = "needs gcc, binutils, llvm-22, xz and zstd"]
fn each_return_address_has_the_chain_of_its_call() {
    let dir = samples();
    dir.run(&format!(
        "{COMPILE} -no-pie -nostdlib -Wl,-e,main -o vmlinux"
    ))
    .ok();
    dir.run(&format!("{COMPILE} -c -o module.o")).ok();
    std::fs::create_dir(dir.path("tree")).unwrap();
    for (name, tool) in [("a-b", "xz"), ("c", "zstd -q --rm"), ("d", "gzip")] {
        dir.write(&format!("tree/{name}.ko"), dir.read("module.o"));
        dir.run(&format!("{tool} tree/{name}.ko")).ok();
    }
    dir.run("objcopy --only-keep-debug module.o tree/e.ko.debug")
        .ok();
    dir.run("objcopy --strip-debug module.o tree/e.ko").ok();
    for (file, modules) in [
        ("vmlinux", &[""][..]),
        ("module.o", &[" [a_b]", " [c]", " [d]", " [e]"]),
    ] {
        let calls = calls(&dir, file);
        let expected: Vec<Value> = calls
            .iter()
            .map(|call| llvm_chain(&dir, file, call.1))
            .collect();
        assert!(expected.iter().any(|chain| !chain[1].is_null()));
        for module in modules {
            let log: String = calls
                .iter()
                .map(|call| format!(" {}{module}\n", call.0))
                .collect();
            let ran = dir.feed(
                "inline-chain vmlinux --modules tree --oops - --format json",
                log,
            );
            let chain = |answer: &Value| -> Value {
                let frames = answer["frames"].as_array().unwrap().iter();
                frames
                    .map(|frame| json!([frame["function"], frame["line"]]))
                    .collect()
            };
            assert_eq!(
                ran.json().iter().map(chain).collect::<Vec<_>>(),
                expected,
                "{module}"
            );
            assert_eq!((ran.code, &*ran.err), (0, ""));
        }
    }
}

#[test]
#[ignore = "needs gcc and binutils"]
fn a_build_id_in_the_log_picks_the_build_or_reveals_another() {
    let dir = samples();
    dir.run(&format!("{COMPILE} -c -o module.o")).ok();
    let ids = ["11", "22", "33"].map(|byte| byte.repeat(20));
    for id in &ids[..2] {
        std::fs::create_dir_all(dir.path(format!("tree/{id}"))).unwrap();
        dir.run(&format!(
            "ld -r --build-id=0x{id} module.o -o tree/{id}/m.ko"
        ))
        .ok();
    }
    dir.run(&format!(
        "ld -e main --build-id=0x{} module.o -o vmlinux",
        ids[0]
    ))
    .ok();
    let frame = &calls(&dir, "module.o")[0].0;
    let answer = |log: String| {
        let command = "inline-chain vmlinux --modules tree --oops - --format json";
        dir.feed(command, log).json().remove(0)
    };
    assert_eq!(answer(format!("{frame} [m]"))["status"], "ambiguous");
    let picked = answer(format!("{frame} [m {}]", ids[1]));
    assert_eq!(picked["object"], format!("tree/{}/m.ko", ids[1]));
    assert_eq!(
        answer(format!("{frame} [m {}]", ids[2]))["status"],
        "wrong-build"
    );
    // The line of the registers has no build id, but that of the trace holds for it too.
    let with_trace = answer(format!("RIP: 0010:{frame} [m]\n {frame} [m {}]", ids[2]));
    assert_eq!(with_trace["status"], "wrong-build");
    for (id, status) in [(&ids[0], "found"), (&ids[2], "wrong-build")] {
        let log = format!("CPU: 0 PID: 1 Comm: init Not tainted 6.1.0 #1 {id}\n {frame}");
        assert_eq!(answer(log)["status"], status);
    }
}
