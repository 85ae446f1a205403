"""The compiled Hamming ranker. For each query it

1. adds up the planes of its distances to the whole gallery,
2. chooses the items within a distance that takes in the wanted depth, which are usually few,
3. sorts their marks by distance, with a stable radix sort that moves bits rather than items,
4. and reads the hits' ranks from the sorted plane of marks.
"""

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import helper, integer, kernel, prefetch
from scorewire_server.metrics.retrieval.arrays import Bytes, Integers, Ranks
from scorewire_server.metrics.retrieval.hamming import instructions as cpu
from scorewire_server.metrics.retrieval.hamming.layout import STRIPE_WORDS, Found, Gallery, Goal, Marks, Probes, Scratch

_at = np.uint64  # an unsigned index spares numba's test for a negative one
_CACHED_WORDS = 1 << 18  # more distances than this do not stay near the core
_SET_BITS = np.array(
    [[bit for bit in range(8) if byte >> bit & 1] + [0] * (8 - byte.bit_count()) for byte in range(256)]
)
_SET_BITS = _SET_BITS.astype(np.uint8).view(np.int64).ravel()
"""For each byte, a word whose bytes are the positions of its set bits."""


@kernel
def slice_bits(
    rows: Bytes, width: int, out: Integers, stripe_step: int, plane_step: int, ones: NDArray[np.int16], column: Bytes
) -> None:
    """Write a plane for each of the rows' first `width` bits, and count each row's set bits."""
    for word in range((len(rows) + 63) >> 6):
        start = (word >> 3) * stripe_step + (word & 7)
        for byte in range((width + 7) >> 3):
            for item in range(min(64, len(rows) - 64 * word)):
                column[item] = rows[_at(64 * word + item), _at(byte)]
                ones[_at(64 * word + item)] += cpu.count(column[item])
            for bit in range(8 * byte, min(8 * byte + 8, width)):
                out[_at(start + bit * plane_step)] = cpu.bit_of_each(column, bit & 7)


@kernel
def rank(gallery: Gallery, probes: Probes, marks: Marks, goal: Goal, scratch: Scratch, found: Found) -> None:
    queries, together, marked = len(found.sizes), len(scratch.distances), marks.planes.shape[1]
    bound, zero = goal.guess, integer(0)
    too_many = 2 * goal.depth + 256 + len(scratch.chosen) // 8  # beyond this, another pass costs less than sorting
    for query in range(queries):
        if query % together == 0:
            _add_up(gallery, probes, query, scratch.distances[: queries - query])
        planes, live = scratch.distances[query % together], marks.live[query % len(marks.live)]
        distances = planes[: gallery.digits]
        bound, within = _choose(distances, live, goal.depth, too_many, bound, scratch.chosen)
        items, unsorted_hits = within, zero
        if within > too_many and goal.listed <= goal.depth:
            items, unsorted_hits = _thin(distances, marks.planes[query, 0], goal.depth, bound, scratch)

        # The marks take the place of the leading digits, which are 0 for every chosen item.
        digits = gallery.digits
        while digits and not (bound >> digits - 1 and _count(planes[digits - 1], zero, gallery.size)):
            digits -= 1
        for plane in range(marked):
            for word in range(planes.shape[1]):
                planes[_at(digits + plane), word] = marks.planes[query, plane, word]
        planes, spare = planes[: digits + marked], scratch.sorting[: digits + marked]
        if items < gallery.size:
            _clear(spare, items)
            _append(planes, scratch.chosen, gallery.size, scratch.busy_words, spare, zero)
            planes, spare = spare, planes

        sizes = found.sizes[query]
        ranked = spare if _sort(planes, spare, digits, items, sizes) else planes
        hits, start = ranked[digits], zero
        for distance in range(1 << digits):
            found.hits[query, distance] = _count(hits, start, sizes[distance])
            start += sizes[distance]
        sizes[bound] += within - items
        found.hits[query, bound] += unsorted_hits
        listed, first = min(items, goal.listed), found.starts[query]
        hits[listed >> 6] &= (1 << (listed & 63)) - 1
        found.starts[query + 1] = _list_ranks(hits, listed, found.ranks, first)
        if marked > 1:
            _append(ranked[digits + 1 :], hits, listed, scratch.busy_words, found.grades, first)


@helper
def _add_up(gallery: Gallery, probes: Probes, first: int, distances: Integers) -> None:
    """Write the distances of several queries, which take turns on a stripe while it is in the cache."""
    stripes, planes = gallery.stripes, gallery.stripes.shape[1]
    distant_digits = gallery.digits if distances.size > _CACHED_WORDS else 0
    for stripe in range(len(stripes)):
        for row in range(len(distances)):
            for plane in range(row, planes, len(distances)):  # each fetches a share of a later stripe
                prefetch(stripes, ((stripe + 2) * planes + plane) * STRIPE_WORDS)
            for digit in range(distant_digits):  # these are more streams than the CPU follows by itself
                prefetch(distances[row, digit], (stripe + 4) * STRIPE_WORDS)
            query = _at(first + row)
            cpu.add_up(
                stripes[stripe],
                (planes - gallery.digits) * STRIPE_WORDS,
                gallery.digits,
                probes.planes[query],
                probes.rounds[query],
                probes.flips[query],
                probes.offsets[query],
                distances[row, 0, stripe * STRIPE_WORDS :],
                distances.shape[2],
            )


@helper
def _choose(
    distances: Integers, live: Integers, depth: int, too_many: int, bound: int, chosen: Integers
) -> tuple[int, int]:
    """Mark the live items within a distance that takes in `depth` of them. Gives that distance and their number.

    The search goes outward from a guess. It takes in too many items only if the next lower distance has too few.
    """
    low, high, stride = 0, (1 << len(distances)) - 1, 1
    while True:
        items = cpu.at_most(distances, len(distances), len(live), bound, live, chosen)
        if items < depth and bound < high:
            low, bound = bound + 1, min(bound + stride, (bound + high + 1) >> 1)
        elif items > too_many and bound > low:
            high, bound = bound, max(bound - stride, (low + bound) >> 1)
        else:
            return bound, items
        stride *= 2


@helper
def _thin(distances: Integers, hits: Integers, depth: int, bound: int, scratch: Scratch) -> tuple[int, int]:
    """Trained codes tie in thousands. Of the chosen items at the last distance, keep only enough to reach `depth`.

    Gives the number of items that are still chosen, and that of the hits that no longer are.
    """
    chosen, nearer, has_nearer = scratch.chosen, scratch.sorting[0], -integer(bound > 0)
    items = cpu.at_most(distances, len(distances), len(chosen), max(bound - 1, 0), chosen, nearer) & has_nearer
    kept_words, dropped_hits = 0, 0
    while items < depth:
        items += cpu.count(chosen[kept_words] & ~(nearer[kept_words] & has_nearer))
        kept_words += 1
    for word in range(kept_words, len(chosen)):
        kept = nearer[_at(word)] & has_nearer
        dropped_hits += cpu.count(chosen[_at(word)] & ~kept & hits[_at(word)])
        chosen[_at(word)] = kept
    return items, dropped_hits


@helper
def _sort(planes: Integers, spare: Integers, digits: int, items: int, sizes: Integers) -> bool:
    """Sort the planes that follow the digits, and count the items at each distance. True if they end in `spare`."""
    for plane in range(len(planes)):
        planes[plane, items >> 6] &= (1 << (items & 63)) - 1
    sizes[0], swapped = items, False
    # Each digit, from the lowest, splits the later planes in two, and with them every group so far.
    for digit in range(digits):
        key, start, ones = planes[digit], integer(0), 0
        for group in range(1 << digit):
            moved = _count(key, start, sizes[group])
            start, ones = start + sizes[group], ones + moved
            sizes[group] -= moved
            sizes[group + (1 << digit)] = moved
        if 0 < ones < items:
            _clear(spare[digit + 1 :], items)
            _split(planes[digit + 1 :], key, items, spare[digit + 1 :], items - ones)
            planes, spare, swapped = spare, planes, not swapped
    return swapped


@helper
def _count(plane: Integers, start: int, items: int) -> int:
    """The set bits of a run of items."""
    stop = start + items
    total = cpu.count(plane[_at(stop >> 6)] & (1 << (stop & 63)) - 1)
    total -= cpu.count(plane[_at(start >> 6)] & (1 << (start & 63)) - 1)
    for word in range(start >> 6, stop >> 6):
        total += cpu.count(plane[_at(word)])
    return total


@helper
def _clear(planes: Integers, items: int) -> None:
    for plane in range(len(planes)):
        for word in range((items >> 6) + 2):
            planes[_at(plane), word] = 0


@helper
def _append(planes: Integers, picks: Integers, items: int, busy: Integers, out: Integers, size: int) -> None:
    """Copy each plane's picked items to follow the first `size` of `out`, which is clear from there on."""
    listed = 0
    for word in range((items + 63) >> 6):  # listing the words first spares a mispredicted branch for each
        busy[_at(listed)] = word
        listed += picks[word] != 0
    for index in range(listed):
        word = busy[index]
        mask, read, write = picks[_at(word)], word, size >> 6
        while read < planes.size:  # over the planes, in a form that LLVM does not unroll at a cost for each word
            cpu.put_bits(out, write, size & 63, cpu.extract(cpu.word_at(planes, read), mask))
            read, write = read + planes.shape[1], write + out.shape[1]
        size += cpu.count(mask)


@helper
def _split(planes: Integers, key: Integers, items: int, out: Integers, ones: int) -> None:
    """Copy each plane to a clear `out`: first the items whose key is 0, and from position `ones` on the others."""
    zeros, step = 0, planes.shape[1]
    for word in range((items + 63) >> 6):
        mask, plane = key[word], 0
        while True:  # over the planes, as in `_append`
            bits = cpu.word_at(planes, plane + word)
            cpu.put_bits(out, plane + (zeros >> 6), zeros & 63, cpu.extract(bits, ~mask))
            cpu.put_bits(out, plane + (ones >> 6), ones & 63, cpu.extract(bits, mask))
            plane += step
            if plane >= planes.size:
                break
        zeros, ones = zeros + 64 - cpu.count(mask), ones + cpu.count(mask)


@helper
def _list_ranks(hits: Integers, items: int, ranks: Ranks, size: int) -> int:
    """Append the ranks of the hits among the first items, and give the new size. Up to eight more are overwritten."""
    for byte in range((items + 7) >> 3):
        marked = cpu.byte_at(hits, byte)
        cpu.put_eight(ranks, size, _SET_BITS[_at(marked)], 8 * byte + 1)
        size += cpu.count(marked)
    return size


@kernel
def mark_labels(columns: Integers, labels: Bytes, is_multi_hot: bool, marks: Marks, relevant: Integers) -> None:
    """Mark and count each query's relevant items. `labels` are the queries' bits, and `columns` the gallery's."""
    for query in range(len(labels)):
        hits, live = marks.planes[query, 0], marks.live[query % len(marks.live)]
        for word in range(len(hits)):
            hits[word] = 0
        for bit in range(len(columns)):
            if labels[query, bit] or not is_multi_hot:
                # For class ids this finds the items whose id differs from the query's.
                column, flip = columns[bit], 0 if is_multi_hot else -integer(labels[query, bit])
                for word in range(len(hits)):
                    hits[word] |= column[word] ^ flip
        total, flip = 0, 0 if is_multi_hot else -1
        for word in range(len(hits)):
            hits[word] = (hits[word] ^ flip) & live[word]
            total += cpu.count(hits[word])
        relevant[query] = total


@kernel
def grade_labels(columns: Integers, labels: Bytes, marks: Marks, carry: Integers, up_to_grade: Integers) -> None:
    """Write the digits of the multi-hot labels that each item shares, and count the hits up to each grade."""
    for query in range(len(labels)):
        hits, digits = marks.planes[query, 0], marks.planes[query, 1:]
        for digit in range(len(digits)):
            for word in range(len(hits)):
                digits[digit, word] = 0
        added = 0
        for bit in range(len(columns)):
            if labels[query, bit]:
                added += 1
                carried = columns[bit]
                for digit in range(len(digits)):
                    plane = digits[digit]
                    for word in range(len(hits) if added >> digit else 0):
                        plane[word], carry[word] = plane[word] ^ carried[word], plane[word] & carried[word]
                    carried = carry
        for grade in range(1, up_to_grade.shape[1]):
            if grade <= added:
                up_to_grade[query, grade] = cpu.at_most(digits, len(digits), len(hits), grade, hits, carry)
            else:
                up_to_grade[query, grade] = up_to_grade[query, grade - 1]
