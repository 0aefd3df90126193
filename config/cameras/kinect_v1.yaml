# Kinect for Xbox 360, with github.com/fadlio/kinect_ros2.
# Its colour has no stamp and no frame, is not registered, and no transform joins the two cameras.
start: ros2 run kinect_ros2 kinect_ros2_node --ros-args -r __ns:=/kinect
depth_topic: /kinect/depth/image_raw
color_topic: /kinect/image_raw
# The nominal distance between the lenses. A calibration on /tf_static takes its place.
color_from_depth: [-0.025, 0, 0, 0, 0, 0]
