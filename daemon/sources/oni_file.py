""".oni files, played by OpenNI2."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

from primesense.utils import OpenNIError

from depthwatch.daemon.sources.kinds import FIRST_FRAMES, Span, in_order
from depthwatch.daemon.sources.openni import DepthStream, is_mirrored, load_library
from depthwatch.daemon.sources.openni_binding import openni2
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Frame

FILE_WAIT_S = 2.0


class OniFile:
    has_poses = False

    def __init__(self, options: SourceOptions) -> None:
        load_library(options.library)
        self._options = options
        times = [frame.t for frame in itertools.islice(self.frames(), FIRST_FRAMES)]
        self.span = Span.of(times, frames=self._count)

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        """Always from the first: the driver's seek can hang."""
        return in_order(self._play(), self._options.source)

    def _play(self) -> Iterator[Frame]:
        path = self._options.source
        try:
            # Opened by its descriptor, because the driver crashes on a name with an accent.
            with Path(path).open("rb") as file, openni2.Device(b"/proc/self/fd/%d" % file.fileno()) as device:
                if not device.has_sensor(openni2.SENSOR_DEPTH):
                    raise InputError(f"{path}: it has no depth stream")
                device.playback.set_repeat_enabled(False)
                device.playback.set_speed(-1.0)  # a frame for each read
                with device.create_depth_stream() as handle:
                    stream = DepthStream(handle, self._options, is_mirrored(handle))
                    self.camera, self._count = stream.camera, handle.get_number_of_frames()
                    handle.start()
                    for index in range(max(self._count, 1)):
                        if not (read := stream.read(FILE_WAIT_S)):
                            raise InputError(f"{path}: cut short or damaged after {index} of {self._count} frames")
                        yield Frame(*read, None)
        except (OpenNIError, ValueError):
            raise InputError(f"{path}: cut short or damaged; OpenNI2 cannot play it") from None
