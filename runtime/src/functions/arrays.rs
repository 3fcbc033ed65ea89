//! Arrays: the backing store of lists, dictionaries and overflow fields.

use brolga_abi::layout::{ObjectKind, Shape, WORD, array};

use crate::errors::Fallible;
use crate::objects::ArrayObject;
use crate::state::RuntimeState;
use crate::value::{Root, no_roots};

impl RuntimeState {
    /// Allocates an array of zeros. A large one is old, so stores into it need the write barrier.
    pub fn allocate_array(
        &mut self,
        shape: Shape,
        capacity: u32,
        roots: &mut [impl Root],
    ) -> Fallible<ArrayObject> {
        // SAFETY: No element is left uninitialised.
        unsafe { self.allocate_partial_array(shape, 0, capacity, roots) }
    }

    /// # Safety
    /// The caller must store the first `uninitialized_count` elements before it reads them or allocates again.
    #[inline(always)]
    unsafe fn allocate_partial_array(
        &mut self,
        shape: Shape,
        uninitialized_count: u32,
        capacity: u32,
        roots: &mut [impl Root],
    ) -> Fallible<ArrayObject> {
        assert!(uninitialized_count <= capacity);
        assert!(shape.0 as u8 == ObjectKind::Array as u8, "expected an array shape");
        // Compiled code grows a list by doubling an `Int`, which eventually overflows.
        if i32::try_from(capacity).is_err() {
            return Err(self.raise_out_of_memory());
        }
        let size = array::size(capacity);
        // SAFETY: `size` is that of an array with this capacity, and zero is a valid element and a clean card.
        unsafe {
            let object = self.allocate_any_size(shape.header(0), size, roots)?;
            object.zero_range(array::ELEMENTS as usize + uninitialized_count as usize * WORD as usize..size);
            object.write_word(array::CAPACITY, capacity.into());
            Ok(ArrayObject::new_unchecked(object))
        }
    }

    pub fn create_array(&mut self, shape: Shape, capacity: u32) -> Fallible<ArrayObject> {
        self.allocate_array(shape, capacity, no_roots())
    }

    pub fn copy_array(&mut self, source: ArrayObject, count: u32, capacity: u32) -> Fallible<ArrayObject> {
        let mut roots = [source];
        // SAFETY: The first `count` elements are copied next.
        let copy =
            unsafe { self.allocate_partial_array(source.as_object().shape(), count, capacity, &mut roots) }?;
        self.heap.copy_elements(roots[0], copy, count as usize);
        Ok(copy)
    }

    pub fn move_elements(
        &mut self,
        array: ArrayObject,
        source: u32,
        destination: u32,
        count: u32,
    ) -> Fallible<()> {
        self.heap.move_elements(array, source..source + count, destination);
        Ok(())
    }
}
