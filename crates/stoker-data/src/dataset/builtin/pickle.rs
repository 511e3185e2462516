//! Python's pickle format, read as plain data.
//!
//! A pickle is a program for a stack machine. Here a call only notes its arguments, so nothing is
//! ever imported or run. Values refer to each other by position, so no depth of nesting recurses.

use std::borrow::Cow;
use std::collections::HashMap;

/// Fifty times what CIFAR-100's training file has.
const MAX_VALUES: usize = 8_000_000;

pub(super) type Id = usize;

#[derive(Debug)]
enum Value<'a> {
    Integer(i64),
    /// Python 2's strings are bytes too.
    Bytes(&'a [u8]),
    /// A list, a tuple, or a dictionary's keys and values in turn.
    Items(Vec<Id>),
    Call {
        arguments: Id,
        state: Option<Id>,
    },
    Other,
}

#[derive(Default)]
pub(super) struct Pickle<'a> {
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
    input: &'a [u8],
}

impl<'a> Pickle<'a> {
    /// Reads protocols 2 to 5, and gives the outermost value. `None` if the bytes are not such a pickle.
    pub fn parse(input: &'a [u8]) -> Option<(Self, Id)> {
        let mut pickle = Self { input, ..Self::default() };
        while pickle.values.len() + pickle.stack.len() + pickle.marks.len() + pickle.memo.len()
            < MAX_VALUES
        {
            match pickle.take(1)?[0] {
                b'.' => return pickle.stack.pop().map(|root| (pickle, root)),
                opcode => pickle.step(opcode)?,
            }
        }
        None
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        if let Value::Integer(integer) = self.values[id] { Some(integer) } else { None }
    }

    pub fn bytes(&self, id: Id) -> Option<Cow<'a, [u8]>> {
        let raw =
            |id: Id| if let Value::Bytes(bytes) = self.values[id] { Some(bytes) } else { None };
        match self.arguments(id) {
            // Protocol 2 has no bytes, so Python 3 writes a call that encodes text.
            Some(&[text, encoding]) if raw(encoding)? == b"latin1" => str::from_utf8(raw(text)?)
                .ok()?
                .chars()
                .map(|each| u8::try_from(each).ok())
                .collect(),
            _ => raw(id).map(Cow::Borrowed),
        }
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        if let Value::Items(items) = &self.values[id] { Some(items) } else { None }
    }

    /// What an object would have been made with.
    pub fn arguments(&self, id: Id) -> Option<&[Id]> {
        if let Value::Call { arguments, .. } = self.values[id] {
            self.items(arguments)
        } else {
            None
        }
    }

    /// What an object would have been given afterwards.
    pub fn state(&self, id: Id) -> Option<&[Id]> {
        if let Value::Call { state, .. } = self.values[id] { self.items(state?) } else { None }
    }

    pub fn entry(&self, dictionary: Id, key: &str) -> Option<Id> {
        let pairs = self.items(dictionary)?.as_chunks::<2>().0;
        pairs
            .iter()
            .find(|[name, _]| self.bytes(*name).as_deref() == Some(key.as_bytes()))
            .map(|[_, value]| *value)
    }

    fn step(&mut self, opcode: u8) -> Option<()> {
        let value = match opcode {
            0x80 => return self.take(1).map(drop),
            0x95 => return self.take(8).map(drop),
            b'(' => {
                self.marks.push(self.stack.len());
                return Some(());
            }
            b'q' | b'r' | 0x94 => {
                let key = if opcode == 0x94 {
                    self.memo.len()
                } else {
                    self.unsigned(if opcode == b'q' { 1 } else { 4 })?
                };
                self.memo.insert(key, *self.stack.last()?);
                return Some(());
            }
            b'h' | b'j' => {
                let key = self.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key)?);
                return Some(());
            }
            b'a' => return self.pop(1).and_then(|items| self.append(items)),
            b's' => return self.pop(2).and_then(|items| self.append(items)),
            b'e' | b'u' => return self.pop_to_mark().and_then(|items| self.append(items)),
            b'b' => {
                let given = self.stack.pop()?;
                let Value::Call { state, .. } = &mut self.values[*self.stack.last()?] else {
                    return None;
                };
                *state = Some(given);
                return Some(());
            }
            b'K' => Value::Integer(self.unsigned(1)? as i64),
            b'M' => Value::Integer(self.unsigned(2)? as i64),
            b'J' => Value::Integer((self.unsigned(4)? as i32).into()),
            0x8a => Value::Integer(self.long()?),
            0x88 | 0x89 => Value::Integer((opcode == 0x88).into()),
            b'U' | b'C' | 0x8c => self.counted_bytes(1)?,
            b'T' | b'B' | b'X' => self.counted_bytes(4)?,
            0x8d | 0x8e | 0x96 => self.counted_bytes(8)?,
            b']' | b')' | b'}' => Value::Items(Vec::new()),
            b't' => Value::Items(self.pop_to_mark()?),
            0x85..=0x87 => Value::Items(self.pop(usize::from(opcode - 0x84))?),
            b'R' => Value::Call { arguments: self.pop(2)?[1], state: None },
            b'N' => Value::Other,
            b'G' => self.take(8).map(|_| Value::Other)?,
            0x93 => self.pop(2).map(|_| Value::Other)?,
            b'c' => self.line().and_then(|()| self.line()).map(|()| Value::Other)?,
            _ => return None,
        };
        self.stack.push(self.values.len());
        self.values.push(value);
        Some(())
    }

    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.input.split_off(..len)
    }

    fn line(&mut self) -> Option<()> {
        self.take(self.input.iter().position(|&byte| byte == b'\n')? + 1).map(drop)
    }

    fn unsigned(&mut self, len: usize) -> Option<usize> {
        self.take(len)?
            .iter()
            .rfold(0u64, |word, &byte| word << 8 | u64::from(byte))
            .try_into()
            .ok()
    }

    fn long(&mut self) -> Option<i64> {
        let len = self.unsigned(1).filter(|&len| len <= 8)?;
        let bytes = self.take(len)?;
        let sign = if bytes.last() >= Some(&0x80) { -1 } else { 0 };
        Some(bytes.iter().rfold(sign, |word, &byte| word << 8 | i64::from(byte)))
    }

    fn counted_bytes(&mut self, count_len: usize) -> Option<Value<'a>> {
        let len = self.unsigned(count_len)?;
        self.take(len).map(Value::Bytes)
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_to_mark(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    fn append(&mut self, added: Vec<Id>) -> Option<()> {
        let Value::Items(items) = &mut self.values[*self.stack.last()?] else { return None };
        items.extend(added);
        Some(())
    }
}
