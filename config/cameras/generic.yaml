# The topics of our own bags, and of many drivers and simulators. Copy this file for another camera.
depth_topic: /camera/depth/image_raw
color_topic: /camera/color/image_raw
