<?xml version="1.0" encoding="UTF-8"?>
<!-- A starting point for ROS 2 access control: see docs/multi-host.md. What is not allowed is denied. -->
<policy version="0.2.0">
  <enclaves>
    <!-- Our nodes and the camera's driver. -->
    <enclave path="/har">
      <profiles>
        <profile ns="/" node="har">
          <topics publish="ALLOW" subscribe="ALLOW"><topic>/*</topic></topics>
          <services reply="ALLOW"><service>/*</service></services>
          <services request="ALLOW">
            <service>/io_and_status_controller/set_speed_slider</service>
            <service>/dashboard_client/*</service>
            <service>/*controller_manager/switch_controller</service>
            <service>/*_controller/get_parameters</service>
            <service>/har/*activity_classifier/get_parameters</service>
          </services>
        </profile>
      </profiles>
    </enclave>
    <!-- The robot's stack: it may hear us, but not speak as us or as a camera. -->
    <enclave path="/robot">
      <profiles>
        <profile ns="/" node="robot">
          <topics publish="DENY"><topic>/har/*</topic><topic>/camera/*</topic></topics>
          <services request="DENY"><service>/har/*</service></services>
          <topics publish="ALLOW" subscribe="ALLOW"><topic>/*</topic></topics>
          <services request="ALLOW" reply="ALLOW"><service>/*</service></services>
        </profile>
      </profiles>
    </enclave>
    <!-- Whoever may reset, confirm the empty cell and switch zones, and the status page. -->
    <enclave path="/operator">
      <profiles>
        <profile ns="/" node="operator">
          <topics subscribe="ALLOW"><topic>/*</topic></topics>
          <topics publish="ALLOW"><topic>/rosout</topic><topic>/parameter_events</topic></topics>
          <services reply="ALLOW"><service>/*/get_type_description</service></services>
          <services request="ALLOW">
            <service>/har/safety/reset</service>
            <service>/har/safety/confirm_empty</service>
            <service>/har/safety/zones/*</service>
            <service>/har/incidents/save</service>
            <service>/har/safety_supervisor/get_parameters</service>
          </services>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
