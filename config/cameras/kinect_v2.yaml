# Kinect for Xbox One, with github.com/krepa098/kinect2_ros2.
# Rectified and registered at 960 x 540, under one camera info. The driver undoes the mirroring.
start: ros2 launch kinect2_bridge kinect2_bridge_launch.yaml
depth_topic: /kinect2/qhd/image_depth_rect
color_topic: /kinect2/qhd/image_color_rect
