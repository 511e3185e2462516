#![no_main]

use stoker_fuzz::file;

// The library reaches this parser only on its way to a server.
#[path = "../../crates/stoker-store/src/cache/entry.rs"]
mod entry;

/// An entry needs only this part of the cache's key.
struct Key {
    digest: [u8; 16],
}

fn read(stored: &[u8], key: &Key, offset: usize, len: usize) -> Option<Vec<u8>> {
    let entry = entry::Entry::open(key, &file("entry", stored))?;
    assert!(entry.len() < stored.len());
    let mut output = vec![0; len];
    entry.read_at(offset, &mut output).map(|()| output)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choices, content)) = input.split_first_chunk::<6>() else { return };
    let [offset, len, at] = [0, 2, 4]
        .map(|first| usize::from(u16::from_le_bytes([choices[first], choices[first + 1]])));
    let (key, len) = (Key { digest: [7; 16] }, len + 1);
    // Any bytes may be found in the cache's folder.
    read(content, &key, offset, len);

    let mut stored = entry::framed(&key, content);
    let expected = content.get(offset..offset + len);
    assert_eq!(read(&stored, &key, offset, len).as_deref(), expected);

    // A damaged entry gives the right bytes or none.
    let assert_not_misread = |damaged: &[u8]| {
        assert!(read(damaged, &key, offset, len).is_none_or(|found| Some(&*found) == expected));
    };
    if at < stored.len() {
        assert_not_misread(&stored[..at]);
        stored[at] ^= 1;
        assert_not_misread(&stored);
    }
});
