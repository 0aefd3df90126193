# RealSense D400, with github.com/IntelRealSense/realsense-ros.
# The aligned depth topic exists only with align_depth.enable, which is off by default.
start: >-
  ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true
  rgb_camera.color_profile:=640x480x30 depth_module.depth_profile:=640x480x30
depth_topic: /camera/camera/aligned_depth_to_color/image_raw
color_topic: /camera/camera/color/image_raw
