//! An HTTP server on loopback that misbehaves on request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

/// The certificate of the private authority that vouches for [`serve_over_tls`].
pub const AUTHORITY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/authority.pem");
const SOCKS_VERSION: u8 = 5;

/// Serves one file under any name. The first part of the path chooses the behaviour.
pub struct Server {
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(file: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (file, requests) = (file.clone(), requests.clone());
                std::thread::spawn(move || answer(&stream, &file, &requests));
            }
        });
        server
    }

    pub fn url(&self, behaviour: &str) -> String {
        format!("{}/{behaviour}", self.address)
    }

    /// The method and target of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(mut stream: &TcpStream, file: &[u8], requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut first = [0];
    if stream.peek(&mut first)? == 1 && first == [SOCKS_VERSION] {
        accept_socks(stream)?;
    }
    let head: Vec<_> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let request =
        head.first().and_then(|line| line.rsplit_once(' ')).map_or("", |(request, _)| request);
    requests.lock().unwrap().push(request.to_owned());
    if request.starts_with("CONNECT") {
        // As most proxies do for a port other than that of HTTPS.
        return stream.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n");
    }
    let send = |status: &str, claimed: usize, body: &[u8]| {
        let head =
            format!("HTTP/1.1 {status}\r\nContent-Length: {claimed}\r\nConnection: close\r\n\r\n");
        { stream }.write_all(&[head.as_bytes(), body].concat())
    };
    let wait_for_hang_up = || io::copy(&mut { stream }, &mut io::sink()).map(drop);
    let (len, half) = (file.len(), &file[..file.len() / 2]);
    // A proxy is given the whole address, and this one answers for any host.
    match request.replace("http://", "").split('/').nth(1).unwrap_or("") {
        "good" => send("200 OK", len, file),
        "slow" => {
            std::thread::sleep(Duration::from_millis(500));
            send("200 OK", len, file)
        }
        "moved" => send("302 Found\r\nLocation: /good/elsewhere", 0, b""),
        "html" => send("200 OK", 20, b"<html>Sign in</html>"),
        "corrupt" => send("200 OK", len, &vec![7; len]),
        "long" => send("200 OK", 2 * len, &file.repeat(2)),
        "cut" => send("200 OK", len, half),
        "stall" => send("200 OK", len, half).and_then(|()| wait_for_hang_up()),
        "trickle" => send("200 OK", len, &[]).and_then(|()| {
            file.iter().try_for_each(|&byte| {
                std::thread::sleep(Duration::from_millis(20));
                stream.write_all(&[byte])
            })
        }),
        "silent" => wait_for_hang_up(),
        _ => send("403 Forbidden", 0, b""),
    }
}

/// Takes a request for an IPv4 address, with no authentication (RFC 1928).
fn accept_socks(mut stream: &TcpStream) -> io::Result<()> {
    let mut greeting = [0; 2];
    stream.read_exact(&mut greeting)?;
    stream.read_exact(&mut vec![0; greeting[1].into()])?;
    stream.write_all(&[SOCKS_VERSION, 0])?;
    stream.read_exact(&mut [0; 10])?;
    stream.write_all(&[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0])
}

/// Gives the address of an HTTPS server that answers every request with `file`.
pub fn serve_over_tls(file: Vec<u8>) -> String {
    let certificate = CertificateDer::from_pem_slice(include_bytes!("../fixtures/loopback.pem"));
    let key = PrivateKeyDer::from_pem_slice(include_bytes!("../fixtures/loopback.key"));
    #[allow(deprecated, reason = "it is the provider that the library builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.unwrap()], key.unwrap());
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, stream);
            if (&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", file.len());
                let _ = stream.write_all(&[head.as_bytes(), &file].concat());
                let _ = stream.flush();
            }
        }
    });
    address
}
