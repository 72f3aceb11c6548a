//! Runs commands against debuginfod servers on loopback, and is such a server with scripted replies.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::Dir;

/// A command that asks only `urls`, through no proxy, and has its cache in the directory's `cache`.
pub fn client(dir: &Dir, urls: &str, line: &str) -> Command {
    let mut command = dir.command(line);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("HOME", dir.path("home"))
        .env("DEBUGINFOD_CACHE_PATH", dir.path("cache"));
    command.env("DEBUGINFOD_URLS", urls);
    command
}

/// A server that lasts as long as the tests do, so that no other test gets its port.
pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `reply` is given each connection after its request, and how many requests came before.
    pub fn new(reply: impl Fn(TcpStream, usize) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (record, reply) = (requests.clone(), Arc::new(reply));
        std::thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let mut record = record.lock().unwrap();
                let (earlier, reply) = (record.len(), reply.clone());
                record.push(head.join("\n").to_lowercase());
                std::thread::spawn(move || reply(stream, earlier));
            }
        });
        Self { url, requests }
    }

    /// The head of each request so far, in lower case.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
