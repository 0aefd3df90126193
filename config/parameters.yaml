# The parameters that a cell most often changes, each at its default. Copy this file, and pass it
# as `params_file:=my_parameters.yaml`. docs/parameters.md lists them all.
#
# `/**/NAME` is the node of that name in any namespace. The robot itself (its volume, speed,
# cameras and adapters) is described in the robot file, not here.

/**/kinect_bridge:
  ros__parameters:
    # Topics in place of the camera preset's, for a driver that runs under another name.
    # depth_topic: /front/aligned_depth_to_color/image_raw
    # color_topic: /front/color/image_raw
    # Seconds by which a colour image's stamp may differ from that of its depth image.
    max_offset: 0.07
    # How to subscribe: auto (as the driver publishes), reliable or best_effort.
    reliability: auto

/**/silhouette_tracker:
  ros__parameters:
    # Metres beyond which nobody is looked for.
    max_range: 8.0
    # Seconds after which a thing that lies still, and is not a person, becomes background.
    absorb_after: 30.0
    # Where the service background/save keeps the empty room. It is loaded again at each start.
    # background_file: /home/robot/cell/background.npz

/**/pose_estimator:
  ros__parameters:
    # Seconds of CPU time for each frame. With more people than fit in it, they take turns.
    # A busy process uses less.
    budget: 0.04

/**/activity_classifier:
  ros__parameters:
    # Your own model, from `har train`, and your own danger level for each of its labels.
    # model: /home/robot/cell/model.npz
    # danger_file: /home/robot/cell/danger.yaml
    # Log each change of a person's label.
    log_labels: false

/**/safety_supervisor:
  ros__parameters:
    # Seconds of silence from a camera that stop the robot. A slow camera needs more, and the
    # protective distance grows with it.
    timeout: 0.25
    # Seconds by which a frame's stamp may be behind the clock.
    max_age: 0.5
    # The terms of the protective distance (docs/safety.md). Lower them only after a risk
    # assessment: how fast a person may approach (m/s), how far an unseen arm may reach (m), and
    # the camera's error (m).
    human_speed: 1.6
    reach: 0.85
    sensor_error: 0.1
    # Seconds of danger, such as a fall, after which the robot waits for safety/reset.
    latch_after: 1.0
    # Wait for safety/reset after each start, even if the robot was not latched before it.
    start_latched: false
    # Seconds for which a higher speed must be safe, and seconds from rest to full speed.
    resume_delay: 1.0
    ramp_time: 1.0
