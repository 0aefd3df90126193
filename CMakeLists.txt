cmake_minimum_required(VERSION 3.16)
project(rgbd_har)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)

set(interfaces builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${interfaces})
  find_package(${package} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES ${interfaces})
# -DCMAKE_UNITY_BUILD=ON halves the build, but the files of this one target repeat their names.
set_target_properties(${PROJECT_NAME}__rosidl_generator_c PROPERTIES UNITY_BUILD OFF)

# The Python package carries its own copy of config/ and msg/, as it does when pip installs it.
ament_python_install_package(har_nodes)
install(DIRECTORY config msg DESTINATION ${PYTHON_INSTALL_DIR}/har_nodes)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# The libraries of requirements-robot.txt go inside the package too, where no other node sees them.
install(DIRECTORY .libraries DESTINATION ${PYTHON_INSTALL_DIR}/har_nodes OPTIONAL)

function(install_executable name module)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/bin/${name})
  file(GENERATE OUTPUT ${script} CONTENT
    "#!/usr/bin/env python3\nfrom ${module} import main\n\nif __name__ == '__main__':\n    main()\n")
  install(PROGRAMS ${script} DESTINATION lib/${PROJECT_NAME})
endfunction()

install_executable(har har_nodes.cli.main)
# Each module in nodes/ that has a `main` is an executable of the same name.
file(GLOB modules CONFIGURE_DEPENDS har_nodes/ros/nodes/*.py)
foreach(module ${modules})
  file(STRINGS ${module} main REGEX "^def main")
  if(main)
    get_filename_component(node ${module} NAME_WE)
    install_executable(${node} har_nodes.ros.nodes.${node})
  endif()
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    APPEND_ENV PATH=${CMAKE_INSTALL_PREFIX}/lib/${PROJECT_NAME}
      PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/test PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
    TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
