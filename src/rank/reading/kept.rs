//! A list that is filtered without a branch, which the processor would often guess wrong.

#[derive(Default)]
pub struct Kept<T> {
    slots: Vec<T>,
    length: usize,
}

impl<T: Copy + Default> Kept<T> {
    /// Empties it, and makes room for so many items, wanted or not.
    pub fn reset(&mut self, room: usize) {
        self.slots.resize(room.max(self.slots.len()), T::default());
        self.length = 0;
    }

    /// Takes each item with whether it is wanted.
    pub fn extend(&mut self, items: impl Iterator<Item = (bool, T)>) {
        let (slots, mut length) = (&mut self.slots[..], self.length);
        for (is_wanted, item) in items {
            slots[length] = item;
            length += usize::from(is_wanted);
        }
        self.length = length;
    }

    pub fn all(&self) -> &[T] {
        &self.slots[..self.length]
    }
}
