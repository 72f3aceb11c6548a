//! Fetching from elfutils' own server and over TLS, and sharing a cache with `debuginfod-find`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::debuginfod::{Mock, client};
use crate::support::{Dir, Ran};

const SOURCE: &str = "struct point { long x, y, z; const char *name; struct point *next; };
    static inline long norm(struct point *p) { return p->x * p->x + p->y * p->y; }
    long NAME(struct point *p) { return norm(p) + 1; }";

/// A server that is ended with the test. Its log goes to the file `log`.
struct Server(Child);

impl Server {
    /// Starts a server, and waits for the line of its log that has `ready`. None if it ends first.
    fn start(dir: &Dir, line: &str, ready: &str) -> Option<(Self, String)> {
        let mut words = line.split_whitespace();
        let log = fs::File::create(dir.path("log")).unwrap();
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .current_dir(dir.path("."))
            .env("DEBUGINFOD_URLS", "");
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let mut server = Self(command.spawn().unwrap());
        let found = eventually(|| {
            let lines = BufReader::new(fs::File::open(dir.path("log")).unwrap()).lines();
            let found = lines
                .map_while(Result::ok)
                .find(|line| line.contains(ready));
            (found.is_some() || server.0.try_wait().unwrap().is_some()).then_some(found)
        });
        Some((server, found?))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut attempts = (0..1200).map(|_| {
        std::thread::sleep(Duration::from_millis(50));
        attempt()
    });
    attempts
        .find_map(|result| result)
        .expect("the server is not ready")
}

/// Builds `served/NAME.so`, whose build id is four times `byte`.
fn build(dir: &Dir, name: &str, byte: &str) {
    fs::create_dir_all(dir.path("served")).unwrap();
    dir.write("a.c", SOURCE);
    let flags = format!("-DNAME={name} -Wl,--build-id=0x{}", byte.repeat(4));
    dir.run(&format!(
        "gcc -g -O2 -shared {flags} a.c -o served/{name}.so"
    ))
    .ok();
}

fn strip(dir: &Dir, name: &str) {
    dir.run(&format!(
        "strip --strip-debug served/{name}.so -o {name}.so"
    ))
    .ok();
}

#[test]
#[ignore = "needs debuginfod, dwz and gcc"]
fn elfutils_serves_debug_and_dwz_files_and_shares_its_cache() {
    let dir = Dir::new();
    for (name, byte) in [("one", "a1"), ("two", "b2"), ("lost", "c3")] {
        build(&dir, name, byte);
        strip(&dir, name);
    }
    fs::remove_file(dir.path("served/lost.so")).unwrap();
    dir.run("dwz -m served/common -M common served/one.so served/two.so")
        .ok();
    let expected = |name| {
        dir.run(&format!("inline-chain served/{name}.so --pc {name}"))
            .ok()
    };
    assert!(expected("one").contains("norm["));

    // The server cannot choose a port itself, and another test may take this one first.
    let (server, url) = eventually(|| {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let line = format!("debuginfod -F -d :memory: -p {} served", address.port());
        let (server, _) = Server::start(&dir, &line, "started http server")?;
        Some((server, format!("http://{address}")))
    });
    let run = |urls: &str, line: &str| Ran::of(&mut client(&dir, urls, line));
    for file in ["one.so", "two.so", "served/common"] {
        eventually(|| {
            let found = run(&url, &format!("debuginfod-find debuginfo ./{file}"));
            fs::remove_dir_all(dir.path("cache")).unwrap();
            (found.code == 0).then_some(())
        });
    }

    let mut limited = client(&dir, &url, "dwlint one.so");
    Ran::of(limited.env("DEBUGINFOD_MAXSIZE", "100")).fails(2, "larger than DEBUGINFOD_MAXSIZE");
    assert_eq!(
        run(&url, "inline-chain one.so --pc one").ok(),
        expected("one")
    );
    run(&url, "dwlint one.so").ok();
    assert!(
        run(&url, "inline-chain lost.so --pc lost")
            .out
            .contains("does not have it")
    );
    run(&url, "debuginfod-find debuginfo b2b2b2b2").ok();
    assert_eq!(run(&url, "debuginfod-find debuginfo d4d4d4d4").code, 1);
    drop(server);

    // Each client now has only what the other left in the cache.
    let unused = Mock::new(|_, _| {});
    for file in ["served/one.so", "served/common"] {
        let path = run(&unused.url, &format!("debuginfod-find debuginfo ./{file}")).ok();
        assert_eq!(dir.read(path.trim()), dir.read(file));
    }
    run(&unused.url, "debuginfod-find debuginfo c3c3c3c3").fails(1, "No such file");
    assert_eq!(
        run(&unused.url, "inline-chain two.so --pc two").ok(),
        expected("two")
    );
    build(&dir, "other", "d4");
    strip(&dir, "other");
    assert!(
        run(&unused.url, "inline-chain other.so --pc other")
            .out
            .contains("a short while ago")
    );
    assert!(unused.requests().is_empty());
}

#[test]
#[ignore = "needs gcc and openssl"]
fn https_needs_a_trusted_certificate() {
    let dir = Dir::new();
    build(&dir, "one", "a1");
    strip(&dir, "one");
    fs::create_dir_all(dir.path("buildid/a1a1a1a1")).unwrap();
    dir.write("buildid/a1a1a1a1/debuginfo", dir.read("served/one.so"));
    dir.run(
        "openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem",
    )
    .ok();
    let line = "openssl s_server -WWW -accept 127.0.0.1:0 -key key.pem -cert cert.pem";
    let (_server, accept) = Server::start(&dir, line, "ACCEPT ").unwrap();
    let mut command = client(
        &dir,
        &accept.replace("ACCEPT ", "https://"),
        "inline-chain one.so --pc one",
    );
    let untrusted = Ran::of(&mut command);
    assert!(
        untrusted.code == 1 && untrusted.out.contains("certificate"),
        "{untrusted:?}"
    );
    assert!(
        Ran::of(command.env("SSL_CERT_FILE", "cert.pem"))
            .ok()
            .contains("norm[")
    );
}
