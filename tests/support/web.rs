//! A web server on loopback whose every reply a closure decides, and one that serves a folder.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As it was sent, with its escapes.
    pub path: String,
    pub query: String,
    /// By their names in small letters.
    pub headers: HashMap<String, String>,
}

pub enum Ending {
    Whole,
    /// Half of the body is sent, and the connection closed.
    Cut,
    /// Half of the body is sent, and then nothing.
    Stall,
    /// There is no `Content-Length`, so closing the connection ends the body.
    Unannounced,
    /// The body is sent at no more than 50 bytes a second.
    Trickle,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub ending: Ending,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), ending: Ending::Whole }
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

pub fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

impl Request {
    /// The first and the last byte that it asks for.
    fn range(&self) -> Option<(usize, usize)> {
        let (first, last) = self.headers.get("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some((first.parse().unwrap(), last.parse().unwrap_or(usize::MAX)))
    }

    /// The same request, for no more than `most` bytes of its range.
    pub fn capped(&self, most: usize) -> Self {
        let mut capped = self.clone();
        if let Some((first, last)) = self.range() {
            let range = format!("bytes={first}-{}", last.min(first + most - 1));
            capped.headers.insert("range".into(), range);
        }
        capped
    }

    /// The file that it asks for below `root`, with its `ETag`, or a range of that.
    pub fn file_in(&self, root: &Path) -> Reply {
        let path = root.join(unescaped(&self.path[1..]));
        let (Ok(about), Ok(content)) = (path.metadata(), std::fs::read(&path)) else {
            return Reply::new(404, "");
        };
        let reply = match self.range() {
            None => Reply::new(200, content),
            Some((first, _)) if first >= content.len() => Reply::new(416, ""),
            Some((first, last)) => {
                let last = last.min(content.len() - 1);
                Reply::new(206, &content[first..=last])
                    .header("Content-Range", format!("bytes {first}-{last}/{}", content.len()))
            }
        };
        let modified = about.modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
        reply.header("ETag", format!("\"{}\"", modified.as_nanos()))
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    /// Each with the bytes of its reply's body.
    requests: Vec<(Request, usize)>,
    connections: Vec<TcpStream>,
    is_stopped: bool,
}

pub struct WebServer {
    address: SocketAddr,
    handler: Handler,
    state: Arc<Mutex<State>>,
}

impl WebServer {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            handler: Arc::new(handler),
            state: Arc::default(),
        };
        server.listen(listener);
        server
    }

    pub fn of_folder(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self::start(move |request| request.file_in(&root))
    }

    fn listen(&self, listener: TcpListener) {
        let (handler, state) = (self.handler.clone(), self.state.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut locked = state.lock().unwrap();
                if locked.is_stopped {
                    return;
                }
                locked.connections.push(stream.try_clone().unwrap());
                let (handler, state) = (handler.clone(), state.clone());
                std::thread::spawn(move || {
                    (answer_all(&stream, &*handler, &state), stream.shutdown(Shutdown::Both))
                });
            }
        });
    }

    /// Closes its port and every connection, as a kill does.
    pub fn stop(&self) {
        let mut state = self.state.lock().unwrap();
        if !std::mem::replace(&mut state.is_stopped, true) {
            state.connections.drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
            // This wakes the listener.
            drop(TcpStream::connect(self.address));
        }
    }

    pub fn restart(&self) {
        let listener =
            std::iter::repeat_with(|| TcpListener::bind(self.address)).find_map(Result::ok);
        self.state.lock().unwrap().is_stopped = false;
        self.listen(listener.unwrap());
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    /// The requests since the last call, and the bytes of their replies.
    pub fn take_requests(&self) -> (Vec<Request>, usize) {
        let (requests, bytes): (_, Vec<_>) = self.state.lock().unwrap().requests.drain(..).unzip();
        (requests, bytes.iter().sum())
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.stop();
    }
}

fn answer_all(
    mut stream: &TcpStream,
    handler: &dyn Fn(&Request) -> Reply,
    state: &Mutex<State>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else { break };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = lines.by_ref().map_while(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()))
        });
        let request = Request {
            method: method.into(),
            path: path.into(),
            query: query.into(),
            headers: headers.collect(),
        };
        let Reply { status, mut headers, mut body, ending } = handler(&request);
        if !matches!(ending, Ending::Unannounced) {
            headers.push(("Content-Length", body.len().to_string()));
        }
        match ending {
            _ if method == "HEAD" => body.clear(),
            Ending::Cut | Ending::Stall => body.truncate(body.len() / 2),
            _ => {}
        }
        state.lock().unwrap().requests.push((request, body.len()));
        let head: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let late = body.split_off(if matches!(ending, Ending::Trickle) { 0 } else { body.len() });
        stream.write_all(
            &[format!("HTTP/1.1 {status} -\r\n{head}\r\n").as_bytes(), &body].concat(),
        )?;
        for byte in late {
            std::thread::sleep(Duration::from_millis(20));
            stream.write_all(&[byte])?;
        }
        if matches!(ending, Ending::Cut | Ending::Unannounced) {
            break;
        }
    }
    Ok(())
}
