<?xml version="1.0"?>
<package format="3">
  <name>rgbd_har_stand_ins</name>
  <version>0.0.0</version>
  <description>For tests: the few interfaces of other projects that rgbd_har uses.</description>
  <maintainer email="maintainers@rgbd-har.example">The rgbd_har maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <export><build_type>ament_cmake</build_type></export>
</package>
