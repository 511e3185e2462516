//! Which modules of a crate import from which, as read from its sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The names from the crate's root down to a module or an item.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// Every path that it names, as written.
    paths: Vec<Names>,
    /// What each name that a `use` brings in stands for.
    imports: BTreeMap<String, Names>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// Unit tests are left out, since they may use any part of their crate.
    pub fn read(src: &Path) -> Self {
        let (mut found, mut pending) = (Self::default(), vec![src.to_owned()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(src).unwrap().to_str().unwrap();
                found.add(name, &std::fs::read_to_string(&path).unwrap());
            }
        }
        found
    }

    /// `file` is relative to `src`.
    pub fn add(&mut self, file: &str, source: &str) {
        let names = file.trim_end_matches(".rs").split(['/', '\\']);
        let names = names.filter(|name| !matches!(*name, "mod" | "lib" | "main"));
        let names = Vec::from_iter(names.map(String::from));
        if !names.iter().any(|name| name == "tests") {
            let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            self.0.insert(names, Module::parse(&tokens(source)));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The module that defines what `from` calls `path`, through any re-exports. `None` if it lies in
    /// another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Names> {
        let mut module = from.to_vec();
        for (position, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    return match self.0.get(&module)?.imports.get(name) {
                        Some(target) if target[0] != *name && target != path => {
                            self.resolve(&module, &[target, &path[position + 1..]].concat())
                        }
                        _ => (position > 0).then_some(module),
                    };
                }
            }
        }
        Some(module)
    }

    /// The imports between modules of one parent. A module's imports include those of its children.
    fn edges(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
        for (from, module) in &self.0 {
            for to in module.paths.iter().filter_map(|path| self.resolve(from, path)) {
                if let Some(fork) = from.iter().zip(&to).position(|(one, other)| one != other) {
                    edges.entry(from[..=fork].join("/")).or_default().insert(to[..=fork].join("/"));
                }
            }
        }
        edges
    }

    /// Each group of modules that all reach each other, such as `a/b, a/c`.
    pub fn cycles(&self) -> BTreeSet<String> {
        let edges = self.edges();
        let reached_from = |start| {
            let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(module) = pending.pop() {
                let next = edges.get::<String>(module).into_iter().flatten();
                pending.extend(next.filter(|next| reached.insert(*next)));
            }
            reached
        };
        let cycle_through = |start| {
            let members = reached_from(start).into_iter();
            let members = members.filter(|member| reached_from(member).contains(start));
            Vec::from_iter(members.map(String::as_str)).join(", ")
        };
        edges.keys().map(cycle_through).filter(|cycle| !cycle.is_empty()).collect()
    }
}

impl Module {
    fn parse<'a>(mut tokens: &'a [&'a str]) -> Self {
        let mut module = Self::default();
        loop {
            tokens = match tokens {
                [] => return module,
                ["use", rest @ ..] => module.parse_tree(rest, Vec::new(), true),
                // A visibility imports nothing.
                ["(", "in", _, rest @ ..] => Self::default().parse_tree(rest, Vec::new(), false),
                [_, "::", ..] => module.parse_tree(tokens, Vec::new(), false),
                [_, rest @ ..] => rest,
            };
        }
    }

    /// Reads `a::b` or `a::{b, c as d}`, and gives the tokens after it.
    fn parse_tree<'a>(
        &mut self,
        mut tokens: &'a [&'a str],
        mut path: Names,
        is_use: bool,
    ) -> &'a [&'a str] {
        let name = loop {
            match tokens {
                ["::", rest @ ..] => tokens = rest,
                ["{" | ",", ..] if is_use => {
                    while let ["{" | ",", rest @ ..] = tokens {
                        tokens = if rest[0] == "}" {
                            rest
                        } else {
                            self.parse_tree(rest, path.clone(), true)
                        };
                    }
                    return &tokens[1..];
                }
                [name, "::", rest @ ..] => {
                    path.push(name.to_string());
                    tokens = rest;
                }
                [name, "as", alias, rest @ ..] if is_use => {
                    path.push(name.to_string());
                    tokens = rest;
                    break alias.to_string();
                }
                [name, rest @ ..] => {
                    path.extend((*name != "self").then(|| name.to_string()));
                    tokens = rest;
                    break path.last().cloned().unwrap_or_default();
                }
                [] => return tokens,
            }
        };
        if is_use {
            self.imports.entry(name).or_insert_with(|| path.clone());
        }
        self.paths.push(path);
        tokens
    }
}

/// Words, `::` and single marks, with no comments or literals.
fn tokens(mut source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = source.chars().next() {
        let past = |end: &str, from: usize| {
            source[from..].find(end).map_or(source.len(), |at| from + at + end.len())
        };
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (len, is_token) = match source.as_bytes() {
            [b'/', b'/', ..] => (past("\n", 2), false),
            [b'r', b'#', b'"', ..] => (past("\"#", 3), false),
            [b'\'', b'\\', ..] => (past("'", 3), false),
            [b'\'', _, b'\'', ..] => (3, false),
            [b'"', rest @ ..] => {
                let mut len = 0;
                while rest.get(len).is_some_and(|&byte| byte != b'"') {
                    len += if rest[len] == b'\\' { 2 } else { 1 };
                }
                ((len + 2).min(source.len()), false)
            }
            [b':', b':', ..] => (2, true),
            _ if is_word(first) => {
                (source.find(|letter| !is_word(letter)).unwrap_or(source.len()), true)
            }
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(is_token.then_some(&source[..len]));
        source = &source[len..];
    }
    tokens
}
