# The robot's side of robots/mobile_base.yaml. Add these entries to your own twist_mux parameters,
# and set the base controller's cmd_vel_timeout to 0.15.
twist_mux:
  ros__parameters:
    topics:
      navigation: {topic: cmd_vel, timeout: 0.5, priority: 10}
      har_stop: {topic: /har/safety/cmd_vel, timeout: 0.15, priority: 255}
    locks:
      # With a timeout, silence locks: that is what stops the robot if the supervisor dies.
      har: {topic: /har/safety/lock, timeout: 0.15, priority: 255}
