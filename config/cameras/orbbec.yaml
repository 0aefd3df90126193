# Orbbec Astra, Femto and Gemini, with github.com/orbbec/OrbbecSDK_ROS2; each has its launch file.
# The default of depth_registration differs by model and branch. If it is off, depth keeps its own
# frame, and the bridge registers colour from /tf_static.
start: ros2 launch orbbec_camera gemini_330_series.launch.py depth_registration:=true
depth_topic: /camera/depth/image_raw
color_topic: /camera/color/image_raw
