# Each folder here stands in for the ROS package of its name, unless that package is installed.
# They share one CMake project, since configuring a project takes longer than compiling one of them.
cmake_minimum_required(VERSION 3.16)
project(rgbd_har_stand_ins)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
ament_package_xml()

# Only Python uses them, so the generators for C++ are left out.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

set(CMAKE_UNITY_BUILD OFF) # the generated C files repeat their names

set(hri_msgs_USES std_msgs)
set(nav2_msgs_USES std_msgs)
set(tf2_msgs_USES geometry_msgs)

file(GLOB packages RELATIVE ${CMAKE_SOURCE_DIR} *_msgs)
foreach(package ${packages})
  ament_index_has_resource(installed packages ${package})
  if(NOT installed)
    set(folder ${CMAKE_SOURCE_DIR}/${package})
    file(GLOB interfaces RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/*/*)
    list(TRANSFORM interfaces PREPEND ${folder}:)
    # rosidl names its output after the project, and needs a directory for each.
    file(WRITE ${CMAKE_BINARY_DIR}/${package}/CMakeLists.txt [[
      project(${package} VERSION 0.0.0)
      rosidl_generate_interfaces(${package} ${interfaces}
        DEPENDENCIES ${${package}_USES} SKIP_GROUP_MEMBERSHIP_CHECK)
    ]])
    add_subdirectory(${CMAKE_BINARY_DIR}/${package} ${package}/build)
  endif()
endforeach()

ament_package()
