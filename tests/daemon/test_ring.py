import multiprocessing
import os
import select

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.ring import RingReader, RingWriter
from depthwatch.pipeline.frames import Camera, Frame

CAMERA = Camera(640, 480, 570, 570, 320, 240)


def frame(number):
    return Frame(float(number), np.full((480, 640), number, np.uint16), np.full((4, 4), float(number)))


def ring():
    writer = RingWriter(CAMERA)
    return writer, RingReader(CAMERA, [os.dup(descriptor) for descriptor in writer.descriptors])


def race(count, wait):
    writer, reader = ring()

    def write():
        for number in range(1, count + 1):
            assert not wait or writer.has_room(60)
            writer.put(frame(number))
        writer.end()

    process = multiprocessing.get_context("fork").Process(target=write)
    process.start()
    numbers = []
    while not reader.ended:
        assert select.select([reader], [], [], 30)[0]
        if taken := reader.take(newest=not wait):
            for _ in range(5):  # long enough for the writer to lap the ring
                assert taken.depth.min() == taken.depth.max() == taken.t == taken.pose[3, 3]
            numbers.append(int(taken.t))
    process.join()
    return numbers, reader.skipped


def test_no_frame_is_torn_under_a_racing_writer():
    numbers, skipped = race(30_000, wait=False)
    assert numbers == sorted(set(numbers))
    assert len(numbers) > 20 and skipped > 0
    assert len(numbers) + skipped == numbers[-1]


def test_a_waiting_writer_skips_nothing():
    assert race(500, wait=True) == (list(range(1, 501)), 0)


@given(st.lists(st.integers(0, 6), max_size=12))
def test_the_reader_gets_the_newest_frame_and_counts_the_rest(bursts):
    (writer, reader), written = ring(), 0
    for burst in bursts:
        for _ in range(burst):
            written += 1
            writer.put(frame(written)._replace(pose=None))
        taken = reader.take()
        assert (taken.t, taken.depth[0, 0], taken.pose) == (written, written, None) if burst else taken is None
    assert reader.skipped == written - np.count_nonzero(bursts)
