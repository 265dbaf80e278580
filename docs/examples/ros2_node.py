"""A ROS 2 node that feeds a depth topic, with its pose from tf, to the daemon.

python3 ros2_node.py --ros-args -p socket:=/run/depthwatch/head -r image:=/camera/depth/image_rect_raw \
    -r camera_info:=/camera/depth/camera_info
"""

import numpy as np
import rclpy
from feeder import Feeder  # a copy of daemon/feeder.py
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from tf2_ros import Buffer, TransformException, TransformListener

ENCODINGS = {"16UC1": ("u2", 0.001), "32FC1": ("f4", 1.0)}


class DepthFeed(Node):
    def __init__(self) -> None:
        super().__init__("depthwatch_feed")
        self.feeder = Feeder(self.declare_parameter("socket", "/run/depthwatch/head").value)
        self.world = self.declare_parameter("world_frame", "odom").value
        self.origin_height = self.declare_parameter("origin_height", 0.0).value  # above the floor, in metres
        self.intrinsics, self.tf = None, Buffer()
        self.listener = TransformListener(self.tf, None, spin_thread=True)  # a node of its own, so lookups may wait
        self.create_subscription(CameraInfo, "camera_info", self.on_info, qos_profile_sensor_data)
        self.create_subscription(Image, "image", self.on_image, qos_profile_sensor_data)

    def on_info(self, info: CameraInfo) -> None:
        self.intrinsics = info.k[0], info.k[4], info.k[2], info.k[5]

    def on_image(self, image: Image) -> None:
        if self.intrinsics:
            kind, unit = ENCODINGS[image.encoding]
            depth = np.frombuffer(image.data, "<>"[image.is_bigendian] + kind).reshape(image.height, -1)
            stamp = Time.from_msg(image.header.stamp)
            pose = self.pose(image.header.frame_id, stamp)
            self.feeder.send(depth[:, : image.width], self.intrinsics, unit, pose, stamp.nanoseconds / 1e9)

    def pose(self, frame: str, stamp: Time) -> "np.ndarray | None":
        try:
            link = self.tf.lookup_transform(self.world, frame, stamp, Duration(seconds=0.05)).transform
        except TransformException:
            return None
        at, turn, pose = link.translation, link.rotation, np.eye(4)
        pose[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        pose[:3, 3] = at.x, at.y, at.z + self.origin_height
        return pose


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(DepthFeed())
