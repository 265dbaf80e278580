"""A depth camera made of RealSense's software device."""

import numpy as np
import pyrealsense2 as rs


class SoftwareCamera:
    def __init__(self, serial, width=320, height=240, lens=(285, 285, 159.5, 119.5), unit=0.001):
        self.device, self.unit, self.count = rs.software_device(), unit, 0
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.sensor, intrinsics, stream = self.device.add_sensor("Depth"), rs.intrinsics(), rs.video_stream()
        intrinsics.width, intrinsics.height = stream.width, stream.height = width, height
        intrinsics.fx, intrinsics.fy, intrinsics.ppx, intrinsics.ppy = lens
        stream.type, stream.fmt, stream.bpp, stream.fps = rs.stream.depth, rs.format.z16, 2, 30
        stream.intrinsics = intrinsics
        self.profile = self.sensor.add_video_stream(stream)
        self.sensor.add_read_only_option(rs.option.depth_units, unit)

    def show(self, depth, t):
        frame, self.count = rs.software_video_frame(), self.count + 1
        frame.pixels, frame.bpp, frame.stride = np.ascontiguousarray(depth), 2, 2 * depth.shape[1]
        frame.timestamp, frame.domain, frame.frame_number = 1000 * t, rs.timestamp_domain.hardware_clock, self.count
        frame.profile, frame.depth_units = self.profile.as_video_stream_profile(), self.unit
        self.sensor.on_video_frame(frame)
