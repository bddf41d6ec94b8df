"""Elements of a local array's view in another width, as the bits of the array's own elements."""

from tile_mlir._frontend.tree.bits import bitcast, regroup_bits, unsigned
from tile_mlir._frontend.tree.buffers import Buffer, Element, find_offset
from tile_mlir._frontend.tree.expressions import Expr, Vector, cast


def _list_parts(wide: Element, words: Buffer) -> list[Element]:
    count = wide.dtype.bits // words.dtype.bits
    first = find_offset(wide) * count
    return [Element(words, [first + n]) for n in range(count)]


def _find_word(narrow: Element, words: Buffer) -> tuple[Element, Expr]:
    """The word that holds it, and the number of its lowest bit there."""
    count, offset = words.dtype.bits // narrow.dtype.bits, find_offset(narrow)
    return Element(words, [offset // count]), cast(offset % count * narrow.dtype.bits, words.dtype)


def load_from_words(element: Element) -> Expr:
    words, dtype = element.buffer.words, element.dtype
    assert words is not None
    if dtype.bits > words.dtype.bits:
        return regroup_bits(Vector(_list_parts(element, words)), dtype)
    word, shift = _find_word(element, words)
    return bitcast(cast(word >> shift, unsigned(dtype.bits)), dtype)


def store_to_words(element: Element, value: Expr) -> list[tuple[Element, Expr]]:
    """Each word that a store changes, and its new bits."""
    words, bits = element.buffer.words, element.dtype.bits
    assert words is not None
    if bits > words.dtype.bits:
        parts = _list_parts(element, words)
        lanes = regroup_bits(value, words.dtype.with_lanes(len(parts))).split()
        return list(zip(parts, lanes, strict=True))
    word, shift = _find_word(element, words)
    own = cast(bitcast(value, unsigned(bits)), words.dtype)
    mask = cast((1 << bits) - 1, words.dtype)
    return [(word, cast(word & ~(mask << shift) | own << shift, words.dtype))]
